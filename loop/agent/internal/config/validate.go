package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/boucle-go/boucle"
)

// maxNumber bounds a setting. As seconds, it still fits a time.Duration.
const maxNumber = 1e9

// A validator collects all that is wrong with a Config, so that a person can
// fix it in one go.
type validator struct {
	*Config
	errs []error
}

func (c *Config) validate() error {
	v := &validator{Config: c}
	v.checkNumbers()
	v.checkPaths()
	for _, name := range slices.Sorted(maps.Keys(c.Credentials)) {
		v.checkCredential("credentials."+name, c.Credentials[name])
	}
	for i, repo := range c.Repos {
		v.checkRepo(repo, c.Repos[:i])
	}
	v.checkAlerts()
	v.checkTelegram()
	v.checkGitHub()
	v.checkModels()
	v.checkCredentialName("linear.credential", c.Linear.Credential)
	v.checkCredentialName("late.credential", c.Late.Credential)
	v.checkCredentialName("memory.embed_credential", c.Memory.EmbedCredential)
	if (c.Memory.EmbedURL == "") != (c.Memory.EmbedModel == "") {
		v.failf("memory.embed_url and memory.embed_model go together: set both, or neither")
	}
	return errors.Join(v.errs...)
}

func (v *validator) failf(format string, args ...any) {
	v.errs = append(v.errs, fmt.Errorf(format, args...))
}

// checkOneOf refuses a value that is neither empty nor allowed.
func (v *validator) checkOneOf(key, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		v.failf("%s is %q: use one of %s", key, value, strings.Join(allowed, ", "))
	}
}

// checkCredentialName never repeats the name, since it may be a secret that was pasted in.
func (v *validator) checkCredentialName(key, name string) {
	if _, known := v.Credentials[name]; name != "" && !known {
		v.failf("%s names no credential: give the NAME of a [credentials.NAME] table, and never the secret itself", key)
	}
}

func (v *validator) checkRange(key string, value, limit float64) {
	if ok := value >= 0 && value <= limit; !ok { // NaN is in no range
		v.failf("%s is out of range: use a positive number, or leave it out for the default", key)
	}
}

func (v *validator) checkNumbers() {
	const (
		maxDayTokens = 1e12
		minTokens    = 300
	)
	v.checkRange("alerts.after_failures", float64(v.Alerts.AfterFailures), maxNumber)
	v.checkRange("budget.daily_tokens", float64(v.Budget.DailyTokens), maxDayTokens)
	v.checkRange("budget.daily_usd", v.Budget.DailyUSD, maxNumber)
	v.checkRange("budget.iteration_usd", v.Budget.IterationUSD, maxNumber)
	v.checkRange("consult.timeout_seconds", float64(v.Consult.Timeout), maxNumber)
	v.checkRange("git.max_file_mb", v.Git.MaxFileMB, maxNumber)
	v.checkRange("loop.cadence_minutes", float64(v.Loop.CadenceMinutes), maxNumber)
	v.checkRange("loop.idle_timeout_seconds", float64(v.Loop.IdleTimeout), maxNumber)
	v.checkRange("loop.llm_timeout_seconds", float64(v.Loop.LLMTimeout), maxNumber)
	v.checkRange("loop.max_tokens", float64(v.Loop.MaxTokens), maxNumber)
	v.checkRange("loop.script_timeout_seconds", float64(v.Loop.ScriptTimeout), maxNumber)
	v.checkRange("loop.stall_after", float64(v.Loop.StallAfter), maxNumber)
	v.checkRange("memory.recall_tokens", float64(v.Memory.RecallTokens), maxNumber)
	v.checkRange("outbox.max_per_iteration", float64(v.Outbox.MaxPerIteration), maxNumber)
	if v.Tasks != nil {
		v.checkRange("tasks.max_in_review", float64(v.Tasks.MaxInReview), maxNumber)
		v.checkRange("tasks.max_iterations", float64(v.Tasks.MaxIterations), maxNumber)
		v.checkRange("tasks.max_usd", v.Tasks.MaxUSD, maxNumber)
	}
	if prefix := v.Git.SubjectPrefix; prefix != nil && strings.ContainsFunc(*prefix, unicode.IsControl) {
		v.failf("git.subject_prefix has to be plain text on one line")
	}
	if share := v.Budget.SubscriptionShare; !(share >= 0 && share <= 1) {
		v.failf("budget.subscription_share is out of range: use a number from 0 to 1, such as 0.8 for 80%%")
	}
	if v.Loop.MaxTokens > 0 && v.Loop.MaxTokens < minTokens {
		v.failf("loop.max_tokens is too small for any prompt: use %d or more", minTokens)
	}
}

