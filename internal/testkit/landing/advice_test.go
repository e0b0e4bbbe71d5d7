package landing

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// An instruction is one kind of advice in an alert, and what a person does on reading it.
type instruction struct {
	// pattern matches within one line of an alert. Its groups are given to follow.
	pattern *regexp.Regexp
	follow  func(w *world, groups []string)
}

// instructions are tried in this order. Commands are run just as they are printed.
var instructions = []instruction{
	{regexp.MustCompile(`(/\S.*) is in the middle of a .* run (git \S+ --abort)`), func(w *world, g []string) {
		w.runAdvice(w.repoIn(g[1]), g[2])
	}},
	{regexp.MustCompile(`^(.+) in (agent|code) (?:was|were) left out of the commit: (.*)`), fixLeftOut},
	{regexp.MustCompile(`in (/.*) holds only a link to the repository in (.*), and none`), fixLinks},
	{regexp.MustCompile(`files in (agent|code) may hold .* not committed: (.+)\. A person has to`), commitMixed},
	{regexp.MustCompile("(?:with|run) `(git -C [^`]+)`"), runGitCommand},
	{regexp.MustCompile("is damaged\\..* run `(rm [^`]+)`"), runCommand},
	{regexp.MustCompile(`was deleted or renamed on the remote.*"(boucle repo rejoin \w+)"`), followRenamedBranch},
	{regexp.MustCompile(`rewritten or rewound.*"(boucle repo rejoin \w+)"`), runCommand},
	{regexp.MustCompile(`Run "(boucle repo scrub \w+)"`), runCommand},
	{regexp.MustCompile(`runs "(boucle hold lift)"`), liftHold},
}

// followAlerts has the person do what the alerts say, and checks that the next run
// is ok. One trouble may hide another, so a run may fail again with a new alert.
func (w *world) followAlerts() {
	const maxTroubles = 12
	w.t.Logf("THE PERSON READS THE ALERTS")
	for _, r := range w.repos() {
		must(w.t, os.RemoveAll(refusingHook(r)))
	}
	var last *boucle.Record
	advice := w.takeAlerts()
	for range maxTroubles {
		w.follow(advice)
		previous := last
		last = w.run([]step{{deed: modelsWork[0]}, {deed: modelsWork[0], inCode: true}})
		if last.Outcome == boucle.OutcomeOK {
			w.counts["ok after the person did what the alerts said"]++
			return
		}
		advice = w.takeAlerts()
		// A person who has done what an alert says and hears no more runs the "boucle log"
		// that it names. Trouble that needs a person has to reach them without that.
		if previous == nil || !last.NeedsPerson {
			advice += "\n" + wordsOf(*last)
		} else if !strings.Contains(advice, last.Detail) {
			w.t.Fatalf("the person did what the alerts said, and the run fails with no new alert: %s", last.Detail)
		}
		if previous != nil && previous.Detail == last.Detail {
			w.t.Fatalf("the person did what the alert said, and the run fails as before: %s", last.Detail)
		}
	}
	w.t.Fatalf("the run still fails after %d alerts", maxTroubles)
}

