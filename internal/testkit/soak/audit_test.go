package soak

import (
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// audit compares what the services have at the end with what was acknowledged.
func (w *world) audit() {
	w.auditNotes()
	w.auditPosts()
	w.auditReplies()
	w.auditMessages()
	w.auditWebhooks()
	w.auditTasks()
	w.auditTips()
	w.auditSecrets()
	w.auditLanding()
	w.auditAlarms()
	w.counts["comments"] = len(w.person.questions)
	w.counts["pull requests"] = len(w.github.Pulls)
}

// remoteGit runs git in one of the repositories on GitHub.
func (w *world) remoteGit(repo string, args ...string) string {
	return testenv.Git(w.t, w.github.Dir(repo), args...)
}

// auditNotes looks for everything that the model noted or the person pushed.
func (w *world) auditNotes() {
	tip := testenv.Dir(w.t)
	w.remoteGit(mindRepo, "clone", ".", tip)
	memories := w.readMemories(tip) + w.person.setAside
	siteFiles := w.remoteGit(siteRepo, "ls-tree", "main")
	appFiles := w.remoteGit(appRepo, "ls-tree", "-r", "main")
	posts := strings.Join(w.late.Posts(), "\n")

	notes := testenv.Read(w.t, w.outside, NotesFile)
	if notes == "" {
		w.t.Error("the model noted nothing, so there is nothing to look for")
	}
	for _, name := range w.person.pushed {
		notes += NoteFile + " " + name + "\n"
	}
	for line := range strings.Lines(notes) {
		kind, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		w.counts["acknowledged "+kind]++
		switch kind {
		case NoteOverlap:
			w.violate(noOverlap, "in iteration %s", name)
		case NoteFile:
			w.auditFile(tip, name)
		case NoteSite:
			if !strings.Contains(siteFiles, name) {
				w.violate(noCommitLost, "%s", name)
			}
		case NoteMemory:
			if !strings.Contains(memories, name) {
				w.violate(noMemoryLost, "%s", name)
			}
		case NotePost:
			if !strings.Contains(posts, name) {
				w.violate(noActionLost, "the post %s", name)
			}
		case NoteTask:
			if !strings.Contains(appFiles, name) {
				w.violate(noTaskLost, "its file %s\n%s", name, w.storyOfTaskFile(name))
			}
		case NoteAsked:
			w.auditQuestion(name)
		case NoteHeard: // auditMessages needs them all at once
		default:
			w.t.Errorf("nothing checks the note %q", line)
		}
	}
}

// readMemories returns the text of all the memories in a clone of the agent folder.
func (w *world) readMemories(clone string) string {
	files, err := filepath.Glob(clone + "/memory/knowledge/*.md")
	testenv.Must(w.t, err)
	var memories strings.Builder
	for _, file := range files {
		memories.WriteString(testenv.Read(w.t, file))
	}
	return memories.String()
}

// auditFile checks that a clone has the file, which holds its own name.
func (w *world) auditFile(clone, name string) {
	if !testenv.Exists(w.t, clone, "work", name) {
		w.violate(noCommitLost, "%s", name)
		return
	}
	content := testenv.Read(w.t, clone, "work", name)
	if content != name {
		w.violate(noCommitLost, "%s holds %q", name, content)
	}
}

func (w *world) auditPosts() {
	seen := map[string]bool{}
	for _, post := range w.late.Posts() {
		if seen[post] {
			w.violate(nothingSentTwice, "%s", post)
		}
		seen[post] = true
	}
}

// auditReplies checks that each of the person's questions has one answer.
func (w *world) auditReplies() {
	comments := strings.Join(w.linear.Comments(), "\n")
	for _, id := range w.person.questions {
		answers := strings.Count(comments, id+" agent:")
		switch {
		case answers == 0:
			w.violate(noActionLost, "no answer to %s", id)
		case answers > 1:
			w.violate(nothingSentTwice, "%d answers to %s", answers, id)
		}
	}
}

// auditTips checks every commit that has ever been the remote's main.
func (w *world) auditTips() {
	tips := strings.Fields(w.remoteGit(mindRepo, "reflog", "--format=%H", "main"))
	if len(tips) == 0 {
		w.t.Error("the remote has no reflog, so its tips cannot be checked")
	}
	w.counts["tips"] = len(tips)
	for _, commit := range tips {
		if w.remoteGit(mindRepo, "ls-tree", commit, BrokenFile) != "" {
			w.violate(onlyVerifiedTips, "%s", commit)
		}
	}
}

func (w *world) auditSecrets() {
	secrets := []string{
		Secret,
		"ghs_",       // how each of GitHub's tokens begins
		"lin_oauth_", // and each of Linear's
		standin.LateKey,
		standin.LinearClientSecret,
		standin.TelegramToken,
		testenv.MailPassword,
	}
	history := w.remoteGit(mindRepo, "log", "--all", "-p") + w.remoteGit(appRepo, "log", "--all", "-p")
	for _, secret := range secrets {
		if strings.Contains(history, secret) {
			w.violate(noSecretPushed, "%.8s is on the remote", secret)
		}
	}
}
