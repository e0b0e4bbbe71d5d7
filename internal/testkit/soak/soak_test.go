package soak

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var (
	iterations = flag.Int("iterations", 20, "how many iterations to soak for")
	seed       = flag.Uint64("seed", 1, "which faults come when")
	mutate     = flag.Bool("mutate", false, "also show that each check fails without its protection")
)

func TestSoak(t *testing.T) {
	w := newWorld(t, testenv.Build(t, "cmd/boucle"))
	w.soak(*iterations, *seed)
	for _, name := range slices.Sorted(maps.Keys(w.counts)) {
		t.Logf("%6d %s", w.counts[name], name)
	}
	for promise, all := range w.violations {
		t.Errorf("%s, %d times:\n%s", promise, len(all), strings.Join(all[:min(len(all), 8)], "\n"))
	}
}

// Each mutation is file, old text, new text, and so on.
var mutations = map[string][]string{
	"overlap": {
		"loop/lock.go", "lock.Try(l.cfg.Dir)", `lock.Try(fmt.Sprint(os.TempDir(), "/", os.Getpid()))`,
		"loop/lock.go", "lock.Wait(ctx, l.aliveFile())", "lock.Try(l.aliveFile())",
		"loop/recover.go", "proc.Sweep(dead.ID)", `proc.Sweep("nothing")`,
	},
	"memory lost":    {"broca/remember.go", `e.ID == "" || d.has(knowledgeDir+"/"+e.ID+".md")`, `e.ID == ""`, "broca/remember.go", "rand.Text()[:6]", "rand.Text()[:0]"},
	"commit lost":    {"loop/gitpush/remote.go", `commit+":refs/heads/"`, `"+"+commit+":refs/heads/"`, "loop/gitpush/plan.go", "if s.RefuseMoved {", "if !s.PullRequest {\nreturn ours, nil\n} else if false {"},
	"action lost":    {"hooks/outbox/send.go", "case sendErr == nil:", "case true:"},
	"sent twice":     {"hooks/outbox/outbox.go", "return send(ctx, a.ID, args)", "return send(ctx, actionid.New(rand.Text()), args)"},
	"secret":         {"internal/secret/secret.go", "if allowed {", "if true {"},
	"unverified tip": {"loop/gitpush/check.go", "if len(s.Verify) == 0 {", "if true {"},
	"leftover":       {"internal/proc/proc.go", "if c.Sweep || stopped != nil {", "if false {"},
	"alert":          {"hooks/alert/failures.go", "&& (alarming || rec.NeedsPerson)", "&& rec.NeedsPerson"},
	"channel":        {"hooks/alert/alert.go", "delivered = true", "return true, errs"},
	"ping":           {"hooks/alert/failures.go", "a.ping(ctx, alarming || rec.NeedsPerson)", "a.ping(ctx, false)"},
	"false alarm":    {"cmd/cli/health.go", "> a.deadline():", "> 0:"},
	"recovery":       {"internal/git/git.go", "if err == nil || tries == 4 ||", "if err == nil || tries == 1 ||"},
}

func TestEachCheckFailsWithoutItsProtection(t *testing.T) {
	for promise, edits := range mutations {
		t.Run(promise, func(t *testing.T) {
			dir := testenv.Dir(t)
			overlay := struct{ Replace map[string]string }{map[string]string{}}
			for edit := range slices.Chunk(edits, 3) {
				path := filepath.Join(testenv.Root(), edit[0])
				source := testenv.Read(t, cmp.Or(overlay.Replace[path], path))
				if !strings.Contains(source, edit[1]) {
					t.Fatalf("%s no longer holds %q: bring this mutation up to date", edit[0], edit[1])
				}
				testenv.Write(t, dir, edit[0], strings.Replace(source, edit[1], edit[2], 1))
				overlay.Replace[path] = filepath.Join(dir, edit[0])
			}
			if !*mutate {
				return
			}
			data, _ := json.Marshal(overlay)
			testenv.Write(t, dir, "overlay.json", string(data))
			testenv.Go(t, testenv.Root(), "build", "-overlay", dir+"/overlay.json", "-o", dir+"/boucle", "./cmd/boucle")
			for try := range uint64(5) {
				w := newWorld(t, dir+"/boucle")
				if w.soak(60, *seed+try); len(w.violations[promise]) > 0 {
					t.Logf("seed %d: %d times, such as %s", *seed+try, len(w.violations[promise]), w.violations[promise][0])
					return
				}
			}
			t.Error("the soak did not notice")
		})
	}
}
