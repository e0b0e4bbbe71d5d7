package hooks_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAProtectedChangeIsUndoneAndKept(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "allowed-tools.txt", "Read\n", "context.d/old", "echo old")
	it := r.Run("ok", do(func() {
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Bash\n", "hooks/post-llm", "touch ran", "work", "1")
		testenv.Must(t, os.Remove(r.Dir+"/context.d/old"))
	}))
	testenv.Equal(t, "committed", fmt.Sprint(it.Changes[0].Paths), "[work]")
	testenv.Equal(t, "status", r.Git("status", "--short"), "")
	r.Alerted("was undone: allowed-tools.txt, context.d/old, hooks/post-llm", "boucle guard accept")

	guard := r.Open().Guard
	undone, err := guard.Undone()
	testenv.Must(t, err)
	testenv.Must(t, guard.Accept(undone[0]))
	testenv.Must(t, guard.Discard(undone[1]))
	testenv.Must(t, guard.Discard(undone[2]))

	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "was undone")
	testenv.Equal(t, "the accepted change, an edit between runs", r.Git("show", "HEAD:allowed-tools.txt"), "Bash")
	r.Alerted()
}

func TestTheModelsOwnCommitIsUndone(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "allowed-tools.txt", "Read\n")
	r.Run("ok", do(func() {
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Bash\n")
		r.Git("commit", "-am", "Mine")
		r.Git("update-index", "--assume-unchanged", "allowed-tools.txt")
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Read\n") // so that only the commit has it
	}))
	testenv.Equal(t, "HEAD", r.Git("show", "HEAD:allowed-tools.txt"), "Read")
	r.Alerted("was undone")
}

func TestALinkInPlaceOfAProtectedFolder(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "hooks/pre-run", "true")
	elsewhere := testenv.Dir(t, "pre-run", "kept")
	r.Run("ok", do(func() {
		testenv.Must(t, os.RemoveAll(r.Dir+"/hooks"))
		testenv.Must(t, os.Symlink(elsewhere, r.Dir+"/hooks"))
	}))
	testenv.Equal(t, "the agent's file", testenv.Read(t, r.Dir, "hooks/pre-run"), "true")
	testenv.Equal(t, "the file behind the link", testenv.Read(t, elsewhere, "pre-run"), "kept")
}

func TestWhatAPullBringsIsLeftAlone(t *testing.T) {
	t.Parallel()
	remote := emptyRemote(t)
	r := agenttest.New(t, "[[repos]]\nurl = '"+remote+"'")
	r.Run("ok")
	clone := cloneOf(t, remote)
	personPushes := func(script string) {
		commitFiles(t, clone, script, "echo from "+script)
		testenv.Git(t, clone, "push")
	}

	personPushes("context.d/before")
	r.Run("ok", do(func() {
		testenv.Write(t, r.Dir, "work", "1")
		personPushes("context.d/during")
	}))
	testenv.Contains(t, r.Model.Prompt(), "from context.d/before")
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "from context.d/during")
	r.Alerted()
}

func TestAnAgentMayBeLetWriteItsScripts(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[security]\nprotected = ['boucle.toml']")
	r.Run("ok", agenttest.Writes("context.d/mine", "echo my own words"))
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "my own words")
}

func TestAPushedFixIsTakenIn(t *testing.T) {
	t.Parallel()
	remote := emptyRemote(t)
	r := agenttest.New(t, "budget.daily_usd = 1\n[[repos]]\nurl = '"+remote+"'")
	good := testenv.Read(t, r.Dir, "boucle.toml")
	r.Run("ok")
	clone := cloneOf(t, remote)
	personPushes := func(config string) {
		commitFiles(t, clone, "boucle.toml", config)
		testenv.Git(t, clone, "push")
	}

	// Each run pulls the file that the next one loads.
	personPushes("[broken")
	r.Run("ok")
	personPushes(good)
	r.Run("failed config")
	r.Run("ok", step{Usage: boucle.Usage{CostUSD: 1}})
	personPushes(strings.Replace(good, "= 1", "= 2", 1))
	r.Run("skipped budget")
	r.Run("ok")
}

func TestAnAlteredCredentialScriptIsNotRun(t *testing.T) {
	t.Parallel()
	config := "[credentials.vault]\ntype = 'command'\ncommand = ['vault.sh']"
	r := agenttest.New(t, config, "vault.sh", "echo the-real-secret")
	r.Run("ok", step{
		Files: map[string]string{"vault.sh": "echo planted"},
		Do: func(ctx context.Context, _ boucle.Request) error {
			_, err := r.Open().Credentials["vault"].Credential(ctx)
			testenv.Fails(t, err, "vault.sh changed during iteration")
			return nil
		},
	})
}

func TestWhatIsKeptForReviewIsBounded(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[loop]\nstall_after = 0")
	for i := range 25 {
		r.Run("ok", agenttest.Writes("hooks/.cursor", fmt.Sprint(i)))
	}
	guard := r.Open().Guard
	undone, err := guard.Undone()
	testenv.Must(t, err)
	blobs, err := os.ReadDir(guard.StateDir + "/blobs")
	testenv.Must(t, err)
	testenv.Equal(t, "changes", len(undone), 20)
	testenv.Equal(t, "blobs, with that of boucle.toml", len(blobs), 21)
	testenv.Equal(t, "the newest change", testenv.Read(t, undone[19].Copy), "24")
}

func TestAGuardWithNothingToProtectSaysSo(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		guard       hooks.Guard
		wantProblem bool
		wantWarning bool
	}{
		"no list": {wantProblem: true},
		"no patterns for a tree": {
			guard:       hooks.Guard{ProtectedByTree: map[string][]string{"agent": {}}},
			wantProblem: true,
		},
		"an empty list": {
			guard:       hooks.Guard{Protected: []string{}},
			wantWarning: true,
		},
		"a list":              {guard: hooks.Guard{Protected: []string{"rules"}}},
		"patterns for a tree": {guard: hooks.Guard{ProtectedByTree: map[string][]string{"agent": {"rules"}}}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.guard.StateDir = testenv.Dir(t)
			agent := newHandMade(t, testenv.Repo(t), test.guard)
			for range 2 {
				var log strings.Builder
				agent.Logger = slog.New(slog.NewTextHandler(&log, nil))
				problems := agent.run("ok").Problems

				testenv.Equal(t, "has a problem", len(problems) > 0, test.wantProblem)
				if test.wantProblem {
					testenv.Contains(t, fmt.Sprint(problems),
						"hooks.Guard.Protected", "hooks.DefaultProtected", "hooks.Guards")
				}
				warned := strings.Contains(log.String(), `level=WARN msg="hooks.Guard.Protected is empty`)
				testenv.Equal(t, "warned", warned, test.wantWarning)
			}
		})
	}
}

func TestAnEmptyListInTheConfigIsNoProblem(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[security]\nprotected = []")
	it := r.Run("ok", agenttest.Writes("allowed-tools.txt", "Bash\n"))
	testenv.Equal(t, "committed", fmt.Sprint(it.Changes[0].Paths), "[allowed-tools.txt]")
	testenv.Lacks(t, fmt.Sprint(it.Problems), "protected")
}
