package agent

import (
	"strings"

	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// builtInTools spells the tools as Claude does. It drops any other spelling in silence.
var builtInTools = []string{
	"Read", "Edit", "Write", "Glob", "Grep", "Bash",
	"WebFetch", "WebSearch", "NotebookEdit", "TodoWrite", "Task", "Agent",
}

// allowedTools returns the permission rules from allowed-tools.txt, or else
// from [agent] allowed_tools. It returns nil if there is neither list.
func (w *wiring) allowedTools() []string {
	list, hasFile := w.source.files[toolsFile]
	if !hasFile && w.toml.Agent.AllowedTools == nil {
		return nil
	}
	if !hasFile {
		list = strings.Join(w.toml.Agent.AllowedTools, "\n")
	}

	rules := []string{}
	for line := range strings.Lines(list) {
		for _, written := range rulesOnLine(line) {
			rule, ok := normalizeRule(written)
			if !ok {
				w.warnf("%s: %q is ignored: write one rule to a line, such as Read or Bash(git diff *)",
					toolsFile, written)
				continue
			}
			rules = append(rules, rule)
		}
	}
	if len(rules) == 0 {
		w.warnf("%s allows no tool, so the model cannot read or edit a file: list some, or remove the file", toolsFile)
	}
	return rules
}

// rulesOnLine splits a line at its commas, without its bullet and its comment.
func rulesOnLine(line string) []string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return nil
	}
	// A "#" inside a rule's brackets is part of the rule.
	if comment := strings.LastIndex(line, " #"); comment > strings.LastIndexByte(line, ')') {
		line = line[:comment]
	}
	return config.Split(strings.TrimPrefix(line, "- "))
}

// normalizeRule returns a rule as Claude spells it, and whether it is a rule at all.
func normalizeRule(rule string) (string, bool) {
	tool, pattern, hasPattern := strings.Cut(rule, "(")
	tool = strings.TrimSpace(tool)
	if strings.ContainsAny(tool, " \t") || strings.HasPrefix(tool, "-") {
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
