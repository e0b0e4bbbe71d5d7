package secret

import (
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestABlankedOutKeyOfAnyFormPasses(t *testing.T) {
	for _, p := range prefixedSecrets {
		for _, blank := range []string{"x", "X", "0", "*", "xX0"} {
			checkPasses(t, p.prefix+strings.Repeat(blank, p.shortest)[:p.shortest])
		}
	}
}

func TestPlaceholdersPass(t *testing.T) {
	for _, text := range []string{
		"AKIA" + "IOSFODNN7EXAMPLE",
		"AKIA" + "I44QH8DHBEXAMPLE",
		"AKIA" + "YOURACCESSKEYXXX",
		"ghp_" + documented[0],
		"ghr_" + documented[1],
		"ghp_" + "YourTokenHere" + strings.Repeat("x", 23),
		"glpat-" + "YOUR_GITLAB_TOKEN_HERE",
		"sk-ant-" + "api03-YOUR_API_KEY_GOES_HERE",
		"sk-ant-" + "api03-" + strings.Repeat("x", 40),
		"sk-proj-" + "REPLACE_WITH_YOUR_OWN_OPENAI_API_KEY_HERE",
		"xoxb-" + "1234567890-1234567890-" + strings.Repeat("X", 24),
		"hooks.slack.com/services/" + "T00000000/B00000000/" + strings.Repeat("X", 24),
		pemLine("BEGIN", "PRIVATE KEY") + "\n" + strings.Repeat("X", 64) + "\n" + pemLine("END", "PRIVATE KEY"),
	} {
		checkPasses(t, text)
	}
}

func TestAKeyBesideFillerIsStillFound(t *testing.T) {
	checkFound(t, "AKIA"+strings.Repeat("A", 16), "an AWS key")
	checkFound(t, "AKIA"+"XXXX"+filler(12), "an AWS key")
	checkFound(t, "ghp_"+strings.Repeat("0", 35)+"1", "a GitHub token")
	checkFound(t, "ghp_"+filler(36)+"EXAMPLE", "a GitHub token")
	checkFound(t, "ghp_"+strings.Repeat("x", 36)+filler(36), "a GitHub token")
	checkFound(t, "sk-ant-"+"YOUR_KEY_HERE_"+filler(40), "an Anthropic key")

	afterAPlaceholder := "ghp_" + strings.Repeat("x", 36) + " ghp_" + filler(36)
	testenv.Equal(t, "the second of two", Find(afterAPlaceholder, nil), "a GitHub token")
}

func TestAKnownValueIsNoPlaceholder(t *testing.T) {
	checkFound(t, "YOUR_KEY_HERE", KindKnown, "YOUR_KEY_HERE")
}

func TestAVariableThatHoldsAPlaceholderIsNoSecret(t *testing.T) {
	for value, isSecret := range map[string]bool{
		"YOUR_KEY_HERE":                    false,
		"<your-api-key-here>":              false,
		"************":                     false,
		"ghp_" + strings.Repeat("x", 36):   false,
		filler(30) + "EXAMPLE" + "KEY":     false,
		"your-own-hunter2":                 true,
		"the-password-is-nowhere-near-you": true,
	} {
		t.Setenv("MADE_UP_KEY", value)
		testenv.Equal(t, value+" is a secret", slices.Contains(FromEnv(), value), isSecret)
	}
}

func TestAVariableIsNamedAndCanBeExempted(t *testing.T) {
	const value = "created_at_desc"
	t.Setenv("SORT_KEY", value)
	origin := OriginIn("order by "+value, FromEnv(), boucle.Wording{})
	testenv.Contains(t, origin, "SORT_KEY", "hooks.Guards.NotSecrets")
	testenv.Lacks(t, origin, value)
	testenv.Equal(t, "the origin of a token", OriginIn("ghp_"+filler(36), FromEnv(), boucle.Wording{}), "")
	testenv.Equal(t, "once exempted", slices.Contains(FromEnv("SORT_KEY"), value), false)

	t.Setenv("OTHER_KEY", value)
	testenv.Equal(t, "in another variable", slices.Contains(FromEnv("SORT_KEY"), value), true)
}