// takeAlerts returns the text of the unread alerts, without the notices that all is well again.
func (w *world) takeAlerts() string {
	var lines []string
	for _, m := range w.unread {
		for line := range strings.Lines(m.Body) {
			if !strings.HasPrefix(line, "It works again") {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	w.unread = nil
	return strings.Join(lines, "\n")
}

func (w *world) follow(advice string) {
	var seen []string
	for line := range strings.Lines(advice) {
		line = strings.TrimPrefix(strings.Trim(line, " *\n"), "What broke: ")
		if slices.Contains(seen, line) {
			continue
		}
		seen = append(seen, line)
		if _, notTheAgents, found := strings.Cut(line, "If it is a person's, "); found {
			line = notTheAgents // this model always commits under the loop's identity
		}
		for _, in := range instructions {
			if groups := in.pattern.FindStringSubmatch(line); groups != nil {
				in.follow(w, groups)
			}
		}
	}
}

// repoIn returns the repository that a piece of a message is about.
func (w *world) repoIn(text string) *repo {
	if strings.Contains(text, w.code.dir) || strings.HasSuffix(text, "code") {
		return w.code
	}
	return w.agent
}

// runAdvice runs a command from an alert. It may fail, since the alert may be old.
// Whether the advice was good shows in the next run.
func (w *world) runAdvice(r *repo, command string) bool {
	out, err := w.shell(r, command)
	w.t.Logf("   person: %s: %v %.600s", command, err, out)
	w.noteNamed(r, out)
	w.counts["commands run from alerts"]++
	if strings.Contains(out, "resolve the conflicts that git status shows") {
		w.mustRun(r, "git reset -q")
		return w.runAdvice(r, command)
	}
	if strings.Contains(out, "the next push creates") {
		w.excuseUnseenRemovals(r)
	}
	return err == nil
}

// excuseUnseenRemovals is for a person who has asked for all the history that the checkout
// has. If the branch was deleted just after a rewrite, nothing could have told the agent of that.
func (w *world) excuseUnseenRemovals(r *repo) {
	for _, e := range w.edits {
		if e.repo == r && e.removed && !e.removalSeen {
			e.removed = false
			e.landed = true
		}
	}
}

func runCommand(w *world, groups []string) { w.runAdvice(w.repoIn(groups[1]), groups[1]) }

func runGitCommand(w *world, groups []string) {
	command := groups[1]
	r := w.repoIn(command)
	before := w.inGit(r)
	files := inFiles(r.dir)
	isElsewhere := strings.Contains(command, "switch main") && w.mustRun(r, "git branch --show-current") != "main"
	givenUp := wordSet{}
	if _, ref, found := strings.Cut(command, "update-ref -d "); found {
		givenUp = wordsIn(w.history(r, ".git", ref+" ^main"))
	}
	switch {
	case w.runAdvice(r, command):
	case strings.Contains(command, " reset "), isElsewhere:
		// Git refuses while files are in the way, and says to commit or stash them.
		w.try(r, "git reset -q; git stash -qu; "+command+" || git merge --abort || git cherry-pick --abort")
	default:
		w.try(r, "git merge --abort || git cherry-pick --abort || git reset -q")
	}

	// What the person's own command has moved or dropped is their business.
	filesNow := inFiles(r.dir)
	now := w.inGit(r)
	for _, e := range w.editsIn(r, func(e *edit) bool { return true }) {
		isGone := files[e.word] && !filesNow[e.word] || before[e.word] && !now[e.word]
		e.handled = e.handled || isGone || givenUp[e.word]
	}
	w.noteDiscarded(r, func(e *edit) bool { return files[e.word] || before[e.word] })
	w.noteBroughtBack(r, func(e *edit) bool { return !files[e.word] && filesNow[e.word] })
}

// noteBroughtBack excuses what a person's own command has put in the files. In the agent
// folder that is meant for the agent. Removed text is refused only in the commits that
// were removed, and not in a copy that was made of them earlier, as by an amend.
func (w *world) noteBroughtBack(r *repo, isBack func(*edit) bool) {
	back := w.editsIn(r, isBack)
	if len(back) == 0 {
		return
	}
	history := w.mustRun(r, "git rev-list HEAD")
	isInHistory := func(commit string) bool { return strings.Contains(history, commit) }
	for _, e := range back {
		e.unfinished = e.unfinished && r != w.agent
		if e.removed && !slices.ContainsFunc(e.removedWith, isInHistory) {
			e.removed = false
			e.handled = true
		}
	}
}

func fixLeftOut(w *world, groups []string) {
	r := w.repoIn(groups[2])
	for path := range strings.SplitSeq(groups[1], ", ") {
		w.t.Logf("   person fixes %s", path)
		switch reason := groups[3]; {
		case strings.Contains(reason, "remove its .git"):
			w.unnest(r, path)
		case strings.Contains(reason, "Resolve the conflict") && !strings.HasPrefix(path, "unfit"):
			w.try(r, "sed -i.bak -E '/^(<{7}|={7}|>{7})/d' "+path+"; rm "+path+".bak")
		default:
			must(w.t, os.RemoveAll(filepath.Join(r.dir, path)))
			for _, e := range w.editsIn(r, func(e *edit) bool { return e.path == path }) {
				e.discarded = true
			}
		}
	}
}

func fixLinks(w *world, groups []string) {
	for folder := range strings.SplitSeq(groups[2], ", ") {
		w.try(w.repoIn(groups[1]), "git rm -qf --cached "+folder)
		w.unnest(w.repoIn(groups[1]), folder)
	}
}

// unnest makes a plain folder of a nested repository. If that is a clone, the person
// keeps only what the model has added.
func (w *world) unnest(r *repo, folder string) {
	w.try(r, "cd "+folder+"; test -d .git; git rm -qrf --ignore-unmatch .; rm -rf .git")
}

func commitMixed(w *world, groups []string) {
	for path := range strings.SplitSeq(groups[2], ", ") {
		w.personCommits(w.repoIn(groups[1]), path)
	}
}

func followRenamedBranch(w *world, groups []string) {
	r := w.repoIn(groups[1])
	w.writeConfig()
	if !w.try(r, `git rev-parse -q --verify "refs/heads/$BRANCH"`, "GIT_DIR="+r.remote) {
		w.runAdvice(r, groups[1])
		w.excuseUnseenRemovals(r)
	}
}

func liftHold(w *world, groups []string) {
	if w.runAdvice(w.agent, groups[1]) {
		for _, e := range w.edits {
			e.held = false
		}
	}
}
