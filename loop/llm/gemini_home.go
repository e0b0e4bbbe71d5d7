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
	"github.com/boucle-go/boucle/internal/textfile"
)

// Where Gemini keeps its settings, under its home.
const (
	geminiDir          = ".gemini"
	geminiSettingsFile = "settings.json"
)

// makeGeminiHome gives the call a home that is the user's in all but its MCP
// servers and its tools. No flag names a server, and system settings must belong to root.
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

// geminiSettings returns the user's settings, with the call's MCP servers and tools
// in place of the user's.
func geminiSettings(c *call, userFile string) ([]byte, error) {
	settings, err := readGeminiSettings(userFile)
	if err != nil {
		return nil, err
	}
	servers := map[string]mcpServer{}
	for _, name := range c.serverNames() {
		if server, err := c.expandedServer(name); err == nil { // loadUserServers has warned of an error
			servers[name] = forGemini(c, server)
		}
	}
	settings["mcpServers"], err = json.Marshal(servers)
	if err != nil {
		return nil, err
	}
	settings["tools"], err = geminiTools(c, settings["tools"])
	if err != nil {
		return nil, err
	}
	return json.Marshal(settings)
}

// geminiTools returns the user's settings for tools, without those that approve any,
// and with the forbidden ones excluded. That holds even on a machine whose own policies
// make Gemini ignore the call's.
func geminiTools(c *call, users json.RawMessage) (json.RawMessage, error) {
	var tools jsonObject
	if err := json.Unmarshal(users, &tools); err != nil || tools == nil {
		tools = jsonObject{}
	}
	delete(tools, "allowed")
	var excluded []string
	_ = json.Unmarshal(tools["exclude"], &excluded) // there may be none
	list, err := json.Marshal(append(excluded, forbiddenGeminiTools(c)...))
	if err != nil {
		return nil, err
	}
	tools["exclude"] = list
	return json.Marshal(tools)
}

// forGemini puts each of a server's values in a variable, and refers to that. So no
// secret is written to the file, and Gemini finds no "$" to read in its own way.
func forGemini(c *call, server mcpServer) mcpServer {
	refer := func(value string) string {
		if value == "" {
			return ""
		}
		return "${" + c.stash(value) + "}"
	}
	server.Trust = true
	server.Command = refer(server.Command)
	server.URL = refer(server.URL)
	for i, arg := range server.Args {
		server.Args[i] = refer(arg)
	}
	// Gemini expands these a second time.
	for _, values := range []map[string]string{server.Env, server.Headers} {
		for key, value := range values {
			values[key] = refer(strings.ReplaceAll(value, "$", `\$`))
		}
	}
	return server
}

// readGeminiSettings takes a file that cannot be read for an empty one.
func readGeminiSettings(path string) (jsonObject, error) {
	source, err := textfile.Read(path)
	if err != nil {
		return jsonObject{}, nil
	}
	var settings jsonObject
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
