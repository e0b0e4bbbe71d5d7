package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The secrets in these tests are made up. They are put together when the tests
// run, so that no scanner, Boucle's own included, finds one in this file.

// filler returns n capital letters and digits, which every form allows.
func filler(n int) string {
	return strings.Repeat("7Q", n)[:n]
}

func pemLine(edge, label string) string {
	return "-----" + edge + " " + label + "-----"
}

// A prefixed is a secret that is a fixed prefix and some random characters.
type prefixed struct {
	kind     string
	prefix   string
	shortest int // the fewest characters that may follow the prefix
}

var prefixedSecrets = []prefixed{
	{"a GitHub token", "ghs_", 36},
	{"a GitHub token", "ghp_", 36},
	{"a GitHub token", "gho_", 36},
	{"a GitHub token", "ghu_", 36},
	{"a GitHub token", "ghr_", 36},
	{"a GitHub token", "github_pat_", 40},
	{"a GitLab token", "glpat-", 20},
	{"an Anthropic key", "sk-ant-", 24},
	{"an OpenAI key", "sk-", 40},
	{"an OpenAI key", "sk-proj-", 40},
	{"an OpenAI key", "sk-svcacct-", 40},
	{"an OpenAI key", "sk-admin-", 40},
	{"a Google key", "AIza", 35},
	{"a Linear token", "lin_api_", 32},
	{"a Linear token", "lin_oauth_", 32},
	{"an AWS key", "AKIA", 16},
	{"a Slack token", "xoxa-", 21},
	{"a Slack token", "xoxb-", 21},
	{"a Slack token", "xoxp-", 21},
	{"a Slack token", "xoxr-", 21},
	{"a Slack token", "xoxs-", 21},
	{"a Stripe key", "sk_live_", 20},
	{"a Stripe key", "rk_live_", 20},
	{"an npm token", "npm_", 36},
}

// A sample is a secret, and texts that only just fail to be one.
type sample struct {
	name       string
	kind       string
	secret     string
	nearMisses []string
}

func samples() []sample {
	const webhook = "hooks.slack.com/services/"
	all := []sample{
		{
			name:   "private key",
			kind:   "a private key",
			secret: pemLine("BEGIN", "PRIVATE KEY") + "\n" + filler(32) + "\n" + pemLine("END", "PRIVATE KEY"),
			nearMisses: []string{
				pemLine("BEGIN", "PRIVATE KEY") + "\n" + filler(31) + "\n" + pemLine("END", "PRIVATE KEY"),
				pemLine("BEGIN", "PUBLIC KEY") + "\n" + filler(64) + "\n" + pemLine("END", "PUBLIC KEY"),
				"the file starts with " + pemLine("BEGIN", "PRIVATE KEY"),
			},
		},
		{
			name:       "Slack webhook",
			kind:       "a Slack webhook",
			secret:     webhook + "T01/B02/" + filler(20),
			nearMisses: []string{webhook + "T01/B02/" + filler(19), webhook + "YOUR/OWN/" + filler(20)},
		},
	}
	for _, p := range prefixedSecrets {
		secret := p.prefix + filler(p.shortest)
		tooShort := p.prefix + filler(p.shortest-1)
		insideAWord := "x" + secret
		all = append(all, sample{
			name:       p.prefix,
			kind:       p.kind,
			secret:     secret,
			nearMisses: []string{tooShort, insideAWord},
		})
	}
	return all
}

func checkFound(t *testing.T, secret, kind string, known ...string) {
	t.Helper()
	text := "one (" + secret + "), and again (" + secret + ")"
	testenv.Equal(t, "Find", Find(text, known), kind)
	testenv.Equal(t, "Redact", Redact(text, known), "one ([redacted]), and again ([redacted])")
}

func checkPasses(t *testing.T, text string, known ...string) {
	t.Helper()
	testenv.Equal(t, "Find of "+text, Find(text, known), "")
	testenv.Equal(t, "Redact", Redact(text, known), text)
}

func TestWellKnownForms(t *testing.T) {
	for _, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			checkFound(t, s.secret, s.kind)
			for _, text := range s.nearMisses {
				checkPasses(t, text)
			}
		})
	}
}

// This test fails when a form is added without a sample.
func TestEveryFormHasASample(t *testing.T) {
	for _, f := range forms {
		matches := func(s sample) bool { return f.pattern().MatchString(s.secret) }
		if !slices.ContainsFunc(samples(), matches) {
			t.Errorf("no sample matches %s", f.pattern())
		}
	}
}

func TestLongerTokensAreMaskedWhole(t *testing.T) {
	fixedLength := []string{"AIza", "AKIA", "npm_"}
	for _, p := range prefixedSecrets {
		if !slices.Contains(fixedLength, p.prefix) {
			checkFound(t, p.prefix+filler(120), p.kind)
		}
	}
}

