package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/boucle-go/boucle/internal/secret"
)

// retiredModel was the default of the older programs, and no longer answers.
const retiredModel = "claude-sonnet-4-20250514"

// Parse reads the text of a boucle.toml. There may be warnings beside an error.
func Parse(source string) (*Config, []string, error) {
	if kind := secret.Find(source, nil); kind != "" {
		return nil, nil, fmt.Errorf(
			"it holds %s, and is committed to git: move that behind a [credentials.NAME] table", kind)
	}
	c := blank()
	meta, err := toml.Decode(source, c)
	if err != nil {
		return nil, nil, explainDecodeError(err)
	}

	var warnings []string
	for _, key := range unknownKeys(meta) {
		if c.takeStrayIdentity(source, key) {
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%s: unknown key %s is ignored; %s", FileName, key, adviceOnKey(key)))
	}
	c.normalize()
	if c.Agent.Model == retiredModel {
		warnings = append(warnings,
			fmt.Sprintf(`%s: the model %s is retired: set [agent] model = "sonnet"`, FileName, retiredModel))
	}
	if err := c.validate(); err != nil {
		return nil, warnings, err
	}
	return c, warnings, nil
}

// Default returns the configuration of an empty file.
func Default() *Config {
	c := blank()
	c.normalize()
	return c
}

// blank returns a Config with the defaults of the keys that zero switches off.
// They have to be there before decoding, to tell that zero from a missing key.
func blank() *Config {
	c := &Config{}
	c.Loop.StallAfter = 5
	c.Memory.RecallTokens = 1000
	c.Linear.Tasks = true
	return c
}

// explainDecodeError words the decoder's error for someone who knows no Go.
func explainDecodeError(err error) error {
	reword := strings.NewReplacer(
		"toml: ", "",
		"TOML value has type map[string]any; destination has type slice",
		"there may be several, so write [[repos]] with two brackets",
		"TOML value has type string; destination has type integer",
		"it takes a whole number, without quotes",
		"TOML value has type string; destination has type float",
		"it takes a number, without quotes",
		"TOML value has type string; destination has type boolean",
		"it takes true or false, without quotes",
		`'\u00a0'`, "a no-break space",
	)
	return errors.New(reword.Replace(err.Error()))
}

// unknownKeys returns the keys that no field took. An unknown table is left out
// if it has keys, since each of those gets a warning of its own.
func unknownKeys(meta toml.MetaData) []toml.Key {
	undecoded := meta.Undecoded()
	var keys []toml.Key
	for _, key := range undecoded {
		isInside := func(other toml.Key) bool { return len(other) > len(key) && slices.Equal(other[:len(key)], key) }
		if meta.Type(key...) == "Hash" && slices.ContainsFunc(undecoded, isInside) {
			continue
		}
		keys = append(keys, key)
	}
	return keys
}

// takeStrayIdentity takes the git identity from any table, as the bash program
// did. It reports whether key was such an identity.
func (c *Config) takeStrayIdentity(source string, key toml.Key) bool {
	var field *string
	switch key[len(key)-1] {
	case "commit_name":
		field = &c.Git.CommitName
	case "commit_email":
		field = &c.Git.CommitEmail
	default:
		return false
	}
	value, ok := stringAt(source, key)
	*field = cmp.Or(*field, value)
	return ok
}

// stringAt returns the value of key in source, and whether that is a string.
func stringAt(source string, key toml.Key) (string, bool) {
	var value any // the key is in no known table, so the shape is not known either
	if _, err := toml.Decode(source, &value); err != nil {
		return "", false
	}
	for _, name := range key {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	s, ok := value.(string)
	return s, ok
}

// normalize folds in the older keys, sets defaults, and gives words their usual spelling.
func (c *Config) normalize() {
	c.Agent.Model = strings.TrimSpace(cmp.Or(c.Agent.Model, c.Loop.Model))
	c.Agent.SystemPrompt = cmp.Or(c.Agent.SystemPrompt, DefaultSystemPrompt)
	c.Memory.Dir = filepath.Clean(cmp.Or(c.Memory.Dir, c.Memory.Path, "memory"))
	c.Memory.StateFile = cmp.Or(c.Memory.StateFile, c.Loop.StateFile)
	cadence := Duration(time.Duration(c.Loop.CadenceMinutes) * time.Minute)
	c.Schedule.Interval = cmp.Or(c.Schedule.Interval, cadence, Duration(time.Hour))
	c.Schedule.Method = keyword(c.Schedule.Method)
	c.Loop.ContextDir = filepath.Clean(cmp.Or(c.Loop.ContextDir, DefaultContextDir))
	c.Loop.HooksDir = filepath.Clean(cmp.Or(c.Loop.HooksDir, DefaultHooksDir))
	c.Loop.LogDir = cmp.Or(c.Loop.LogDir, "logs")
	c.Alerts.Email.TLS = keyword(c.Alerts.Email.TLS)
	c.Alerts.Webhook.Format = keyword(c.Alerts.Webhook.Format)
	for name, credential := range c.Credentials {
		credential.Type = keyword(credential.Type)
		credential.Grant = keyword(credential.Grant)
		c.Credentials[name] = credential
	}
	for i := range c.Repos {
		repo := &c.Repos[i]
		repo.Path = cmp.Or(repo.Path, ".")
		repo.Strategy = keyword(repo.Strategy)
		nameInURL := strings.TrimSuffix(filepath.Base(cmp.Or(repo.URL, "origin")), ".git")
		repo.Name = cmp.Or(repo.Name, nameInURL)
		if repo.IsPerTask() {
			c.Tasks = cmp.Or(c.Tasks, &Tasks{})
		}
	}
	c.normalizeGitHub()
	c.normalizeModels()
}

// keyword gives the usual spelling to a value that is one of a fixed set.
func keyword(s string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(s)), "_", "-")
}
