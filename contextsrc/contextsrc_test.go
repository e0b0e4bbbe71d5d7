package contextsrc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestThePromptsOrder(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "",
		"goals/b.md", "\ufeffsecond goal\r\n",
		"goals/a.MD", "first goal",
		"goals/done/c.md", "an old goal",
		"goals/a.md~", "a backup",
		"memory/hot.md", "hot words "+strings.Repeat("x", 9000),
		"memory/COLD.md", "cold words",
		"actions/ask.md", "a pending action",
		"context.d/2-root", `echo "in $1"`,
		"context.d/1-first.sh", "sleep 0.05; echo from a script",
		"context.d/3-dead", "echo half; echo no route >&2; false",
	)
	r.Run("ok", looptest.Step{Text: "closing words"})
	first := r.Model.Prompt()
	r.Run("ok")
	second := r.Model.Prompt()

	testenv.Contains(t, second,
		"first goal", "\nsecond goal\n",
		"memory/COLD.md", "hot words",
		"a pending action",
		"(untrusted)", "from a script", "in "+r.Dir,
		"System status", "over the 8 KB",
		"Last iteration", "closing words", "context.d/3-dead: exit code 1: no route",
	)
	testenv.Lacks(t, second, "cold words", "an old goal", "a backup", "half")

	stableStart, _, _ := strings.Cut(first, "# System status")
	testenv.Equal(t, "the start is unchanged", strings.HasPrefix(second, stableStart), true)
}

// routineNotes returns notes that matter to no goal, of at least size bytes in all.
func routineNotes(size int) []string {
	topics := strings.Fields(`
		invoice backup newsletter dashboard migration proxy onboarding staging translation payroll`)
	const format = "On day %d the %s work met the %s job, which took %d minutes. " +
		"The owner asked for a summary, and it went into the weekly report."
	var notes []string
	for day := 0; len(strings.Join(notes, "\n")) < size; day++ {
		work := topics[day%len(topics)]
		job := topics[day/len(topics)%len(topics)]
		notes = append(notes, fmt.Sprintf(format, day, work, job, day*7%90))
	}
	return notes
}

// Two agents have the same knowledge. One keeps it in its state file, and the
// other in HOT.md, COLD.md and memory entries.
func TestRecallShrinksThePrompt(t *testing.T) {
	t.Parallel()
	const (
		goal   = "Renew the certificate of the staging proxy."
		needed = "The staging proxy reloads its certificate only on SIGUSR1."
	)
	notes := routineNotes(55_000 - len(needed+"\n"))
	whole := agenttest.New(t, "",
		"goals/a.md", goal,
		"memory/HOT.md", needed+"\n"+strings.Join(notes, "\n"),
	)
	split := agenttest.New(t, "",
		"goals/a.md", goal,
		"memory/HOT.md", strings.Join(notes[:5], "\n"),
		"memory/COLD.md", strings.Join(notes[5:99], "\n"),
	)
	for i, note := range append(notes[99:], needed) {
		testenv.Write(t, split.Dir, fmt.Sprintf("memory/knowledge/%d.md", i), note)
	}

	before := whole.Run("ok").PromptTokens
	after := split.Run("ok").PromptTokens
	t.Logf("%d tokens, against %d: %.1f%% smaller", after, before, 100-100*float64(after)/float64(before))
	testenv.Equal(t, "at least 90% smaller", after*10 <= before, true)
	testenv.Contains(t, split.Model.Prompt(), needed)
}
