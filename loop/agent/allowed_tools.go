package agent

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// builtInTools spells the tools as Claude does, or did. It drops any other name in silence.
var builtInTools = strings.Fields(`
	Read Edit Write Glob Grep Bash WebFetch WebSearch NotebookEdit TodoWrite Task Agent Skill
	CronCreate CronDelete CronList EnterWorktree ExitWorktree ListAgents LSP Monitor PowerShell ReportFindings
	ScheduleWakeup SendMessage TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate ToolSearch Workflow
	BashOutput KillShell LS MultiEdit NotebookRead SlashCommand`)

// allowedTools returns the permission rules from allowed-tools.txt, or else
// from [agent] allowed_tools. It returns nil if there is neither list.
func (w *wiring) allowedTools() []string {
	list, hasFile := w.source.files[toolsFile]
	place := toolsFile
	if !hasFile && w.toml.Agent.AllowedTools == nil {
		return nil
	}
	if !hasFile {
		list = strings.Join(w.toml.Agent.AllowedTools, "\n")
		place = "[agent] allowed_tools"
	}

	var reader ruleReader
	for line := range strings.Lines(list) {
		reader.readLine(line)
	}
	for _, key := range reader.ignoredKeys {
		w.warnf("%s: what stands under %q is ignored, since this list only allows", place, key)
	}
	rules := []string{}
	for _, written := range reader.rules {
		rule, ok := normalizeRule(written)
		if !ok {
			w.warnf("%s: %q is ignored: write one rule to a line, such as Read or Bash(git diff *)", place, written)
			continue
		}
		w.warnOfUnknownTool(place, rule)
		rules = append(rules, rule)
	}
	if len(rules) == 0 {
		w.warnf("%s allows no tool, so the model cannot read or edit a file: list some, or remove it", place)
	}
	return rules
}

// warnOfUnknownTool only warns, since a later Claude may have the tool.
func (w *wiring) warnOfUnknownTool(place, rule string) {
	tool, _, _ := strings.Cut(rule, "(")
	if strings.HasPrefix(tool, "mcp__") || slices.Contains(builtInTools, tool) {
		return
	}
	advice := "the usual ones are Read, Edit, Write, Glob, Grep and Bash"
	if meant, found := config.Nearest(tool, builtInTools); found {
		advice = "did you mean " + meant + "?"
	}
	w.warnf("%s: %q is no known tool, so it may allow nothing: %s", place, tool, advice)
}

// A ruleReader collects rules from lines that are plain, or were pasted from the
// JSON of Claude's settings.
type ruleReader struct {
	rules []string
	// key is the JSON key whose value is being read, or "".
	key string
	// ignoredKeys are those, such as "deny", whose values allow nothing.
	ignoredKeys []string
}

func (r *ruleReader) readLine(line string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "- ")
	if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
		return
	}
	// A "#" inside a rule's brackets is part of the rule.
	if comment := strings.LastIndex(line, " #"); comment > strings.LastIndexByte(line, ')') {
		line = line[:comment]
	}
	if strings.ContainsAny(line[:1], `"[]{}`) {
		r.readJSON(line)
		return
	}
	for _, rule := range config.Split(line) {
		r.rules = append(r.rules, strings.Trim(rule, "\"'`“”‘’"))
	}
}

// readJSON reads a line of JSON, which need not be complete.
func (r *ruleReader) readJSON(line string) {
	// A token is a string, with its colon if it is a key, or the end of a value, or a bare rule.
	tokens := regexp.MustCompile(`("(?:\\.|[^"\\])*")\s*(:)?|[\]}]|[A-Za-z][\w-]*(?:\(.*?\))?`)
	for _, token := range tokens.FindAllStringSubmatch(line, -1) {
		whole, quoted, colon := token[0], token[1], token[2]
		content := strings.Trim(strings.TrimSpace(whole), `"`)
		_ = json.Unmarshal([]byte(quoted), &content) // without valid escapes, it stands as written
		switch {
		case whole == "]" || whole == "}":
			r.key = ""
		case colon != "":
			r.key = content
		case slices.Contains([]string{"", "allow", "allowedTools"}, r.key):
			r.rules = append(r.rules, config.Split(content)...)
		case !slices.Contains(r.ignoredKeys, r.key):
			r.ignoredKeys = append(r.ignoredKeys, r.key)
		}
	}
}

// normalizeRule returns a rule as Claude spells it, and whether it is a rule at all.
func normalizeRule(rule string) (string, bool) {
	tool, pattern, hasPattern := strings.Cut(rule, "(")
	tool = strings.TrimSpace(tool)
	if tool == "" || strings.ContainsAny(tool, " \t\"'[]{}") || strings.HasPrefix(tool, "-") {
		return "", false
	}
	for _, builtIn := range builtInTools {
		if strings.EqualFold(tool, builtIn) {
			tool = builtIn
		}
	}
	if !hasPattern {
		return tool, true
	}
	return tool + "(" + pattern, strings.HasSuffix(pattern, ")")
}
