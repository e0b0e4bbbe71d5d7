package standin

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A Turn is one scripted reply of a model.
type Turn struct {
	// Text is the answer, in a turn that calls no tool.
	Text string
	// Tool is called with Input, which is JSON. For Codex it may be "namespace.name".
	Tool  string
	Input string
	// LimitUntil answers that a usage limit holds until then.
	LimitUntil time.Time
	// Used is the part of a Claude subscription's window that is used, until UsedUntil.
	Used      float64
	UsedUntil time.Time
	// Thinking is how many tokens Gemini has thought for.
	Thinking int
}

// A Model is the endpoint behind the Claude, Codex and Gemini CLIs. Each
// request uses up one of its turns, and after the last it answers "Done."
type Model struct {
	Server
	turns  []Turn
	bodies []string
}

// NewModel starts a Model for the length of the test.
func NewModel(t testing.TB, turns ...Turn) *Model {
	m := &Model{turns: turns}
	m.start(t, m.route, nil) // a usage limit is a Turn, and not a Fault
	return m
}

// Then adds turns.
func (m *Model) Then(turns ...Turn) {
	m.Do(func() { m.turns = append(m.turns, turns...) })
}

// Take returns the bodies of the requests since the last call.
func (m *Model) Take() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	bodies := m.bodies
	m.bodies = nil
	return bodies
}

// codexConfig has a place for the Model's URL.
const codexConfig = `model_provider = 'mock'
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[model_providers.mock]
name = 'mock'
base_url = '%s/v1'
env_key = 'OPENAI_API_KEY'
wire_api = 'responses'
`

// geminiSettings has a comment, since Gemini allows one and Boucle reads the file.
const geminiSettings = `{ // with a comment
"security":{"auth":{"selectedType":"gemini-api-key"}},
"privacy":{"usageStatisticsEnabled":false},
"general":{"enableAutoUpdate":false}}`

// Env sets up a scratch home for the three CLIs, and returns the variables,
// with made-up keys, that lead them to m.
func (m *Model) Env(home string) []string {
	testenv.Write(m.t, home,
		".codex/config.toml", fmt.Sprintf(codexConfig, m.URL),
		".gemini/settings.json", geminiSettings,
	)
	return []string{
		"HOME=" + home,

		"ANTHROPIC_BASE_URL=" + m.URL,
		"CLAUDE_CODE_OAUTH_TOKEN=made-up-claude-token",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1",
		"DISABLE_ERROR_REPORTING=1",
		"DISABLE_AUTOUPDATER=1",

		"OPENAI_API_KEY=made-up-openai-key",

		"GOOGLE_GEMINI_BASE_URL=" + m.URL,
		"GEMINI_API_KEY=made-up-gemini-key",
		"GEMINI_TELEMETRY_ENABLED=false",
	}
}

// route tells the vendor by the last word of the path.
func (m *Model) route(w http.ResponseWriter, r *http.Request, body []byte) {
	lastWord := r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:]
	id := strconv.Itoa(m.requests)
	switch lastWord {
	case "messages":
		answerAsClaude(w, m.takeTurn(body), id)
	case "responses":
		answerAsCodex(w, m.takeTurn(body), id)
	case "streamGenerateContent":
		answerAsGemini(w, m.takeTurn(body))
	default:
		http.NotFound(w, r)
	}
}

// takeTurn records a request's body, and returns the turn that answers it.
func (m *Model) takeTurn(body []byte) Turn {
	m.bodies = append(m.bodies, string(body))
	if len(m.turns) == 0 {
		return Turn{Text: "Done."}
	}
	turn := m.turns[0]
	m.turns = m.turns[1:]
	return turn
}
