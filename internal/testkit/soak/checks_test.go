package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// observe checks what must hold after each iteration.
func (w *world) observe(runs []*exec.Cmd, mayFail bool) {
	ended, killed := 0, false
	for _, run := range runs {
		var rec boucle.Record
		stderr := fmt.Sprint(run.Stderr)
		switch {
		case !run.ProcessState.Exited():
			killed, w.failures = true, 0 // it may have ended well just before
			w.counts["killed"]++
			continue
		case json.Unmarshal(run.Stdout.(*bytes.Buffer).Bytes(), &rec) == nil:
			w.counts[string(rec.Outcome)]++
			if ended++; rec.Answer != "" {
				w.counts["answered by "+rec.Model]++
			}
		case strings.Contains(stderr, "already running"):
			w.counts["busy"]++
			continue
		default:
			w.violate("recovery", "no record: %s", stderr)
		}
		// While a usage limit lasts, the model cannot mend a check that it broke.
		if rec.Outcome == boucle.OutcomeFailed && !mayFail && (rec.Answer != "" || rec.Reason != boucle.ReasonVerify) {
			w.violate("recovery", "failed with no fault to blame: %s", rec.Detail)
		}
		if w.failures++; rec.Outcome != boucle.OutcomeFailed {
			w.failures = 0
		}
	}
	w.checkAlarms(ended, killed)
	if !killed {
		if names := w.killAll(); len(names) > 0 {
			w.violate("leftover", "%q", names)
		}
	}
}

// audit holds what the services have against what was acknowledged.
func (w *world) audit() {
	mind := func(args ...string) string { return testenv.Git(w.t, w.hub.Dir("mind"), args...) }
	tip := testenv.Dir(w.t)
	mind("clone", ".", tip)
	var memories strings.Builder
	entries, _ := filepath.Glob(tip + "/memory/knowledge/*.md")
	for _, file := range entries {
		memories.WriteString(testenv.Read(w.t, file))
	}
	site, posts := testenv.Git(w.t, w.hub.Dir("site"), "ls-tree", "main"), strings.Join(w.late.Posts(), "\n")
	notes := testenv.Read(w.t, w.outside, "notes")
	for _, name := range w.pushed {
		notes += "file " + name + "\n"
	}
	for line := range strings.Lines(notes) {
		kind, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch w.counts["acknowledged "+kind]++; {
		case kind == "overlap":
			w.violate("overlap", "in iteration %s", name)
		case kind == "file" && testenv.Read(w.t, tip, "work", name) != name, kind == "site" && !strings.Contains(site, name):
			w.violate("commit lost", "%s", name)
		case kind == "memory" && !strings.Contains(memories.String(), name):
			w.violate("memory lost", "%s", name)
		case kind == "post" && !strings.Contains(posts, name):
			w.violate("action lost", "the post %s", name)
		}
	}
	for _, post := range w.late.Posts() {
		if strings.Count(posts, post) > 1 {
			w.violate("sent twice", "%s", post)
		}
	}
	replies := strings.Join(w.linear.Comments(), "\n")
	for _, id := range w.questions {
		if n := strings.Count(replies, id+" agent:"); n != 1 {
			w.violate(map[bool]string{true: "action lost", false: "sent twice"}[n == 0], "%d answers to %s", n, id)
		}
	}
	w.counts["comments"], w.counts["pull requests"] = len(w.questions), len(w.hub.Pulls)

	for commit := range strings.FieldsSeq(mind("reflog", "--format=%H", "main")) {
		if w.counts["tips"]++; mind("ls-tree", commit, "broken") != "" {
			w.violate("unverified tip", "%s", commit)
		}
	}
	history := mind("log", "--all", "-p")
	for _, secret := range []string{Secret, "ghs_", "lin_oauth_", standin.LateKey, standin.LinearClientSecret, testenv.MailPassword} {
		if strings.Contains(history, secret) {
			w.violate("secret", "%.8s is on the remote", secret)
		}
	}
	if w.alarmed {
		w.violate("alert", "no notice of the recovery")
	}
}
