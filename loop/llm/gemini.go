package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Where Gemini keeps its settings, under its home.
const (
	geminiDir          = ".gemini"
	geminiSettingsFile = "settings.json"
)

// Gemini returns a runner for the Gemini CLI. The model may edit in the
// folders to work in and fetch web pages, and has no shell. Gemini reports
// tokens and no price.
func Gemini(opts Options) *CLI {
	return newCLI(opts, dialect{
		program: "gemini",
		envVars: []string{
			"GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION",
			"GEMINI_CLI_HOME", "GEMINI_TELEMETRY_ENABLED",
		},
		keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		howToLogIn: func(wording boucle.Wording) string {
			return "set GEMINI_API_KEY and name it in " + wording.Setting(setting.PassEnv)
		},
		installCommand: "npm install -g @google/gemini-cli",
		prepare:        prepareGemini,
	})
}

func prepareGemini(c *call) (reader, error) {
	c.inlineSystemPrompt()
	c.stdin = escapeAtSigns(c.stdin)
	c.escapeLeadingSlash()
	c.warnOfUnenforcedTools("it has its file tools and web_fetch, and no shell")

	mode := "default"
	if c.mayWrite() {
		mode = "auto_edit"
	}
	c.addArgs("--skip-trust", "-o", "stream-json", "--approval-mode", mode)
	if c.opts.Model != "" {
		c.addArgs("-m", c.opts.Model)
	}
	for _, tree := range c.req.WorkTrees {
		c.addArgs("--include-directories", tree.Dir)
	}
	// The list is never empty, so that it always shuts out the user's other servers.
	allowedServers := cmp.Or(strings.Join(c.serverNames(), ","), ownServerName)
	c.addArgs("--allowed-mcp-server-names", allowedServers)
	c.addArgs("-p", "") // the prompt is on standard input

	if len(c.servers) > 0 {
		if err := makeGeminiHome(c); err != nil {
			return nil, err
		}
	}
	return &geminiReader{call: c}, nil
}

// escapeAtSigns keeps "@path" in a prompt from sending that file.
func escapeAtSigns(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	const note = "\n\nA backslash was put before each at sign above. It is not part of the text.\n"
	return strings.ReplaceAll(prompt, "@", `\@`) + note
}

// makeGeminiHome gives the call a home that is the user's in all but its MCP
// servers. No flag names a server, and system settings must belong to root.
func makeGeminiHome(c *call) error {
	userHome := cmp.Or(c.getenv("GEMINI_CLI_HOME"), c.getenv("HOME"))
	userDir := filepath.Join(userHome, geminiDir)
	settings, err := geminiSettings(c, filepath.Join(userDir, geminiSettingsFile))
	if err != nil {
		return err
	}
	path, err := c.writeFile(filepath.Join(geminiDir, geminiSettingsFile), settings)
	if err != nil {
		return err
	}
	callDir := filepath.Dir(path)

	// Links lead to the rest, such as the login. A user may have no such folder,
	// and the link for the settings fails, as it should.
	files, _ := os.ReadDir(userDir)
	for _, file := range files {
		_ = os.Symlink(filepath.Join(userDir, file.Name()), filepath.Join(callDir, file.Name()))
	}
	c.setenv("GEMINI_CLI_HOME", filepath.Dir(callDir))
	c.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	return nil
}

// geminiSettings returns the user's settings, with the call's MCP servers in
// place of the user's.
func geminiSettings(c *call, userFile string) ([]byte, error) {
	servers := map[string]mcpServer{}
	for _, name := range c.serverNames() {
		server, err := c.decodeServer(name, mcpServer{Trust: true})
		if err != nil {
			return nil, err
		}
		servers[name] = server
	}
	serversJSON, err := json.Marshal(servers)
	if err != nil {
		return nil, err
	}
	settings, err := readGeminiSettings(userFile)
	if err != nil {
		return nil, err
	}
	settings["mcpServers"] = serversJSON
	return json.Marshal(settings)
}

// readGeminiSettings takes a file that cannot be read for an empty one.
func readGeminiSettings(path string) (map[string]json.RawMessage, error) {
	source, err := textfile.Read(path)
	if err != nil {
		return map[string]json.RawMessage{}, nil
	}
	var settings map[string]json.RawMessage
	err = json.Unmarshal([]byte(withoutComments(source)), &settings)
	if err != nil || settings == nil {
		return nil, &boucle.Failure{
			Reason: boucle.ReasonConfig,
			Err:    errors.New(path + " is not a JSON object: fix it"),
		}
	}
	return settings, nil
}

// withoutComments removes the comments that Gemini allows in JSON. Strings are
// matched and put back, so that the "//" of a URL is left alone.
func withoutComments(source string) string {
	const (
		quotedString = `("(?:\\.|[^"\\])*")`
		lineComment  = `//.*`
		blockComment = `/\*(?s:.*?)\*/`
	)
	pattern := regexp.MustCompile(quotedString + "|" + lineComment + "|" + blockComment)
	return pattern.ReplaceAllString(source, "$1")
}
