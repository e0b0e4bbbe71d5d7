package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// maxGuideBytes bounds each of a repository's files of instructions.
const maxGuideBytes = 32 << 10

// guideFiles are where a repository tells a model how to work in it.
var guideFiles = []string{"AGENTS.md", "CLAUDE.md"}

// lostWork is the feedback for a task whose checkout had to be made again.
const lostWork = "Your checkout had to be made anew. Any work that had not been pushed may be missing: " +
	"see what is there before you go on."

// A place is where the model works on a task.
type place struct {
	repo         Repo
	tree         boucle.WorkTree
	branch, base string
	// guide holds the repository's instructions, as its base has them.
	guide string
}

func treeOf(repo Repo, id, dir string) boucle.WorkTree {
	return boucle.WorkTree{Name: treeName(repo, id), Dir: dir, Own: true}
}

func treeName(repo Repo, id string) string { return repo.Name + "/" + flatID(id) }

// prepare gets a task's checkout ready for the model, and sets t.place.
func (t *turn) prepare(ctx context.Context, e *entry, repo Repo) error {
	c, err := t.cloneOf(ctx, repo)
	if err != nil {
		return err
	}
	if e.Branch == "" {
		if err := t.giveBranch(ctx, c, e); err != nil {
			return err
		}
	}
	if !t.isLive(e.ID) {
		return errors.New("a person has just ended it")
	}
	e = t.ledger.Tasks[e.ID]
	co, err := c.checkoutOf(ctx, e)
	if err != nil {
		return err
	}
	if err := t.refresh(ctx, co, e); err != nil {
		return err
	}
	base := cmp.Or(e.Work.Base, c.baseName())
	t.place = &place{
		repo:   repo,
		tree:   treeOf(repo, e.ID, co.repo.Dir),
		branch: e.Branch,
		base:   base,
		guide:  readGuide(ctx, c.git, base),
	}
	return nil
}

// refresh brings a checkout up to date, as far as it can. A task that has begun goes on while the remote is down.
func (t *turn) refresh(ctx context.Context, co *checkout, e *entry) error {
	if err := co.removeNote(layout.KeptFile); err != nil {
		return err
	}
	if co.isNew && e.Work.isAhead() {
		if err := t.sendBack(e.ID, lostWork); err != nil {
			return err
		}
	}
	uncommitted, err := co.uncommitted(ctx)
	if err != nil || len(uncommitted) > 0 {
		return err
	}
	if err := co.survey(ctx); err != nil {
		report(t.it, fmt.Errorf("%s was not brought up to date: %w", co.Name, err))
		return nil
	}
	_, _, err = t.sync(ctx, co, e)
	return err
}

// isAhead reports whether the checkout may have work that the remote lacks.
func (w work) isAhead() bool {
	return w.ToLand || len(w.Checks) > 0 && w.Checks[len(w.Checks)-1].Failure != ""
}

// giveBranch names the branch of a task that is about to begin.
func (t *turn) giveBranch(ctx context.Context, c *clone, e *entry) error {
	base, _, err := c.baseOf(ctx, e)
	if err != nil {
		return err
	}
	branch, url, err := t.branchStillOffered(ctx, c, e, base)
	if err == nil && branch == "" {
		branch, err = t.freeBranch(c, e)
	}
	if err != nil {
		return err
	}
	return t.change(e.ID, func(_ *ledger, e *entry) {
		e.Repo = c.Name
		e.Branch = branch
		e.URL = url
		if url != "" {
			e.Feedback = append(e.Feedback, "You have begun this task before. Your checkout has that work, "+
				"and its pull request is still open: see what is there before you go on.")
		}
		e.Work.Base = base
	})
}

// branchStillOffered returns the branch and the open pull request that an issue's task had when it was
// dropped, if it had those. A second pull request would close the same issue.
func (t *turn) branchStillOffered(
	ctx context.Context, c *clone, e *entry, base string,
) (branch, url string, err error) {
	if e.Closing == "" || len(e.Work.Former) > 0 {
		return "", "", nil
	}
	ended, err := t.ended()
	if err != nil {
		return "", "", err
	}
	for _, earlier := range slices.Backward(ended) {
		if earlier.ID != e.ID || earlier.Repo != c.Name || earlier.URL == "" {
			continue
		}
		pull, err := c.pullRequestOf(ctx, &entry{record: earlier}, base)
		if err != nil || pull == nil || !github.IsOpen(pull) {
			return "", "", err
		}
		return earlier.Branch, pull.GetHTMLURL(), nil
	}
	return "", "", nil
}

