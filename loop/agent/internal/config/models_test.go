package config

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAModelsTableIsCheckedWhole(t *testing.T) {
	t.Parallel()
	const url = "url = 'http://localhost:11434/v1'\n"
	for table, want := range map[string]string{
		"id = 'x'":                            "needs url, for an API, or cli",
		"[models.qwen2.5]\n" + url:            `a name with a dot needs quotes`,
		url + "cli = 'codex'":                 "both url and cli",
		"cli = 'aider'":                       "use one of claude, codex, gemini",
		"cli = 'codex'\ninput_usd = 1":        "goes only with id and args",
		"cli = 'codex'\nargs = '-c effort=1'": "give each argument apart",
		"url = 'localhost:11434'":             "models.m.url is no URL",
		"url = 'https://a:b@example.com'":     "holds a password",
		url + "credential = 'none'":           "models.m.credential names no credential",
		url + "args = ['-v']":                 "goes only with cli",
		url + "input_usd = 1":                 "go together",
		url + "input_usd = nan\noutput_usd=1": "models.m.input_usd is out of range",
		url + "context_tokens = 32":           "write the whole number",
		url + "max_turns = -1":                "models.m.max_turns is out of range",
		url + "[models.M]\n" + url:            "only in letter case",
	} {
		_, _, err := Parse("[models.m]\n" + table)
		testenv.Fails(t, err, want)
	}

	c, warnings, err := Parse("[models.'qwen2.5']\n" + url + "context_token = 1")
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(warnings), "models.NAME.context_tokens")
	model, _ := c.Model(" Qwen2.5")
	testenv.Equal(t, "the id", model.ID, "qwen2.5")
}
