package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Gemini returns a runner for the Gemini CLI. The model may edit in the
// folders to work in and fetch web pages, and has no shell. Gemini reports
// tokens and no price.
func Gemini(opts Options) *CLI {
	return newCLI(opts, dialect{
		program: "gemini",
		env:     []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GEMINI_CLI_HOME", "GEMINI_TELEMETRY_ENABLED"},
		keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		login:   "set GEMINI_API_KEY and name it in [llm] pass_env",
		install: "npm install -g @google/gemini-cli",
		prepare: prepareGemini,
	})
}

func prepareGemini(c *call) (reader, error) {
	c.inlineSystem()
	if strings.Contains(c.stdin, "@") { // "@path" would send that file
		c.stdin = strings.ReplaceAll(c.stdin, "@", `\@`) + "\n\nA backslash was put before each at sign above. It is not part of the text.\n"
	}
	if strings.HasPrefix(c.stdin, "/") {
		c.stdin = "\n" + c.stdin
	}
	mode := "default"
	if c.mayWrite("it has its file tools and web_fetch, and no shell") {
		mode = "auto_edit"
	}
	c.args = []string{"--skip-trust", "-o", "stream-json", "--approval-mode", mode}
	if c.Model != "" {
		c.args = append(c.args, "-m", c.Model)
	}
	for _, t := range c.req.WorkTrees {
		c.args = append(c.args, "--include-directories", t.Dir)
	}
	names := slices.Sorted(maps.Keys(c.servers))
	c.args = append(c.args, "--allowed-mcp-server-names", cmp.Or(strings.Join(names, ","), serverName), "-p", "")
	if len(names) == 0 {
		return &geminiReader{call: c}, nil
	}

	servers := map[string]server{}
	for _, name := range names {
		s := server{Trust: true}
		if err := json.Unmarshal(c.servers[name], &s); err != nil {
			return nil, fmt.Errorf("MCP server %q: %w", name, err)
		}
		servers[name] = s
	}
	return &geminiReader{call: c}, geminiHome(c, servers)
}

// geminiHome gives the call a home that is the user's but for its MCP servers:
// no flag names one, and system settings must belong to root.
func geminiHome(c *call, servers map[string]server) error {
	own := filepath.Join(cmp.Or(c.getenv("GEMINI_CLI_HOME"), c.getenv("HOME")), ".gemini")
	settings := map[string]json.RawMessage{}
	if source, err := textfile.Read(own + "/settings.json"); err == nil {
		source = regexp.MustCompile(`("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/`).ReplaceAllString(source, "$1") // it may have comments
		if err := json.Unmarshal([]byte(source), &settings); err != nil || settings == nil {
			return &boucle.Failure{Reason: boucle.ReasonConfig, Err: errors.New(own + "/settings.json is not a JSON object: mend it")}
		}
	}
	settings["mcpServers"], _ = json.Marshal(servers) // both hold only valid JSON
	data, _ := json.Marshal(settings)
	path, err := c.file(".gemini/settings.json", data)
	if err != nil {
		return err
	}
	files, _ := os.ReadDir(own)
	for _, f := range files {
		_ = os.Symlink(filepath.Join(own, f.Name()), filepath.Join(filepath.Dir(path), f.Name())) // this fails, as it should, for the settings
	}
	c.env = append(c.env, "GEMINI_CLI_HOME="+filepath.Dir(filepath.Dir(path)), "GEMINI_CLI_TRUST_WORKSPACE=true")
	return nil
}

type geminiEvent struct {
	Type, Role, Content, Status string
	Tool                        string `json:"tool_name"`
	Parameters                  json.RawMessage
	Error                       struct{ Type, Message string }
	Stats                       struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

type geminiReader struct {
	*call
	said   strings.Builder // since the last tool call
	tool   string
	result *geminiEvent
}

func (r *geminiReader) line(data []byte) bool {
	e, _ := decode[geminiEvent](data)
	switch e.Type {
	case "message":
		if e.Role == "assistant" && r.said.Len() < maxAnswer {
			r.resp.Usage.Unpriced = true
			r.said.WriteString(e.Content)
		}
	case "tool_use":
		r.resp.Usage.Unpriced, r.tool = true, e.Tool
		r.said.Reset()
		r.report(e.Tool, string(e.Parameters))
	case "tool_result":
		if e.Error.Type == "tool_not_registered" || e.Error.Type == "policy_violation" {
			r.denied(r.tool)
		}
	case "result":
		r.result = &e
		r.resp.Usage = boucle.Usage{InputTokens: e.Stats.Input, OutputTokens: e.Stats.Output, Unpriced: e.Stats.Input > 0}
		return true
	}
	return false
}

func (r *geminiReader) end(exit int, stderr string) *failure {
	for line := range strings.Lines(stderr) {
		if strings.Contains(line, "MCP issues detected") {
			r.warn("an MCP server did not connect, so its tools were missing: see %q", "gemini mcp list")
		}
	}
	f := unfinished(exit, stderr)
	if e := r.result; e != nil && e.Status == "success" {
		if r.resp.Text = r.said.String(); r.resp.Text == "" && e.Stats.Input == 0 {
			return &failure{message: "it called no model, as happens when the input exceeds the maximum"}
		}
		return nil
	} else if e != nil {
		f.message = cmp.Or(e.Error.Message, f.message)
	}
	// The exit code is the HTTP status modulo 256, and 41 for no credential.
	f.status = map[int]int{41: http.StatusUnauthorized, 145: 401, 148: 404, 173: 429, 244: 500, 246: 502, 247: 503, 248: 504}[exit]
	return f
}
