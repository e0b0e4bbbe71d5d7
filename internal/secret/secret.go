// Package secret finds and redacts credentials in text.
package secret

import (
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minLength keeps a placeholder such as "x" from matching everything.
const minLength = 8

const mask = "[redacted]"

type form struct {
	name string
	// hint is part of every match, and spares most text the regexp.
	hint    string
	pattern func() *regexp.Regexp
}

func newForm(name, hint, pattern string) form {
	return form{name, hint, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

var forms = []form{
	newForm("a private key", "PRIVATE KEY", `-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[A-Za-z-]+: [^\n\\]*)*[A-Za-z0-9+/=]{32}[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*-----)?`),
	newForm("a GitHub token", "ghs_", `\bghs_[A-Za-z0-9._-]{36,}`),
	newForm("a GitHub token", "ghp_", `\bghp_[A-Za-z0-9]{36,}`),
	newForm("a GitHub token", "gho_", `\bgho_[A-Za-z0-9]{36,}`),
	newForm("a GitHub token", "ghu_", `\bghu_[A-Za-z0-9]{36,}`),
	newForm("a GitHub token", "ghr_", `\bghr_[A-Za-z0-9]{36,}`),
	newForm("a GitHub token", "github_pat_", `\bgithub_pat_\w{40,}`),
	newForm("a GitLab token", "glpat-", `\bglpat-[\w-]{20,}`),
	newForm("an Anthropic key", "sk-ant-", `\bsk-ant-[\w-]{24,}`),
	newForm("an OpenAI key", "sk-", `\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{40,})`),
	newForm("a Google key", "AIza", `\bAIza[\w-]{35}`),
	newForm("a Linear token", "lin_", `\blin_(?:api|oauth)_[A-Za-z0-9]{32,}`),
	newForm("an AWS key", "AKIA", `\bAKIA[A-Z0-9]{16}\b`),
	newForm("a Slack token", "xox", `\bxox[abprs]-\d[A-Za-z0-9-]{20,}`),
	newForm("a Slack webhook", "hooks.slack.com/services/", `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`),
	newForm("a Stripe key", "k_live_", `\b[sr]k_live_[A-Za-z0-9]{20,}`),
	newForm("an npm token", "npm_", `\bnpm_[A-Za-z0-9]{36}\b`),
}

// spellings returns the known values, each also as git sends it and in base64.
func spellings(known []string) []string {
	var all []string
	for _, v := range known {
		if len(v) >= minLength {
			enc := base64.RawStdEncoding
			all = append(all, v, enc.EncodeToString([]byte("x-access-token:"+v)), enc.EncodeToString([]byte(v)))
		}
	}
	// Longest first, so that a value that holds another is masked whole.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

// Find says what kind of secret s holds, or "" if none: one of the known
// values, or a well-known form.
func Find(s string, known []string) string { return FindIn("", s, known, false) }

// FindIn is like Find for what is being added to a file. In one that is allowed
// to hold fixtures, only the known values count.
func FindIn(file, s string, known []string, allowed bool) string {
	if slices.ContainsFunc(spellings(known), func(v string) bool { return strings.Contains(s, v) }) {
		return "one of the agent's credentials"
	}
	if allowed {
		return ""
	}
	if envFile(file) && strings.TrimSpace(s) != "" {
		return "the settings of a .env file"
	}
	for _, f := range forms {
		if strings.Contains(s, f.hint) && f.pattern().MatchString(s) {
			return f.name
		}
	}
	return ""
}

// Redact masks in s whatever Find would find.
func Redact(s string, known []string) string {
	for _, v := range spellings(known) {
		s = strings.ReplaceAll(s, v, mask)
	}
	for _, f := range forms {
		if strings.Contains(s, f.hint) {
			s = f.pattern().ReplaceAllLiteralString(s, mask)
		}
	}
	return s
}

// envFile reports whether the file at p is, by its name, a .env file and not
// a template for one.
func envFile(p string) bool {
	name := strings.ToLower(path.Base(p))
	return (name == ".env" || strings.HasPrefix(name, ".env.")) &&
		!slices.Contains([]string{".example", ".sample", ".template", ".dist"}, path.Ext(name))
}
