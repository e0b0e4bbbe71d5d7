package landing

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/tasks"
)

const backlogConfig = `
[agent]
name = "keeper"
[tasks]
max_iterations = 4
max_in_review = 3
[[repos]]
name = "code"
url = %q
strategy = "per-task"
verify = ["touch litter; ! test -e broken"]
`

// A backlog is a history of tasks. Its world's code is the person's own clone, which the agent never sees.
type backlog struct {
	*world
	ids []string
	// words has, by the task's id, those that its model or a reviewer has written for it.
	words map[string][]string
	// merged and dropped have the tasks that the person has dealt with.
	merged, dropped map[string]bool
	isDown          bool

	// task and request are those of the call in progress.
	task     string
	request  boucle.Request
	killedAt boucle.Stage
}

// A move is a deed in a backlog. The number chooses a task, or a variant.
type move struct {
	name string
	do   func(b *backlog, n int)
}

func TestNoTaskIsLostDoneTwiceOrMixed(t *testing.T) {
	testenv.Must(t, flag.Set("rapid.checks", strconv.Itoa(*histories)))
	testenv.Must(t, flag.Set("rapid.nofailfile", "true")) // the seed repeats a failure
	counts := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		b := newBacklog(t, counts)
		for range rapid.IntRange(10, 20).Draw(t, "runs") {
			actAsPerson := b.drawMoves("between runs", personsMoves)
			actAsPerson()
			b.run(b.drawMoves("during the run", modelsMoves))
		}
		b.finish()
	})
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[name], name)
	}
}

// drawMoves chooses a few of moves, and returns a function that makes them.
func (b *backlog) drawMoves(when string, moves []move) func() {
	var deeds []deed
	for _, m := range moves {
		deeds = append(deeds, deed{name: m.name, weight: 1, do: func(_ *world, _ *repo, n int) { m.do(b, n) }})
	}
	steps := rapid.SliceOfN(stepsOf(deeds), 2, 5).Draw(b.t, when)
	return func() {
		for _, s := range steps {
			b.counts["steps"]++
			b.t.Logf("   %s (%d)", s.name, s.n)
			s.do(b.world, b.code, s.n)
		}
	}
}

func newBacklog(t *rapid.T, counts map[string]int) *backlog {
	root, err := os.MkdirTemp("", "backlog")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	w := &world{t: t, root: root, counts: counts}
	w.agent = &repo{name: "agent", dir: root + "/agent"}
	w.code = &repo{name: "code", dir: root + "/code", remote: root + "/code.git"}
	w.write(w.agent, "boucle.toml", fmt.Sprintf(backlogConfig, w.code.remote))
	w.write(w.code, sharedFile, "The first line.\n")
	w.mustRun(w.agent, "git init -q; git add -A; git commit -qm Start")
	w.mustRun(w.code, `git init -q --bare "$REMOTE"; git -C "$REMOTE" config core.logAllRefUpdates always
		git init -q; git add -A; git commit -qm Start; git remote add origin "$REMOTE"; git push -qu origin main`)
	b := &backlog{world: w, words: map[string][]string{}, merged: map[string]bool{}, dropped: map[string]bool{}}
	b.addTask(1)
	return b
}

// open loads the agent anew, as a new process would.
func (b *backlog) open() *agent.Agent {
	a, err := agent.Open(b.agent.dir, nil)
	must(b.t, err)
	a.Config.Logger = slog.New(slog.DiscardHandler)
	a.Tasks.Dir = filepath.Join(b.root, "data")
	return a
}

