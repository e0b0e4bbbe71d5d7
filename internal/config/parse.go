package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"

	"github.com/boucle-go/boucle/internal/secret"
)

// Find returns the nearest folder, from dir upwards, that holds a boucle.toml.
func Find(dir string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, FileName)); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// Parse reads the text of a boucle.toml.
func Parse(source string) (c *Config, warnings []string, err error) {
	if kind := secret.Find(source, nil); kind != "" {
		return nil, nil, fmt.Errorf("it holds %s, and is committed to git: move that behind a [credentials.NAME] table", kind)
	}
	c = &Config{}
	c.Loop.StallAfter, c.Memory.RecallTokens = 5, 1000
	meta, err := toml.Decode(source, c)
	if err != nil {
		return nil, nil, errors.New(strings.NewReplacer("toml: ", "",
			"TOML value has type map[string]any; destination has type slice", "there may be several, so write [[repos]] with two brackets").Replace(err.Error()))
	}
	undecoded := meta.Undecoded()
	for _, key := range undecoded {
		if c.strayIdentity(source, key) || meta.Type(key...) == "Hash" && slices.ContainsFunc(undecoded, func(k toml.Key) bool { return len(k) > len(key) && slices.Equal(k[:len(key)], key) }) {
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%s: unknown key %s is ignored; the nearest known one is %s", FileName, key, nearest(key)))
	}

	c.Agent.Model = strings.TrimSpace(cmp.Or(c.Agent.Model, c.Loop.Model))
	c.Agent.SystemPrompt = cmp.Or(c.Agent.SystemPrompt, "system-prompt.md")
	c.Memory.Dir = filepath.Clean(cmp.Or(c.Memory.Dir, c.Memory.Path, "memory"))
	c.Memory.StateFile = cmp.Or(c.Memory.StateFile, c.Loop.StateFile)
	c.Schedule.Interval = cmp.Or(c.Schedule.Interval, Duration(time.Duration(c.Loop.CadenceMinutes)*time.Minute), Duration(time.Hour))
	c.Loop.ContextDir = filepath.Clean(cmp.Or(c.Loop.ContextDir, "context.d"))
	c.Loop.HooksDir = filepath.Clean(cmp.Or(c.Loop.HooksDir, "hooks"))
	c.Loop.LogDir = cmp.Or(c.Loop.LogDir, "logs")
	for name, cred := range c.Credentials {
		cred.Type, cred.Grant = word(cred.Type), word(cred.Grant)
		c.Credentials[name] = cred
	}
	for i := range c.Repos {
		r := &c.Repos[i]
		r.Path, r.Strategy = cmp.Or(r.Path, "."), word(r.Strategy)
		r.Name = cmp.Or(r.Name, strings.TrimSuffix(filepath.Base(cmp.Or(r.URL, "origin")), ".git"))
	}
	c.Schedule.Method, c.Alerts.Email.TLS, c.Alerts.Webhook.Format = word(c.Schedule.Method), word(c.Alerts.Email.TLS), word(c.Alerts.Webhook.Format)
	if c.Agent.Model == "claude-sonnet-4-20250514" {
		warnings = append(warnings, FileName+`: the model claude-sonnet-4-20250514 is retired: set [agent] model = "sonnet"`)
	}
	if err := c.validate(); err != nil {
		return nil, warnings, err
	}
	return c, warnings, nil
}

// word normalises a value that is one of a fixed set.
func word(s string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(s)), "_", "-")
}

// strayIdentity takes the git identity from any table, as the bash program did.
func (c *Config) strayIdentity(source string, key toml.Key) bool {
	field := map[string]*string{"commit_name": &c.Git.CommitName, "commit_email": &c.Git.CommitEmail}[key[len(key)-1]]
	if field == nil {
		return false
	}
	var value any
	if _, err := toml.Decode(source, &value); err != nil {
		return false
	}
	for _, part := range key {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	s, ok := value.(string)
	*field = cmp.Or(*field, s)
	return ok
}

// Keys lists every key, as in "agent.name" and "credentials.NAME.type".
func Keys() []string { return keys("", reflect.TypeFor[Config]()) }

func keys(prefix string, t reflect.Type) (all []string) {
	switch {
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			all = append(all, keys(prefix+"."+f.Tag.Get("toml"), f.Type)...)
		}
		return all
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Struct:
		return keys(prefix+".NAME", t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return keys(prefix, t.Elem())
	}
	return []string{prefix[1:]}
}

// nearest counts a key's own name double, to find one put in the wrong table.
func nearest(key toml.Key) string {
	if len(key) == 3 && key[0] == "credentials" {
		key = toml.Key{key[0], "NAME", key[2]}
	}
	older := []string{"loop.model", "loop.state_file", "loop.cadence_minutes", "memory.path", "llm.provider"}
	distance := func(known string) int {
		dot := strings.LastIndexByte(known, '.')
		d := levenshtein.ComputeDistance(key.String(), known) + 2*levenshtein.ComputeDistance(key[len(key)-1], known[dot+1:])
		if len(key) > 2 && known[:dot] != key[:len(key)-1].String() { // such a table was not named by chance
			d += 30
		}
		return d
	}
	return slices.MinFunc(slices.DeleteFunc(Keys(), func(k string) bool { return slices.Contains(older, k) }), func(a, b string) int { return distance(a) - distance(b) })
}
