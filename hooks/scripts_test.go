package hooks_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestHookScriptsGetTheOlderArguments(t *testing.T) {
	t.Parallel()
	log := testenv.Dir(t) + "/log"
	logCall := `echo "$BOUCLE_STAGE $1 $BOUCLE_AGENT $BOUCLE_COMMIT." >> ` + log + "\n"
	logStdin := "grep -c unattended >> " + log + "\n"
	editPrompt := `echo Added by a hook. >> "$BOUCLE_PROMPT_FILE"; echo only logged`
	r := agenttest.New(t, "[agent]\nname = 'keeper'",
		"hooks/pre-run.sh", logCall,
		"hooks/post-context", logCall+logStdin+editPrompt,
		"hooks/post-llm", logCall,
		"hooks/post-commit", logCall,
	)
	broken := agenttest.Writes("work", "1")
	broken.Err = errors.New("broke")
	it := r.Run("failed model", broken)

	started := it.Started.Local().Format("2006-01-02_15-04-05")
	want := []string{
		"pre-run " + started + " keeper .",
		"post-context " + r.Dir + " keeper .",
		"1",
		"post-llm 1 keeper .",
		"post-commit " + started + " keeper " + it.Commit + ".",
	}
	testenv.Equal(t, "log", testenv.Read(t, log), strings.Join(want, "\n")+"\n")
	testenv.Contains(t, r.Model.Prompt(), "Added by a hook.")
	testenv.Lacks(t, r.Model.Prompt(), "only logged")
}

func TestHookScriptsThatSkipFailOrFilter(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "hooks/pre-run", "echo no mail; exit 75")
	skipped := r.Run("skipped idle")
	testenv.Equal(t, "detail", skipped.Detail, "no mail")

	testenv.Write(t, r.Dir, "hooks/pre-run", "echo broke >&2; exit 3")
	failed := r.Run("failed hook")
	testenv.Contains(t, failed.Detail, "hooks/pre-run: exit code 3: broke")
	testenv.Equal(t, "calls", len(r.Model.Requests()), 0)

	testenv.Write(t, r.Dir, "hooks/pre-run", "", "hooks/post-context", "cat; echo more")
	filtered := r.Run("ok")
	testenv.Contains(t, fmt.Sprint(filtered.Problems), "as older hooks did", "BOUCLE_PROMPT_FILE")
}
