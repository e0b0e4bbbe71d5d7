package secret

import (
	"regexp"
	"strings"
)

// A form is the shape of one service's credentials.
type form struct {
	// name is what Find calls a match.
	name string
	// hint is part of every match. Looking for it first spares most text the pattern.
	hint string
	// pattern is compiled on first use, so that a program does not pay for it at
	// start-up. Its one group is the part that is random in a real credential.
	pattern func() *regexp.Regexp
}

func newForm(name, hint, pattern string) form {
	return form{name: name, hint: hint, pattern: lazyPattern(pattern)}
}

// privateKeyName is the name of the only form that spans lines.
const privateKeyName = "a private key"

// privateKey matches a PEM or PGP key, also one that is quoted in JSON or cut
// short. It needs some of the key itself, since documents mention the first line.
const privateKey = `-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----` +
	`(?:\s|\\[rn]|[A-Za-z-]+: [^\n\\]*)*` + // line ends, and headers such as Proc-Type
	`([A-Za-z0-9+/=]{32}[A-Za-z0-9+/=\s\\]*)` + // the key, in base64
	`(?:-----END [A-Z ]*-----)?`

// minKeyLine is the length of the shortest line that counts as part of a private key.
const minKeyLine = 32

// forms are tried in this order.
var forms = []form{
	newForm(privateKeyName, "PRIVATE KEY", privateKey),
	newForm("a GitHub token", "ghs_", `\bghs_([A-Za-z0-9._-]{36,})`),
	newForm("a GitHub token", "ghp_", `\bghp_([A-Za-z0-9]{36,})`),
	newForm("a GitHub token", "gho_", `\bgho_([A-Za-z0-9]{36,})`),
	newForm("a GitHub token", "ghu_", `\bghu_([A-Za-z0-9]{36,})`),
	newForm("a GitHub token", "ghr_", `\bghr_([A-Za-z0-9]{36,})`),
	newForm("a GitHub token", "github_pat_", `\bgithub_pat_(\w{40,})`),
	newForm("a GitLab token", "glpat-", `\bglpat-([\w-]{20,})`),
	newForm("an Anthropic key", "sk-ant-", `\bsk-ant-([\w-]{24,})`),
	newForm("an OpenAI key", "sk-", `\bsk-(?:proj|svcacct|admin)-([\w-]{40,})`),
	newForm("an OpenAI key", "sk-", `\bsk-([A-Za-z0-9]{40,})`),
	newForm("a Google key", "AIza", `\bAIza([\w-]{35})`),
	newForm("a Linear token", "lin_", `\blin_(?:api|oauth)_([A-Za-z0-9]{32,})`),
	newForm("an AWS key", "AKIA", `\bAKIA([A-Z0-9]{16})\b`),
	newForm("a Slack token", "xox", `\bxox[abprs]-(\d[A-Za-z0-9-]{20,})`),
	newForm("a Slack webhook", "hooks.slack.com/services/", `hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})`),
	newForm("a Stripe key", "k_live_", `\b[sr]k_live_([A-Za-z0-9]{20,})`),
	newForm("an npm token", "npm_", `\bnpm_([A-Za-z0-9]{36})\b`),
}

// secretsIn returns what is secret in one match of the form, which is nothing for
// a placeholder. A private key is given line by line, so that it is still the
// same key when it is indented or quoted.
func (f form) secretsIn(match string) []string {
	group := f.pattern().FindStringSubmatchIndex(match)
	before, random, after := match[:group[2]], match[group[2]:group[3]], match[group[3]:]
	if f.name == privateKeyName {
		return keyLines(random)
	}
	fitsForm := func(rest string) bool { return f.pattern().MatchString(before + rest + after) }
	if isPlaceholder(random, fitsForm) {
		return nil
	}
	return []string{match}
}

// keyLines returns the lines of a private key's body that are no placeholders.
func keyLines(body string) []string {
	isLine := func(s string) bool { return len(s) >= minKeyLine }
	unquoted := strings.NewReplacer(`\n`, " ", `\r`, " ", `\`, "").Replace(body)
	var lines []string
	for line := range strings.FieldsSeq(unquoted) {
		if isLine(line) && !isPlaceholder(line, isLine) {
			lines = append(lines, line)
		}
	}
	return lines
}
