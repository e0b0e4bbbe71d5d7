package landing

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop/agent"
)

// maxFileBytes is the agent's limit on a file, which is small so that the test is quick.
const maxFileBytes = 1 << 16

// A repo is a checkout of the agent's, and its remote.
type repo struct {
	name, dir, remote string
	// remoteBranch is the name that the remote's branch has now.
	remoteBranch string
	// sideBranches are the person's, from before this run.
	sideBranches []string
}

// A world is one history: an agent, its repositories, and all the edits made in them.
type world struct {
	t       *rapid.T
	root    string
	program string
	// counts has how often each thing happened, in all histories.
	counts map[string]int

	agent, code *repo
	// namesBranch says whether boucle.toml names the remotes' branches.
	namesBranch bool
	edits       []*edit
	serial      int
	// unread are the alerts that the person has not acted on.
	unread []alert.Message
	// alerted is the text of the alerts since the last check. Only they speak for a killed run.
	alerted string
	// call is set while the model is being called.
	call *call
	// announced has the edits that each queued action speaks of.
	announced [][]*edit
	// broken lists what was found wrong during a run, where the test cannot stop.
	broken []string
}

// A call is one turn of the model.
type call struct {
	request boucle.Request
	edits   []*edit
	// The model's steps set these.
	announces, needsReview, isKilled bool
}

func newWorld(t *rapid.T, program string, counts map[string]int) *world {
	root, err := os.MkdirTemp("", "landing")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)

	w := &world{t: t, root: root, program: program, counts: counts}
	w.namesBranch = rapid.Bool().Draw(t, "boucle.toml names the branch")
	w.agent = &repo{name: "agent", dir: root + "/agent", remote: root + "/agent.git", remoteBranch: "main"}
	w.code = &repo{name: "code", dir: root + "/the code", remote: root + "/code.git", remoteBranch: "main"}

	w.write(w.agent, "goals/work.md", "Work on the code.\n")
	w.write(w.agent, "memory/HOT.md", strings.Repeat("Something worth remembering.\n", 300))
	w.writeConfig()
	for _, r := range w.repos() {
		w.write(r, sharedFile, "The first line.\n")
		w.write(r, ".gitignore", "*.local\n")
		w.mustRun(r, `git init -q --bare "$REMOTE"; git init -q; git add -A; git commit -qm Start
			git remote add origin "$REMOTE"; git push -qu origin main`)
	}
	w.run(nil)
	return w
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) repos() []*repo { return []*repo{w.agent, w.code} }

func (w *world) writeConfig() {
	config := fmt.Sprintf("[loop]\nstall_after = 0\n[git]\nmax_file_mb = %g\n[alerts]\nafter_failures = 1\n",
		float64(maxFileBytes)/(1<<20))
	for _, r := range w.repos() {
		config += fmt.Sprintf("[[repos]]\nname = %q\n", r.name)
		if r == w.code {
			config += "path = '../the code'\nedit = true\n"
		}
		if w.namesBranch || r.remoteBranch != "main" {
			config += fmt.Sprintf("branch = %q\n", r.remoteBranch)
		}
	}
	w.write(w.agent, "boucle.toml", config)
}

// next returns a name that has not been used.
func (w *world) next(prefix string) string {
	w.serial++
	return fmt.Sprintf("%s%d_", prefix, w.serial)
}

func (w *world) write(r *repo, path, content string) {
	file := filepath.Join(r.dir, path)
	must(w.t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(w.t, os.WriteFile(file, []byte(content), 0o644))
}

// read returns "" for a file that is not there.
func (w *world) read(r *repo, path string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, path))
	return string(content)
}