// run runs an iteration whose model plays. A killed run is a goroutine that ends.
func (b *backlog) run(play func()) {
	a := b.open()
	a.Config.Runner = boucle.RunnerFunc(func(ctx context.Context, req boucle.Request) (boucle.Response, error) {
		b.task, b.request = boucle.FromContext(ctx).Snapshot().Task, req
		b.counts["model calls"]++
		if b.dropped[b.task] || b.merged[b.task] && !b.isDown {
			b.broken = append(b.broken, "the model was called for "+b.task+", which has ended")
		}
		if b.task != "" {
			play()
		}
		return boucle.Response{Text: "Done."}, nil
	})
	kill := boucle.HookFunc(func(_ context.Context, stage boucle.Stage, _ *boucle.Iteration) error {
		if stage == b.killedAt {
			b.killedAt = ""
			b.counts["runs: killed"]++
			runtime.Goexit()
		}
		return nil
	})
	a.Config.Hooks = append([]boucle.Hook{kill}, a.Config.Hooks...)

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if it, _ := a.RunOnce(context.Background()); it != nil { // a failure is in the record
			b.counts[strings.TrimSpace(fmt.Sprint("runs: ", it.Outcome, " ", it.Reason))]++
			b.t.Logf("-> %s %s %s: %s", it.Task, it.Outcome, it.Reason, wordsOf(it.Snapshot()))
		}
	}()
	<-ended
	b.task = ""
	b.check()
}

func (b *backlog) statuses() map[string]tasks.Status {
	all, err := b.open().ListTasks(context.Background())
	must(b.t, err)
	byID := map[string]tasks.Status{}
	for _, status := range all {
		byID[status.ID] = status
	}
	return byID
}

// onRemote runs git in the remote, wherever that is.
func (b *backlog) onRemote(args string) string {
	return b.mustRun(b.code, `if [ -d "$REMOTE" ]; then cd "$REMOTE"; else cd "$REMOTE.away"; fi; git `+args)
}

// check is what must hold after every run.
func (b *backlog) check() {
	if len(b.broken) > 0 {
		b.t.Fatal(b.broken)
	}
	statuses := b.statuses()
	for _, id := range b.ids {
		switch status := statuses[id]; {
		case status.State == "":
			b.t.Fatalf("%s is lost", id)
		case status.State == tasks.Dropped && !b.dropped[id], status.State == tasks.Done && b.owesWork(id):
			b.t.Fatalf("%s is %s, since %s", id, status.State, status.Reason)
		}
	}
	for branch := range strings.FieldsSeq(b.onRemote("for-each-ref --format='%(refname:short)' refs/heads/boucle")) {
		id := strings.TrimPrefix(branch, "boucle/keeper-")
		if !slices.Contains(b.ids, id) {
			b.t.Fatalf("%s is a second branch for one task", branch)
		}
		for file := range strings.FieldsSeq(b.onRemote("log --no-merges --format= --name-only main.." + branch)) {
			if file != sharedFile && file != "broken" && !strings.HasPrefix(file, id+"/") {
				b.t.Fatalf("%s holds %s", branch, file)
			}
		}
		if b.onRemote("ls-tree "+branch+" broken") != "" {
			b.t.Fatalf("%s fails its check", branch)
		}
	}
}

// owesWork reports whether main lacks anything that was written for a task before the person merged it.
func (b *backlog) owesWork(id string) bool {
	inMain := b.onRemote("ls-tree -r --name-only main") + b.onRemote("show main:"+sharedFile)
	return slices.ContainsFunc(b.words[id], func(word string) bool { return !strings.Contains(inMain, word) })
}

// finish lets a model and a person without faults work off the backlog.
func (b *backlog) finish() {
	b.setDown(false)
	b.killedAt = ""
	for round := range 6*len(b.ids) + 10 {
		b.answerAll(0)
		b.mergeOne(round)
		b.run(func() {
			b.resolve(0)
			b.callTool(tasks.ToolDone, `{"summary":"Done."}`)
		})
		if !slices.ContainsFunc(slices.Collect(maps.Values(b.statuses())), isUnfinished) {
			b.run(func() { b.broken = append(b.broken, "a call with nothing to do") })
			b.counts["tasks"] += len(b.ids)
			return
		}
	}
	b.t.Fatalf("the backlog is never finished: %+v", b.statuses())
}

func isUnfinished(status tasks.Status) bool { return !status.State.HasEnded() }