func TestPunctuationInsideTokens(t *testing.T) {
	for prefix, kind := range map[string]string{
		"ghs_1_a.b-":    "a GitHub token",
		"github_pat_1_": "a GitHub token",
		"glpat-a_b-":    "a GitLab token",
		"sk-ant-a_b-":   "an Anthropic key",
		"sk-proj-a_b-":  "an OpenAI key",
		"xoxb-1-2-":     "a Slack token",
	} {
		checkFound(t, prefix+filler(40), kind)
	}
}

func TestLookalikesPass(t *testing.T) {
	for _, text := range []string{
		"AKIA" + filler(17),
		"npm_" + filler(37),
		"sk_test_" + filler(30),
		"pk_live_" + filler(30),
		"xoxb-your-token-goes-right-here",
		"sk-learn-is-a-library-for-machine-learning-in-python",
	} {
		checkPasses(t, text)
	}
}

func TestSpellingsOfAPrivateKey(t *testing.T) {
	body := filler(64)
	for name, key := range map[string]struct{ label, inside string }{
		"OpenSSH":   {"OPENSSH PRIVATE KEY", "\n" + body + "\n" + body + "==\n"},
		"PGP":       {"PGP PRIVATE KEY BLOCK", "\n\n" + body + "\n"},
		"encrypted": {"RSA PRIVATE KEY", "\nProc-Type: 4,ENCRYPTED\n\n" + body + "\n"},
		"in JSON":   {"PRIVATE KEY", `\n` + body + `\n` + body + `\n`},
	} {
		t.Run(name, func(t *testing.T) {
			cutShort := pemLine("BEGIN", key.label) + key.inside
			checkFound(t, cutShort, "a private key")
			checkFound(t, cutShort+pemLine("END", key.label), "a private key")
		})
	}
}

func TestKnownValues(t *testing.T) {
	const kind = "one of the agent's credentials"
	value := filler(8)
	encode := base64.RawStdEncoding.EncodeToString

	checkFound(t, value, kind, value)
	checkFound(t, encode([]byte(value)), kind, value)
	checkFound(t, encode([]byte("x-access-token:"+value)), kind, value)
	checkPasses(t, filler(7), value)

	// A value that holds another is masked whole.
	checkFound(t, value+"-and-more", kind, value, value+"-and-more")

	// A value as short as a placeholder is not looked for.
	checkPasses(t, filler(7), filler(7), "")
}

func TestFilesThatMayHoldFixtures(t *testing.T) {
	token := "ghp_" + filler(36)
	testenv.Equal(t, "elsewhere", FindIn("a.go", token, nil, false), "a GitHub token")
	testenv.Equal(t, "a fixture", FindIn("a.go", token, nil, true), "")
	testenv.Equal(t, "a .env fixture", FindIn(".env", "A=1", nil, true), "")
	testenv.Equal(t, "a real one", FindIn("a.go", token, []string{token}, true), "one of the agent's credentials")
}

func TestEnvFiles(t *testing.T) {
	for _, file := range []string{".env", "app/.env", ".ENV", ".env.local"} {
		testenv.Equal(t, file, FindIn(file, "A=1", nil, false), "the settings of a .env file")
		testenv.Equal(t, "a blank "+file, FindIn(file, " \n", nil, false), "")
	}
	for _, file := range []string{".env.example", ".env.sample", ".env.template", ".env.dist", ".envrc", ".env/a.py"} {
		testenv.Equal(t, file, FindIn(file, "A=1", nil, false), "")
	}
}

func TestFromEnv(t *testing.T) {
	variables := []struct {
		name   string
		value  string
		secret bool
	}{
		{"MADE_UP_KEY", "a" + filler(11), true},
		{"MADE_UP_TOKEN", "b" + filler(11), true},
		{"MADE_UP_SECRET", "c" + filler(11), true},
		{"PASSWORD", "d=" + filler(11), true},
		{"SHORT_KEY", filler(11), false},
		{"EMPTY_KEY", "", false},
		{"MADE_UP_MONKEY", "e" + filler(11), false},
		{"KEY_NAME", "f" + filler(11), false},
		{"ABSOLUTE_KEY", "/" + filler(11), false},
		{"HOME_KEY", "~/" + filler(11), false},
		{"RELATIVE_KEY", "./" + filler(11), false},
	}
	for _, v := range variables {
		t.Setenv(v.name, v.value)
	}
	found := FromEnv()
	for _, v := range variables {
		testenv.Equal(t, v.name+" is a secret", slices.Contains(found, v.value), v.secret)
	}
}
