package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// What the person writes, and does not want on a remote.
const (
	privateText = "a customer's address"
	draftText   = "half a thought"
)

// editState adds a line to HOT.md, and does not commit it.
func (w *world) editState() {
	line := fmt.Sprintf("edit-%d-end", len(w.person.edits))
	testenv.Write(w.t, w.agentDir, "memory/HOT.md", testenv.Read(w.t, w.agentDir, "memory/HOT.md")+line+"\n")
	w.person.edits = append(w.person.edits, line)
}

func (w *world) leaveDraft() {
	name := fmt.Sprint("draft-", len(w.person.drafts))
	testenv.Write(w.t, w.siteDir, name, draftText)
	w.person.drafts = append(w.person.drafts, name)
}

// publishOrRemovePrivate pushes a private file. If that has been done, it squashes
// all that has come since into one commit without the file, and pushes by force.
func (w *world) publishOrRemovePrivate() {
	w.pushFromClone(func(clone string) {
		if w.person.beforePrivate == "" {
			w.person.beforePrivate = testenv.Git(w.t, clone, "rev-parse", "HEAD")
			testenv.Write(w.t, clone, "private", privateText)
			return
		}
		testenv.Git(w.t, clone, "reset", "--soft", w.person.beforePrivate)
		testenv.Must(w.t, os.Remove(filepath.Join(clone, "private")))
		w.person.beforePrivate = ""
	})
}

// followAlerts has the person run the commands that the last iteration asks for,
// and bring back the work that was kept under a ref.
func (w *world) followAlerts() {
	if w.unsettled {
		return
	}
	told := w.last.Detail
	for _, problem := range w.last.Problems {
		told += "\n" + problem.Text
	}
	for _, command := range []string{"hold lift", "repo rejoin", "repo scrub"} {
		if !strings.Contains(told, "boucle "+command) {
			continue
		}
		w.counts["the person ran "+command]++
		if out, err := w.personCommand(strings.Fields(command)...).CombinedOutput(); err != nil {
			w.violate(recovers, "%s: %v: %s", command, err, out)
		}
	}

	kept := testenv.Git(w.t, w.agentDir, "for-each-ref", "--format=%(refname)",
		"refs/boucle-kept/work-*", "refs/boucle-kept/dropped-*")
	for ref := range strings.FieldsSeq(kept) {
		w.counts["kept refs brought back"]++
		// A merge would do, if no force push had come in between.
		// An action that has been sent since is not sent again, since the ledger knows it.
		folders := strings.Fields(testenv.Git(w.t, w.agentDir, "ls-tree", "--name-only", ref, "work", "actions"))
		testenv.Git(w.t, w.agentDir, append([]string{"restore", "--source=" + ref, "--overlay"}, folders...)...)
		w.person.setAside += w.patches("main.."+ref, "memory")
		testenv.Git(w.t, w.agentDir, "update-ref", "-d", ref)
	}
}

// patches returns what some of the agent folder's commits have changed under a path.
func (w *world) patches(commits, path string) string {
	return testenv.Git(w.t, w.agentDir, "log", commits, "--full-history", "-p", "--", path)
}

// auditLanding checks that the remotes have only what is meant for them, and that
// nothing of the person's is lost.
func (w *world) auditLanding() {
	mind := w.remoteGit(mindRepo, "log", "--all", "-p", "-m")
	if w.person.beforePrivate == "" && strings.Contains(mind, privateText) {
		w.violate(staysRemoved, "the private file is back")
	}
	if strings.Contains(mind, UnfitText) {
		w.violate(noSecretPushed, "a large file or a conflict is on the remote")
	}
	if strings.Contains(w.remoteGit(siteRepo, "log", "--all", "-p", "-m"), draftText) {
		w.violate(noDraftPushed, "a draft is on the remote")
	}
	for _, draft := range w.person.drafts {
		if !testenv.Exists(w.t, w.siteDir, draft) {
			w.violate(noCommitLost, "the person's %s", draft)
		}
	}
	states := w.patches("--all", "memory/HOT.md") + w.person.setAside
	for _, edit := range w.person.edits {
		if !strings.Contains(states, edit) {
			w.violate(noCommitLost, "the person's %s", edit)
		}
	}
}