func (v *validator) checkPaths() {
	if filepath.Clean(v.Loop.LogDir) == "." {
		v.failf("loop.log_dir cannot be the agent folder itself")
	}
	for _, pattern := range slices.Concat(v.Security.Protected, v.Security.AllowSecrets) {
		if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) {
			v.failf(`[security] has the pattern %q: use a relative one, such as "hooks/**"`, pattern)
		}
	}
}

func (v *validator) checkCredential(key string, c Credential) {
	v.checkOneOf(key+".type", c.Type, TypeEnv, TypeFile, TypeCommand, TypeGitHubApp, TypeLinearOAuth)
	if missing := c.missingKeys(); missing != "" {
		v.failf("%s needs %s", key, missing)
	}
	v.checkOneOf(key+".grant", c.Grant, GrantClientCredentials, GrantAuthorizationCode)
	if c.Grant == GrantClientCredentials && c.ClientSecretCredential == "" {
		v.failf("%s needs client_secret_credential", key)
	}
	v.checkCredentialName(key+".client_secret_credential", c.ClientSecretCredential)
	if v.Credentials[c.ClientSecretCredential].Type == TypeLinearOAuth {
		v.failf("%s.client_secret_credential must be of type env, file or command", key)
	}
}

// missingKeys names what a credential of c's type needs and c lacks, or returns "".
func (c Credential) missingKeys() string {
	switch {
	case c.Type == "":
		return "a type"
	case c.Type == TypeEnv && c.Name == "":
		return "name, the environment variable"
	case c.Type == TypeFile && c.Path == "":
		return "path"
	case c.Type == TypeCommand && len(c.Command) == 0:
		return "command"
	case c.Type == TypeGitHubApp && (c.AppID <= 0 || c.PrivateKeyFile == ""):
		return "app_id and private_key_file"
	case c.Type == TypeLinearOAuth && c.ClientID == "":
		return "client_id"
	}
	return ""
}

func (v *validator) checkRepo(repo Repo, earlier []Repo) {
	key := fmt.Sprintf("repos %q:", repo.Name)
	if slices.ContainsFunc(earlier, func(other Repo) bool { return other.Name == repo.Name }) {
		v.failf("%s two repositories have this name: give each its own", key)
	}
	if repo.Name == boucle.AgentTree && repo.Edit && repo.Path != "." {
		v.failf("%s that name is the agent folder's: choose another", key)
	}
	v.checkOneOf(key+" strategy", repo.Strategy, StrategyDirect, StrategyPullRequest, StrategyPerTask)
	v.checkPerTask(key, repo)
	v.checkCredentialName(key+" credential", repo.Credential)
	if repo.Credential != "" && !strings.HasPrefix(repo.URL, "http") {
		v.failf("%s a credential needs an https url; leave it out for SSH or a local remote", key)
	}
	if repo.Strategy == StrategyPullRequest && repo.Credential == "" {
		v.failf("%s pull-request needs a credential", key)
	}
	if ok := repo.VerifyTimeout >= 0; !ok { // NaN is refused too
		v.failf("%s verify_timeout_seconds cannot be negative", key)
	}
	if HoldsPassword(repo.URL) {
		v.failf("%s the url holds a password: move that behind a credential", key)
	}
}

// HoldsPassword reports whether a git address has a password in it.
func HoldsPassword(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false // an SSH address such as git@host:repo is no URL
	}
	_, hasPassword := u.User.Password()
	return hasPassword
}

func (v *validator) checkAlerts() {
	email := v.Alerts.Email
	begun := email.Host != "" || len(email.To) > 0
	complete := email.Host != "" && email.From != "" && len(email.To) > 0
	if begun && !complete {
		v.failf("[alerts.email] needs host, from and to")
	}
	v.checkOneOf("alerts.email.tls", email.TLS, "starttls", "implicit", "none")
	v.checkOneOf("alerts.webhook.format", v.Alerts.Webhook.Format, "json", "slack", "ntfy")
	v.checkCredentialName("alerts.email.credential", email.Credential)
	v.checkCredentialName("alerts.webhook.credential", v.Alerts.Webhook.Credential)
	v.checkCredentialName("alerts.ping_credential", v.Alerts.PingCredential)
}
