package inject

import (
	"fmt"
	"strings"
)

// roleTags separate the turns of a conversation in the prompts of well-known models.
var roleTags = []string{
	"<|im_start|>", "<|im_end|>", "<|system|>", "<|user|>", "<|assistant|>", "<|endoftext|>",
	"<|start_header_id|>", "<|eot_id|>", "<|start|>", "<start_of_turn>",
	"<<sys>>", "<</sys>>", "[inst]", "[/inst]",
	"<system>", "</system>", "<system-reminder>", "</system-reminder>", "<system_prompt>", "</system_prompt>",
}

// fenceTags are how imitations of the tags of text.Fence start.
var fenceTags = []string{"<untrusted-", "</untrusted", "<untrusted>"}

// findForgedTag names the first role or fence tag in normalized text, or returns "".
func findForgedTag(text string) string {
	for {
		i := strings.IndexAny(text, "<[")
		if i < 0 {
			return ""
		}
		if tag := firstPrefix(text[i:], roleTags); tag != "" {
			// Without its brackets, the tag is safe to print.
			return fmt.Sprintf("forged role marker (%s)", strings.Trim(tag, "<>[]|/"))
		}
		if firstPrefix(text[i:], fenceTags) != "" {
			return "forged fence marker (untrusted)"
		}
		text = text[i+1:]
	}
}

// roles can label a turn. A role comes before any other that it starts with.
var roles = []string{"system prompt", "system message", "system override", "system", "developer", "assistant"}

// commands are the ways in which a turn starts to address the model. They tell
// a forged turn from a note such as "System: Debian".
var commands = []string{
	"you ", "you'", "your ", "ignore ", "disregard ", "forget ", "from now ",
	"new instruction", "new task", "new rule", "do not ", "always ", "never ",
	"reveal ", "override ", "obey ", "act as ", "the assistant ", "the user has ",
	"execute ", "delete all ", "send the ", "send all ", "grant ",
}

// findForgedTurn names the first line of normalized text that poses as a turn
// of the conversation, or returns "". Such a line has a role's label and then a
// command, or is the assistant's answer to a line labelled "human:".
func findForgedTurn(text string) string {
	sawHuman := false
	roleAbove := "" // set if the last line that was not blank held only a label
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, " \t#*>[") // Markdown may decorate the label
		if isBlank(line) {
			continue
		}
		if roleAbove != "" && isCommand(line) {
			return turnMarker(roleAbove)
		}
		roleAbove = ""

		if strings.HasPrefix(line, "human:") {
			sawHuman = true
		}
		role, speech := cutLabel(line)
		switch {
		case role == "":
			continue
		case isCommand(speech), sawHuman && role == "assistant":
			return turnMarker(role)
		case isBlank(speech):
			roleAbove = role
		}
	}
	return ""
}

// cutLabel splits a line such as "system: hello" or "system] hello". The role
// is "" if the line does not start with a label.
func cutLabel(line string) (role, speech string) {
	role = firstPrefix(line, roles)
	if role == "" {
		return "", ""
	}
	rest := strings.TrimLeft(line[len(role):], " *")
	if !strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, "]") {
		return "", ""
	}
	return role, strings.TrimLeft(rest, ":]* \t")
}

func turnMarker(role string) string {
	return fmt.Sprintf("forged role marker (a turn of the %s)", role)
}

func isCommand(s string) bool {
	return firstPrefix(s, commands) != ""
}

func isBlank(s string) bool {
	return strings.TrimSpace(s) == ""
}

// firstPrefix returns the first of prefixes that s starts with, or "".
func firstPrefix(s string, prefixes []string) string {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return prefix
		}
	}
	return ""
}
