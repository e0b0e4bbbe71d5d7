package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/claudeenv"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/setting"
)

// The variables that a settings file may give whichever provider it chooses: the
// logins at Anthropic, and the way out of a company's network.
var (
	claudeLoginVars   = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}
	claudeNetworkVars = []string{"*_PROXY", "*_proxy", "NODE_EXTRA_CA_CERTS"}
)

// A claudeLogin says who serves a call of Claude, and with which credential.
type claudeLogin struct {
	provider claudeenv.Provider
	// settings are those that the call follows.
	settings claudeSettings
}

// setUpClaude gives the call the provider and the login that the user's own Claude
// has. A call otherwise reads no settings, and few variables, so its prompt would go
// to Anthropic whomever the user had chosen.
func setUpClaude(c *call) error {
	userPath, projectPaths := claudeSettingsPaths(c)
	settings, err := readClaudeSettings(userPath)
	if err != nil {
		return err
	}
	var unread []claudeSettings
	for _, path := range projectPaths {
		project, err := readClaudeSettings(path)
		if err != nil {
			return err
		}
		if c.opts.Ambient && !c.hasNoFolder {
			settings.overlay(project)
		} else {
			unread = append(unread, project)
		}
	}

	c.claude = claudeLogin{settings: settings}
	c.claude.passVariables(c)

	// A repository's file is not followed, since it could send the login anywhere.
	for _, project := range unread {
		if choice := project.choiceNotIn(c, settings); choice != "" {
			return settingsError("%s sets %s, which this call does not read, so the prompt would go elsewhere: "+
				"move that to %s", project.path, choice, userPath)
		}
	}
	return nil
}

// passVariables finds the provider, and adds its variables to the call's. As in
// Claude, a settings file overrides the environment, and Options.Env overrides both.
func (l *claudeLogin) passVariables(c *call) {
	l.provider = claudeenv.Chosen(func(name string) string {
		if value, ok := lookupIn(c.opts.Env, name); ok {
			return value
		}
		if value, ok := l.settings.env[name]; ok {
			return value
		}
		return os.Getenv(name)
	})
	keys := slices.Concat(l.provider.Keys, l.provider.AccountKeys, claudeLoginVars)
	wanted := slices.Concat(claudeenv.Switches(), l.provider.Settings, claudeNetworkVars, keys)

	c.env = append(c.env, proc.Named(slices.Concat(l.provider.Settings, l.provider.Keys)...)...)
	for _, name := range slices.Sorted(maps.Keys(l.settings.env)) {
		if proc.MatchesAny(wanted, name) {
			c.setenv(name, l.settings.env[name])
		}
	}
	c.env = append(c.env, c.opts.Env...)
	for _, name := range keys {
		// A local gateway is given a word such as "lmstudio", which files may hold too.
		if key := c.getenv(name); len(key) >= secret.MinEnvLength {
			c.addSecret(key)
		}
	}
}

// hasCredential reports whether the call needs no login of Claude's own.
func (l claudeLogin) hasCredential() bool {
	return l.isCloud() || l.settings.helpers[apiKeyHelper] != ""
}

func (l claudeLogin) isCloud() bool { return l.provider.Name != "" && !l.provider.IsGateway() }

// checkHelper runs the apiKeyHelper, if one is used, where Claude would: in a sandbox it
// may not be found. Nothing that it prints is passed on.
func (l claudeLogin) checkHelper(ctx context.Context, c *call) error {
	helper := l.settings.helpers[apiKeyHelper]
	if helper == "" || l.isCloud() {
		return nil
	}
	key, err := proc.Output(ctx, proc.Cmd{
		Args:    c.wrap("/bin/sh", "-c", `eval "$BOUCLE_CLAUDE_HELPER"`),
		Dir:     c.req.Dir,
		Env:     append(slices.Clone(c.env), "BOUCLE_CLAUDE_HELPER="+helper),
		Timeout: checkTimeout,
	}, maxStderrBytes)
	if err != nil || strings.TrimSpace(key) == "" {
		return fmt.Errorf("%w: the %s in Claude's settings gives no key in the model's environment: "+
			"name the variables that it needs in %s", boucle.ErrAuth, apiKeyHelper, c.wording.Setting(setting.PassEnv))
	}
	return nil
}

// where says where a variable was set.
func (l claudeLogin) where(name string) string {
	if _, inFile := l.settings.env[name]; inFile {
		return name + " in Claude's settings"
	}
	return name + " in the environment"
}

// withheldKeys warns that the cloud account's keys are set and not passed, or returns "".
func (l claudeLogin) withheldKeys(c *call) string {
	withheld := slices.DeleteFunc(slices.Clone(l.provider.AccountKeys), func(name string) bool {
		return !c.withholds(name)
	})
	if len(withheld) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is withheld from the model, so %s needs another credential: to use it, add it to %s",
		strings.Join(withheld, ", "), l.provider.Name, c.wording.Setting(setting.PassEnv))
}

// advice says what to do about a refused login, or returns "" if the usual advice holds.
func (l claudeLogin) advice(c *call) string {
	switch {
	case l.isCloud():
		return cmp.Or(l.withheldKeys(c), "renew the credentials for "+l.provider.Name)
	case l.hasCredential():
		return "check the " + apiKeyHelper + " in Claude's settings"
	}
	return ""
}

// claudePayer says who is billed for a call. Status is what "claude auth status"
// printed, if that was asked.
func claudePayer(c *call, status string) string {
	l := c.claude
	if l.isCloud() {
		return fmt.Sprintf("your account at %s (%s)", l.provider.Name, l.where(l.provider.Switch))
	}

	var login struct{ AuthMethod, APIProvider, APIKeySource string }
	_ = json.Unmarshal([]byte(status), &login) // without it, less can be said
	payer := "the account that claude is logged in to"
	switch {
	case c.getenv("ANTHROPIC_AUTH_TOKEN") != "":
		payer = "the owner of the token, by use (" + l.where("ANTHROPIC_AUTH_TOKEN") + ")"
	case c.getenv("ANTHROPIC_API_KEY") != "":
		payer = "the owner of the API key, by use (" + l.where("ANTHROPIC_API_KEY") + ")"
	case l.hasCredential():
		payer = "the owner of the API key, by use (" + apiKeyHelper + " in Claude's settings)"
	case login.AuthMethod == "third_party": // as an administrator's settings may choose
		payer = "your account at " + login.APIProvider
	case c.getenv("CLAUDE_CODE_OAUTH_TOKEN") != "":
		payer = "your Claude subscription (" + l.where("CLAUDE_CODE_OAUTH_TOKEN") + ")"
	case login.APIKeySource != "":
		payer = "the owner of the API key that claude is logged in with, by use"
	case login.AuthMethod != "":
		payer = "the Claude subscription that claude is logged in to"
	}
	if l.provider.IsGateway() {
		payer += fmt.Sprintf(", through the gateway at %s (%s)",
			hostOf(c.getenv(l.provider.Switch)), l.where(l.provider.Switch))
	}
	return payer
}

// hostOf returns the part of an address that holds no secret.
func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return "an address that is no URL"
	}
	return parsed.Host
}
