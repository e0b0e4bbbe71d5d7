package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/textfile"
)

// serverListKeys are where the editors and the programs keep their servers.
var serverListKeys = []string{"mcpServers", "servers", "mcp_servers", "mcp"}

// A jsonObject holds the fields of an object as they were written.
type jsonObject map[string]json.RawMessage

// loadUserServers starts c.servers with the user's own, and warns of what will keep
// one from working. A call that may change nothing gets none of them.
func (c *call) loadUserServers() error {
	c.servers = jsonObject{}
	source := strings.TrimSpace(textfile.Decode(c.opts.MCPConfig))
	if source == "" || c.req.AnswerOnly {
		return nil
	}
	var file jsonObject
	if err := json.Unmarshal([]byte(source), &file); err != nil {
		name := c.wording.Setting(setting.MCPConfig)
		return &boucle.Failure{
			Reason: boucle.ReasonConfig,
			Err:    fmt.Errorf("%s is not plain JSON, with no comments or trailing commas: %w", name, err),
		}
	}
	entries := c.findServers(file)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		c.addUserServer(name, entries[name])
	}
	return nil
}

// findServers returns the servers in an object: those under its wrappers or, if it
// has none, its own fields.
func (c *call) findServers(object jsonObject) jsonObject {
	servers := jsonObject{}
	wrapped := false
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.ContainsFunc(serverListKeys, func(known string) bool { return strings.EqualFold(known, key) }) {
			continue
		}
		var inner jsonObject
		err := json.Unmarshal(object[key], &inner)
		if inner.isServer() {
			continue // a server that is named like a wrapper
		}
		wrapped = true
		if err != nil {
			c.warnOfConfig(`%q is ignored: make it an object, like {"NAME": {"command": "…"}}`, key)
		}
		maps.Copy(servers, c.findServers(inner))
	}
	if !wrapped {
		return object
	}
	return servers
}

func (o jsonObject) isServer() bool {
	isText := func(key string) bool { return strings.HasPrefix(string(o[key]), `"`) }
	return isText("command") || isText("url")
}

// addUserServer adds an entry to c.servers, in the form that Claude takes.
func (c *call) addUserServer(written string, raw json.RawMessage) {
	// The name becomes part of each tool's, and of a key in Codex's settings.
	name := regexp.MustCompile(`[^\w-]`).ReplaceAllString(written, "_")
	var entry jsonObject
	if err := json.Unmarshal(raw, &entry); err != nil || entry == nil {
		const example = `{"mcpServers": {"NAME": {"command": "…"}}}`
		c.warnOfConfig("%q is ignored, since it is no server: write %s", written, example)
		return
	}
	_, isTaken := c.servers[name]
	switch {
	case string(entry["disabled"]) == "true" || string(entry["enabled"]) == "false":
		return
	case isTaken || name == ownServerName && len(c.req.Tools) > 0:
		c.warnOfConfig("the server %q is ignored, since that name is taken: rename it", written)
		return
	case slices.Contains(c.deadServers, name):
		c.warn("the MCP server %q did not connect, so its tools were missing", written)
		return
	}

	if entry["url"] != nil && entry["type"] == nil {
		entry["type"] = json.RawMessage(`"http"`) // Claude would drop the server
	}
	c.servers[name], _ = json.Marshal(entry) // it has just been decoded
	if _, err := c.expandedServer(name); err != nil {
		c.warnOfConfig("the server %q cannot be used: %v", written, err)
	}
}

func (c *call) warnOfConfig(format string, args ...any) {
	c.warn("%s: %s", c.wording.Setting(setting.MCPConfig), fmt.Sprintf(format, args...))
}

// expandedServer returns the named entry of c.servers, with its variables filled in.
func (c *call) expandedServer(name string) (mcpServer, error) {
	var server mcpServer
	err := json.Unmarshal(c.servers[name], &server)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		const advice = "command and url are strings, args is a list of them, and each value in env and headers is one"
		return mcpServer{}, fmt.Errorf("its %s holds a JSON %s, but %s", wrongType.Field, wrongType.Value, advice)
	}
	if err != nil {
		return mcpServer{}, err
	}
	if cmp.Or(server.Command, server.URL) == "" {
		return mcpServer{}, errors.New(`give it a "command" or a "url"`)
	}

	expand := func(value string) string { return c.expandVariables(name, value) }
	server.Command = expand(server.Command)
	server.URL = expand(server.URL)
	for i, arg := range server.Args {
		server.Args[i] = expand(arg)
	}
	for _, values := range []map[string]string{server.Env, server.Headers} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			values[key] = expand(values[key])
		}
	}
	return server, nil
}

// expandVariables reads a value as Claude does. It fills in ${NAME} and
// ${NAME:-default}, and leaves alone any other "$", and a variable that is not set.
func (c *call) expandVariables(server, value string) string {
	if !strings.Contains(value, "${") {
		return value
	}
	return regexp.MustCompile(`\$\{[^}]+\}`).ReplaceAllStringFunc(value, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference[len("${"):len(reference)-len("}")], ":-")
		if found, isSet := lookupIn(c.env, name); isSet {
			return found
		}
		if strings.Contains(name, ":") {
			c.warnOfConfig("the server %q reads %s, which only an editor fills in: write ${NAME}", server, reference)
		} else if c.withholds(name) {
			c.warnOfConfig("the server %q reads %s, which is set but withheld: add it to %s",
				server, name, c.wording.Setting(setting.PassEnv))
		} else if !hasFallback && !strings.HasPrefix(name, "BOUCLE_") { // a check has no iteration's variables
			c.warnOfConfig("the server %q reads %s, which is not set: set it, and add it to %s",
				server, name, c.wording.Setting(setting.PassEnv))
		}
		if hasFallback {
			return fallback
		}
		return reference
	})
}
