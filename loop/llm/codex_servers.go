package llm

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/secret"
)

// codexStartupSeconds is how long a server may take to start. It is Claude's default.
const codexStartupSeconds = 30

// addCodexServer passes an MCP server as a TOML table in an argument. Values that
// may be secret go through the environment, and the table only names them.
func addCodexServer(c *call, name string) {
	server, err := c.expandedServer(name)
	if err != nil {
		return // loadUserServers has warned of it
	}
	fields := []string{
		// Codex neither waits for another server nor says that it has failed. One that
		// stops Codex from starting is left out at the next try: see findDeadServers.
		"required=true",
		`default_tools_approval_mode="approve"`,
		fmt.Sprintf("startup_timeout_sec=%d", codexStartupSeconds),
		fmt.Sprintf("tool_timeout_sec=%.0f", toolTimeout.Seconds()),
	}
	switch {
	case server.URL == "":
		fields = append(fields, codexLauncher(c, name, server)...)
	case secret.Find(server.URL, secret.FromEnv()) != "" || fillsInASecret(string(c.servers[name]), server.URL):
		c.warnOfConfig("the server %q is left out, since its url holds a secret, which Codex would show "+
			"to every user of this machine: send it in a header", name)
		return
	default:
		fields = append(fields, "url="+tomlString(server.URL), "env_http_headers="+codexHeaders(c, server))
	}
	c.addArgs("-c", "mcp_servers."+name+"="+tomlTable(fields))
}

// fillsInASecret reports whether a variable has put into address what may be a
// secret: a password, or a long word after the host. Written is the server's entry.
func fillsInASecret(written, address string) bool {
	if !strings.Contains(written, "${") {
		return false
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil {
		return true
	}
	words := strings.FieldsFunc(parsed.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) >= secret.MinEnvLength && !strings.Contains(written, word)
	})
}

// codexHeaders returns the table that maps each header to a variable with its value.
func codexHeaders(c *call, server mcpServer) string {
	var fields []string
	for _, header := range slices.Sorted(maps.Keys(server.Headers)) {
		fields = append(fields, tomlString(header)+"="+tomlString(c.stash(server.Headers[header])))
	}
	return tomlTable(fields)
}

// codexLauncher returns the fields that start a server. Codex can pass a variable on
// only under its own name, which two servers may share. So each value gets a name of
// its own, and a shell gives it the one that the server knows.
func codexLauncher(c *call, name string, server mcpServer) []string {
	// With ours, the server is known to belong to the iteration, and is ended with it.
	variables := []string{"BOUCLE_MARKS", "BOUCLE_ITERATION"}
	refer := func(value string) string {
		variable := c.stash(value)
		variables = append(variables, variable)
		return `"$` + variable + `"`
	}

	var script strings.Builder
	isShellName := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, variable := range slices.Sorted(maps.Keys(server.Env)) {
		if !isShellName.MatchString(variable) {
			c.warnOfConfig("under Codex, the server %q does not get %q: use only letters, digits and _", name, variable)
			continue
		}
		fmt.Fprintf(&script, "export %s=%s; ", variable, refer(server.Env[variable]))
	}
	script.WriteString("exec " + refer(server.Command))
	for _, arg := range server.Args {
		script.WriteString(" " + refer(arg))
	}
	return []string{
		`command="/bin/sh"`,
		"args=" + tomlArray([]string{"-c", script.String()}),
		"env_vars=" + tomlArray(variables),
	}
}

// findDeadServers returns the user's servers that kept Codex from starting, by what it said.
func findDeadServers(c *call, said string) []string {
	if !strings.Contains(said, "MCP server") {
		return nil
	}
	isNamed := func(name string) bool {
		return strings.Contains(said, ": "+name+": ") || strings.Contains(said, "; "+name+": ")
	}
	users := slices.DeleteFunc(c.serverNames(), func(name string) bool { return name == ownServerName })
	if slices.ContainsFunc(c.serverNames(), isNamed) || !strings.Contains(said, "required MCP server") {
		return slices.DeleteFunc(users, func(name string) bool { return !isNamed(name) })
	}
	return users
}

// tomlString quotes s. A JSON string is one kind of TOML string.
func tomlString(s string) string {
	data, _ := json.Marshal(s) // a string always marshals
	return string(data)
}

func tomlArray(list []string) string {
	var quoted []string
	for _, s := range list {
		quoted = append(quoted, tomlString(s))
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// tomlTable makes an inline table of fields, each of which is "key=value".
func tomlTable(fields []string) string { return "{" + strings.Join(fields, ",") + "}" }
