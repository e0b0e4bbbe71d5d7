package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type checker struct {
	*Config
	errs []error
}

func (c *checker) need(ok bool, format string, args ...any) {
	if !ok {
		c.errs = append(c.errs, fmt.Errorf(format, args...))
	}
}

func (c *checker) oneOf(key, value string, allowed ...string) {
	c.need(value == "" || slices.Contains(allowed, value), "%s is %q: use one of %s", key, value, strings.Join(allowed, ", "))
}

func (c *checker) credential(key, name string) {
	_, ok := c.Credentials[name]
	c.need(name == "" || ok, "%s names no credential: give the NAME of a [credentials.NAME] table, and never the secret itself", key)
}

func (c *Config) validate() error {
	v := &checker{Config: c}
	numbers := map[string]float64{
		"loop.max_tokens": float64(c.Loop.MaxTokens), "loop.llm_timeout_seconds": float64(c.Loop.LLMTimeout),
		"loop.idle_timeout_seconds": float64(c.Loop.IdleTimeout), "loop.script_timeout_seconds": float64(c.Loop.ScriptTimeout),
		"loop.stall_after": float64(c.Loop.StallAfter), "loop.cadence_minutes": float64(c.Loop.CadenceMinutes),
		"memory.recall_tokens": float64(c.Memory.RecallTokens), "consult.timeout_seconds": float64(c.Consult.Timeout),
		"budget.iteration_usd": c.Budget.IterationUSD, "budget.daily_usd": c.Budget.DailyUSD, "budget.daily_tokens": float64(c.Budget.DailyTokens) / 1000,
		"alerts.after_failures": float64(c.Alerts.AfterFailures), "outbox.max_per_iteration": float64(c.Outbox.MaxPerIteration),
	}
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		v.need(numbers[key] >= 0 && numbers[key] <= 1e9, "%s is out of range: use a positive number, or leave it out for the default", key)
	}
	v.need(c.Loop.MaxTokens <= 0 || c.Loop.MaxTokens >= 300, "loop.max_tokens is too small for any prompt: use 300 or more")
	v.need(filepath.Clean(c.Loop.LogDir) != ".", "loop.log_dir cannot be the agent folder itself")
	for _, pattern := range slices.Concat(c.Security.Protected, c.Security.AllowSecrets) {
		v.need(doublestar.ValidatePattern(pattern) && filepath.IsLocal(pattern), `[security] has the pattern %q: use a relative one, such as "hooks/**"`, pattern)
	}

	for _, name := range slices.Sorted(maps.Keys(c.Credentials)) {
		cred, key := c.Credentials[name], "credentials."+name
		v.need(cred.Type != "", "%s needs a type", key)
		v.oneOf(key+".type", cred.Type, "env", "file", "command", "github-app", "linear-oauth")
		v.need(cred.Type != "env" || cred.Name != "", "%s needs name, the environment variable", key)
		v.need(cred.Type != "file" || cred.Path != "", "%s needs path", key)
		v.need(cred.Type != "command" || len(cred.Command) > 0, "%s needs command", key)
		v.need(cred.Type != "github-app" || cred.AppID > 0 && cred.PrivateKeyFile != "", "%s needs app_id and private_key_file", key)
		v.need(cred.Type != "linear-oauth" || cred.ClientID != "", "%s needs client_id", key)
		v.oneOf(key+".grant", cred.Grant, "client-credentials", "authorization-code")
		v.need(cred.Grant != "client-credentials" || cred.ClientSecretCredential != "", "%s needs client_secret_credential", key)
		v.credential(key+".client_secret_credential", cred.ClientSecretCredential)
		v.need(c.Credentials[cred.ClientSecretCredential].Type != "linear-oauth", "%s.client_secret_credential must be of type env, file or command", key)
	}
	for i, r := range c.Repos {
		key := fmt.Sprintf("repos %q:", r.Name)
		v.need(!slices.ContainsFunc(c.Repos[:i], func(other Repo) bool { return other.Name == r.Name }), "%s two repositories have this name: give each its own", key)
		v.need(r.Name != "agent" || !r.Edit || r.Path == ".", "%s that name is the agent folder's: choose another", key)
		v.oneOf(key+" strategy", r.Strategy, "direct", "pull-request")
		v.credential(key+" credential", r.Credential)
		v.need(r.Credential == "" || strings.HasPrefix(r.URL, "http"), "%s a credential needs an https url; leave it out for SSH or a local remote", key)
		v.need(r.Strategy != "pull-request" || r.Credential != "", "%s pull-request needs a credential", key)
		v.need(r.VerifyTimeout >= 0, "%s verify_timeout_seconds cannot be negative", key)
		if u, err := url.Parse(r.URL); err == nil {
			_, hasPassword := u.User.Password()
			v.need(!hasPassword, "%s the url holds a password: move that behind a credential", key)
		}
	}

	email := c.Alerts.Email
	v.need(email.Host == "" && len(email.To) == 0 || email.Host != "" && email.From != "" && len(email.To) > 0, "[alerts.email] needs host, from and to")
	v.oneOf("alerts.email.tls", email.TLS, "starttls", "implicit", "none")
	v.oneOf("alerts.webhook.format", c.Alerts.Webhook.Format, "json", "slack", "ntfy")
	v.credential("alerts.email.credential", email.Credential)
	v.credential("alerts.webhook.credential", c.Alerts.Webhook.Credential)
	v.credential("alerts.ping_credential", c.Alerts.PingCredential)
	v.credential("linear.credential", c.Linear.Credential)
	v.credential("late.credential", c.Late.Credential)
	return errors.Join(v.errs...)
}