// shell runs a script in r until a command fails.
func (w *world) shell(r *repo, script string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "GIT_EDITOR=true", "REMOTE="+r.remote, "BRANCH="+r.remoteBranch,
		"BOUCLE_ROOT="+w.agent.dir, "PATH="+filepath.Dir(w.program)+":"+os.Getenv("PATH"))
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (w *world) mustRun(r *repo, script string) string {
	out, err := w.shell(r, script)
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// try runs a step's script, which git may refuse, and reports whether it ran through.
func (w *world) try(r *repo, script string, env ...string) bool {
	out, err := w.shell(r, script, env...)
	w.t.Logf("      $ %s: %v %.300s", script, err, out)
	return err == nil
}

func (w *world) take(s step) {
	r := w.agent
	if s.inCode {
		r = w.code
	}
	w.t.Logf("   %s, in %s", s.name, r.name)
	if s.isRandom {
		w.counts["steps"]++
		w.counts["step: "+s.name]++
	}
	s.do(w, r, s.n)
}

// run runs an iteration in which the steps are taken, and checks what has to hold
// afterwards. It returns nil for a run that was killed.
func (w *world) run(steps []step) *boucle.Record {
	w.t.Logf("RUN")
	for _, r := range w.repos() {
		r.sideBranches = strings.Fields(w.mustRun(r,
			`git for-each-ref --format='%(refname:short)' 'refs/heads/side*' 2>/dev/null || true`))
	}
	l, err := w.openAgent(steps).Loop()
	must(w.t, err)

	// A killed run is a goroutine that ends. Only its locks are given up, as the kernel would.
	var it *boucle.Iteration
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		it, err = l.RunOnce(context.Background())
	}()
	<-ended
	killed := w.call != nil && w.call.isKilled
	w.call = nil
	if killed {
		w.counts["runs: killed"]++
		time.Sleep(300 * time.Millisecond) // the loop dates a death only to within 200 ms
		return nil
	}
	if it == nil {
		w.t.Fatalf("no iteration: %v", err)
	}

	rec := it.Snapshot()
	w.counts["runs"]++
	w.counts[strings.TrimSpace(fmt.Sprint("runs: ", rec.Outcome, " ", rec.Reason))]++
	w.t.Logf("-> %s %s: %s", rec.Outcome, rec.Reason, wordsOf(rec))
	w.check(rec)
	return &rec
}

// openAgent loads the agent anew, as a new process would, with a model that takes the steps.
func (w *world) openAgent(steps []step) *agent.Agent {
	a, err := agent.Open(w.agent.dir, nil)
	must(w.t, err)
	a.Config.Logger = slog.New(slog.DiscardHandler)
	a.Config.Runner = boucle.RunnerFunc(func(ctx context.Context, req boucle.Request) (boucle.Response, error) {
		return boucle.Response{Text: "Done."}, w.playModel(ctx, req, steps)
	})
	a.Alerts.Channels = append(a.Alerts.Channels, alert.ChannelFunc(func(_ context.Context, m alert.Message) error {
		w.unread = append(w.unread, m)
		w.alerted += m.Body
		return nil
	}))
	a.Outbox.Kinds = append(a.Outbox.Kinds, outbox.NewKind("announce", "Say that work is done.",
		`{"type":"object","properties":{"n":{"type":"integer"}}}`, nil, w.announce))
	a.Config.Hooks = append(a.Config.Hooks, boucle.On(boucle.StagePostLLM, w.askForReview))
	return a
}

func (w *world) playModel(ctx context.Context, req boucle.Request, steps []step) error {
	w.call = &call{request: req}
	for _, s := range steps {
		w.take(s)
	}
	if w.call.announces {
		if err := w.queueAnnouncement(ctx); err != nil {
			return err
		}
	}
	if w.call.isKilled {
		runtime.Goexit()
	}
	return nil
}

type announcement struct {
	N int `json:"n"`
}

func (w *world) queueAnnouncement(ctx context.Context) error {
	args := fmt.Appendf(nil, `{"n":%d,"after_push":true}`, len(w.announced))
	w.announced = append(w.announced, w.call.edits)
	for _, tool := range w.call.request.Tools {
		if tool.Name == "announce" {
			_, err := tool.Call(ctx, args)
			return err
		}
	}
	return errors.New("the model has no tool to announce its work")
}

func (w *world) announce(_ context.Context, _ string, a announcement) (string, error) {
	w.counts["announcements sent"]++
	w.checkAnnounced(w.announced[a.N])
	return "Sent.", nil
}

// askForReview is a user's hook that holds work back for a person.
func (w *world) askForReview(context.Context, *boucle.Iteration) error {
	if !w.call.needsReview {
		return nil
	}
	for _, e := range w.call.edits {
		e.held = true
	}
	return &boucle.Failure{NeedsPerson: true, Err: errors.New("a person has to review this")}
}
