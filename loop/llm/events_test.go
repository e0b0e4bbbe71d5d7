package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
)

func TestEachCallOfAToolIsFollowedByItsResult(t *testing.T) {
	t.Parallel()
	for _, recorded := range []struct {
		runner     func(llm.Options) *llm.CLI
		file, want string
	}{
		{llm.Claude, "claude/mcp-call", "failed: false: 1 memory found"},
		{llm.Claude, "claude/write-denied", "Write failed: true: Claude requested permissions"},
		{llm.Codex, "codex/shell-denied", "shell failed: true: /usr/bin/bash: line 1: note.md: Read-only"},
		{llm.Codex, "codex/write-allowed", "apply_patch failed: false"},
		{llm.Gemini, "gemini/write-allowed", "write_file failed: false"},
		{llm.Gemini, "gemini/write-denied", `write_file failed: true: Tool "write_file" not found`},
	} {
		var calls, results []boucle.Event
		req := boucle.Request{Prompt: "Go.", OnEvent: func(event boucle.Event) {
			switch event.Kind() {
			case boucle.EventToolCall:
				calls = append(calls, event)
			case boucle.EventToolResult:
				results = append(results, event)
			}
		}}
		script := prints(strings.TrimSpace(testenv.Read(t, "testdata", recorded.file+".stdout")))
		_, err := fake(t, recorded.runner, script, llm.Options{}).Run(t.Context(), req)
		testenv.Must(t, err)
		if len(calls) != 1 || len(results) != 1 {
			t.Fatalf("%s: %d calls and %d results", recorded.file, len(calls), len(results))
		}

		result := results[0].Result
		testenv.Contains(t, fmt.Sprintf("%s failed: %v: %s", result.Tool, result.Failed, result.Text), recorded.want)
		testenv.Equal(t, "the tool", result.Tool, calls[0].Tool)
		testenv.Equal(t, "it has a duration", result.Duration > 0, true)
		testenv.Equal(t, "the ids are one", calls[0].CallID != "" && calls[0].CallID == results[0].CallID, true)
		testenv.Equal(t, "what the first release's programs count", results[0].Tool+results[0].Text, "")
	}
}
