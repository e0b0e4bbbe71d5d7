package secret

import (
	"regexp"
	"sync"
)

// A form is the shape of one service's credentials.
type form struct {
	// name is what Find calls a match.
	name string
	// hint is part of every match. Looking for it first spares most text the pattern.
	hint string
	// pattern is compiled on first use, so that a program does not pay for it at start-up.
	pattern func() *regexp.Regexp
}

func newForm(name, hint, pattern string) form {
	compile := func() *regexp.Regexp { return regexp.MustCompile(pattern) }
	return form{name: name, hint: hint, pattern: sync.OnceValue(compile)}
}

// privateKey matches a PEM or PGP key, also one that is quoted in JSON or cut
// short. It needs some of the key itself, since documents mention the first line.
const privateKey = `-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----` +
	`(?:\s|\\[rn]|[A-Za-z-]+: [^\n\\]*)*` + // line ends, and headers such as Proc-Type
	`[A-Za-z0-9+/=]{32}[A-Za-z0-9+/=\s\\]*` + // the key, in base64
	`(?:-----END [A-Z ]*-----)?`

// forms are tried in this order.
var forms = []form{
	newForm("a private key", "PRIVATE KEY", privateKey),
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