// freeBranch returns the usual name, with a number after it if another task has had that. A branch
// that no other task accounts for is this task's own, from before the state was lost.
func (t *turn) freeBranch(c *clone, e *entry) (string, error) {
	ended, err := t.ended()
	if err != nil {
		return "", err
	}
	taken := slices.Clone(e.Work.Former)
	for _, status := range ended {
		taken = append(taken, status.Branch)
	}
	for _, other := range t.ledger.Tasks {
		taken = append(taken, other.Branch)
	}
	// Two names that differ only in case would be one folder on some disks.
	isTaken := func(branch string) bool {
		return slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, branch) })
	}
	isInUse := func(branch string) bool { return c.heads[branch] != "" || c.hasCheckout(branch) }

	usual := usualBranch(t.it.Agent, e.ID)
	branch := usual
	isOfEarlierTask := isInUse(usual) && t.hasDoneFile(e.ID)
	isFree := !isTaken(usual) && !isOfEarlierTask
	for n := 2; !isFree; n++ {
		branch = fmt.Sprintf("%s-%d", usual, n)
		isFree = !isTaken(branch) && !isInUse(branch)
	}
	return branch, nil
}

// previewPlace says where a run would work, from what is on the disk.
func (t *turn) previewPlace(ctx context.Context, e *entry, repo Repo) *place {
	dir, _ := t.repoDir(t.it, repo) // a run reports why there is none
	c := &clone{Repo: repo, dir: dir}
	p := &place{
		repo:   repo,
		branch: cmp.Or(e.Branch, usualBranch(t.it.Agent, e.ID)),
		base:   cmp.Or(e.Work.Base, repo.Branch, "the default branch"),
	}
	p.tree = treeOf(repo, e.ID, c.checkoutDir(p.branch))
	if _, err := os.Stat(c.gitDir()); err == nil {
		p.guide = readGuide(ctx, &git.Repo{Dir: c.cloneDir()}, p.base)
	}
	return p
}

// readGuide returns the repository's instructions as the base has them. The task's own version
// is the model's work, which nobody has reviewed.
func readGuide(ctx context.Context, repo *git.Repo, base string) string {
	var contents, sections []string
	for _, name := range guideFiles {
		// A file that is missing, or cannot be read, is no reason to hold up the task.
		object := originRefs + base + ":" + name
		out, _ := repo.Feed(ctx, object+"\n", "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
		blob, isFile := strings.CutPrefix(out, "blob\n")
		content := strings.TrimSpace(textfile.Decode([]byte(blob)))
		if !isFile || content == "" || slices.Contains(contents, content) {
			continue
		}
		contents = append(contents, content)
		if len(content) > maxGuideBytes {
			content = text.Head(content, maxGuideBytes) + "\n[the rest is cut: read the file]"
		}
		sections = append(sections, "From "+name+":\n\n"+content)
	}
	return strings.Join(sections, "\n\n")
}

// guideSection may be called on a nil place.
func (p *place) guideSection() boucle.Section {
	if p == nil {
		return boucle.Section{}
	}
	return boucle.Section{
		Title:    "How to work in " + p.repo.Name,
		Text:     p.guide,
		Trusted:  true,
		Priority: boucle.PriorityHigh,
	}
}

// describe returns the lines of the prompt that say where the model is.
func (p *place) describe(agentDir string) []string {
	lines := []string{
		fmt.Sprintf("- You start in %s, a checkout of %s for this task alone. It is on the branch %s, which is to be "+
			"merged into %s. Stay on that branch. The loop commits and pushes for you.",
			p.tree.Dir, p.repo.Name, p.branch, p.base),
		"- Your own files are in " + agentDir + ", and this prompt's paths such as memory/ and " + tasksDir +
			"/ start there. Put none of those in the checkout.",
	}
	if len(p.repo.Verify) > 0 {
		lines = append(lines, "- Nothing is pushed unless these checks pass there, so run them first if you can:")
	}
	for _, line := range p.repo.Verify {
		lines = append(lines, "      "+strings.ReplaceAll(line, "\n", "\n      "))
	}
	return lines
}
