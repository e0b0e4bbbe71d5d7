package config

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The programs that a [Model] can name.
const (
	CLIClaude = "claude"
	CLICodex  = "codex"
	CLIGemini = "gemini"
)

// Model is a [models.NAME] table. It has a URL or a CLI.
type Model struct {
	ID string `toml:"id"`

	URL        string `toml:"url"`
	Credential string `toml:"credential"`
	// The prices are nil unless they are set, since a model may cost nothing.
	InputUSD      *float64 `toml:"input_usd"`
	OutputUSD     *float64 `toml:"output_usd"`
	ContextTokens int      `toml:"context_tokens"`
	MaxTurns      int      `toml:"max_turns"`

	CLI  string `toml:"cli"`
	Args Lines  `toml:"args"`
}

// Model returns the table with a name, in any letter case, and whether there is one.
func (c *Config) Model(name string) (Model, bool) {
	for known, model := range c.Models {
		if strings.EqualFold(known, strings.TrimSpace(name)) {
			return model, true
		}
	}
	return Model{}, false
}

func (c *Config) normalizeModels() {
	for name, model := range c.Models {
		model.ID = cmp.Or(strings.TrimSpace(model.ID), name)
		model.URL = strings.TrimSpace(model.URL)
		model.CLI = keyword(model.CLI)
		c.Models[name] = model
	}
}

func (v *validator) checkModels() {
	names := slices.Sorted(maps.Keys(v.Models))
	for i, name := range names {
		key, model := "models."+name, v.Models[name]
		if slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }) {
			v.failf("%s differs from another model's name only in letter case: give each its own", key)
		}
		switch {
		case model.URL == "" && model.CLI == "":
			v.failf(`[%s] needs url, for an API, or cli, for a program; `+
				`a name with a dot needs quotes, as in [models."qwen2.5"]`, key)
		case model.URL != "" && model.CLI != "":
			v.failf("[%s] has both url and cli: keep one", key)
		case model.CLI != "":
			v.checkCLIModel(key, model)
		default:
			v.checkAPIModel(key, model)
		}
	}
}

func (v *validator) checkCLIModel(key string, m Model) {
	v.checkOneOf(key+".cli", m.CLI, CLIClaude, CLICodex, CLIGemini)
	if m.Credential != "" || m.InputUSD != nil || m.OutputUSD != nil || m.ContextTokens != 0 || m.MaxTurns != 0 {
		v.failf("[%s] has cli, which goes only with id and args: the program has its own login, prices and limits", key)
	}
	isFlagAndValue := regexp.MustCompile(`^-[\w-]+ `).MatchString
	if slices.ContainsFunc(m.Args, isFlagAndValue) {
		v.failf(`%s.args goes through no shell, so give each argument apart, as in ["-c", "key=value"]`, key)
	}
}

func (v *validator) checkAPIModel(key string, m Model) {
	const minContextTokens = 2000
	address, err := url.Parse(m.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		v.failf(`%s.url is no URL: give one such as "http://localhost:11434/v1"`, key)
	}
	if HoldsPassword(m.URL) {
		v.failf("%s.url holds a password: move that behind a credential", key)
	}
	v.checkCredentialName(key+".credential", m.Credential)
	if len(m.Args) > 0 {
		v.failf("%s.args is for a program, and goes only with cli", key)
	}
	if (m.InputUSD == nil) != (m.OutputUSD == nil) {
		v.failf("%[1]s.input_usd and %[1]s.output_usd go together: set both, or neither", key)
	} else if m.InputUSD != nil {
		v.checkRange(key+".input_usd", *m.InputUSD, maxNumber)
		v.checkRange(key+".output_usd", *m.OutputUSD, maxNumber)
	}
	v.checkRange(key+".max_turns", float64(m.MaxTurns), maxNumber)
	v.checkRange(key+".context_tokens", float64(m.ContextTokens), maxNumber)
	if m.ContextTokens > 0 && m.ContextTokens < minContextTokens {
		v.failf("%s.context_tokens is too small for any prompt: write the whole number, such as 32000", key)
	}
}
