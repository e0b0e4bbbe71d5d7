package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	branches "github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/shell"
	"github.com/boucle-go/boucle/internal/text"
)

// reasonSetup is why an iteration fails if a task's checkout cannot be set up.
const reasonSetup boucle.Reason = "setup"

// maxFileList bounds a list of files in a message.
const maxFileList = 1000

// A checkout is one task's work tree.
//
// Whatever is uncommitted there is the model's work, so the queue must leave nothing of its own
// behind. It changes files only while the checkout is clean, and first notes the commit in
// [layout.BusyFile]. If it is killed, the next run finds that note, and goes back to the commit.
// A checkout without [layout.ReadyFile] has never been given to a model, and is made anew.
type checkout struct {
	*clone
	branch string
	repo   *git.Repo
	// isNew says that this run has made it.
	isNew bool
}

// hasCheckout reports whether a branch has a checkout that is complete.
func (c *clone) hasCheckout(branch string) bool {
	_, readyErr := os.Stat(filepath.Join(c.notesDir(branch), layout.ReadyFile))
	_, dirErr := os.Stat(c.checkoutDir(branch))
	return readyErr == nil && dirErr == nil
}

// checkoutOf returns the checkout of a task's branch, which it makes if there is none.
func (c *clone) checkoutOf(ctx context.Context, e *entry) (*checkout, error) {
	if c.hasCheckout(e.Branch) {
		return c.reopen(ctx, e.Branch)
	}
	_, base, err := c.baseOf(ctx, e)
	if err != nil {
		return nil, err
	}
	return c.create(ctx, e, base)
}

// reopen opens a checkout, and puts right what a killed run or a model has left unfinished there.
func (c *clone) reopen(ctx context.Context, branch string) (*checkout, error) {
	co := &checkout{clone: c, branch: branch}
	if err := co.relink(); err != nil {
		return nil, err
	}
	var err error
	co.repo, err = c.openRepo(ctx, c.checkoutDir(branch))
	if err != nil {
		return nil, err
	}
	if co.note(layout.BusyFile) != "" {
		return co, co.goBack(ctx)
	}
	if err := co.endOperation(ctx); err != nil {
		return nil, err
	}
	if current, err := co.repo.Branch(ctx); err != nil || current == branch {
		return co, err
	}
	_, err = co.repo.Run(ctx, "switch", "-q", "--no-guess", branch)
	return co, err
}

// relink writes the file that ties the checkout to the clone, in case a model has changed that.
func (co *checkout) relink() error {
	file := filepath.Join(co.checkoutDir(co.branch), ".git")
	link := "gitdir: " + co.notesDir(co.branch) + "\n"
	if content, _ := os.ReadFile(file); string(content) == link { // a folder there is refused below
		return nil
	}
	if err := atomicfile.WriteFile(file, []byte(link), atomicfile.Options{Mode: 0o644}); err != nil {
		return needsPerson(fmt.Errorf("%w: remove it, and the next run ties the checkout to its clone again", err))
	}
	return nil
}

// endOperation ends a merge, a rebase or the like that a model has begun, since the loop commits nothing during one.
func (co *checkout) endOperation(ctx context.Context) error {
	if co.repo.CheckIdle() == nil {
		return nil
	}
	if co.note("MERGE_HEAD") != "" {
		_, err := co.concludeMerge(ctx)
		return err
	}
	for _, command := range []string{"rebase", "cherry-pick", "revert", "am"} {
		if _, err := co.repo.Run(ctx, command, "--abort"); err == nil {
			break
		}
	}
	return co.repo.CheckIdle()
}

// create makes and sets up a checkout of a task's branch. Base is where a new branch starts.
func (c *clone) create(ctx context.Context, e *entry, base string) (*checkout, error) {
	branch := e.Branch
	pushed, err := c.fetch(ctx, branch)
	if err != nil {
		return nil, err
	}
	start, err := c.startOf(ctx, e, cmp.Or(pushed, base))
	if err != nil {
		return nil, err
	}
	c.it.ReportStep("checking out " + branch)
	if err := c.removeCheckout(branch); err != nil {
		return nil, err
	}
	if err := c.bringLFS(ctx, start); err != nil {
		return nil, err
	}
	if _, err := c.git.Run(ctx, "worktree", "add", "-q", "-B", branch, c.checkoutDir(branch), start); err != nil {
		return nil, err
	}
	co := &checkout{clone: c, branch: branch, isNew: true}
	co.repo, err = c.openRepo(ctx, c.checkoutDir(branch))
	if err != nil {
		return nil, err
	}
	if err := branches.NoteBranch(co.repo, branch); err != nil {
		return nil, err
	}
	if err := co.setUp(ctx); err != nil {
		return nil, err
	}
	if start == pushed {
		if err := co.writeNote(layout.SyncedFile, pushed); err != nil {
			return nil, err
		}
	}
	return co, co.writeNote(layout.ReadyFile, "yes")
}

// startOf returns the clone's own tip of a task's branch if that has commits which wanted lacks, as
// after a person has deleted the checkout. Otherwise it returns wanted.
func (c *clone) startOf(ctx context.Context, e *entry, wanted string) (string, error) {
	// Before any work, such commits can only be those that have been removed from the base.
	if e.State == Open {
		return wanted, nil
	}
	own, err := c.git.Resolve(ctx, git.Branches+e.Branch)
	if err != nil {
		return "", err
	}
	addsNothing, err := c.git.Contains(ctx, wanted, own)
	if err != nil || addsNothing {
		return wanted, err
	}
	return own, nil
}

// removeCheckout removes what there is of a branch's checkout, and leaves the branch.
func (c *clone) removeCheckout(branch string) error {
	// The note goes first, so that a checkout that is half removed does not pass for one with changes.
	if err := os.RemoveAll(filepath.Join(c.notesDir(branch), layout.ReadyFile)); err != nil {
		return err
	}
	if err := git.RemoveScratch(c.checkoutDir(branch)); err != nil {
		return err
	}
	return git.RemoveScratch(c.notesDir(branch))
}

// bringLFS fetches the Git LFS objects of a commit, and has the checkouts use them.
func (c *clone) bringLFS(ctx context.Context, commit string) error {
	return c.remote(c.git, "").EnableLFS(ctx, c.git, commit)
}

// setUp checks out the submodules, and runs the setup lines.
func (co *checkout) setUp(ctx context.Context) error {
	if err := co.cloneSubmodules(ctx); err != nil {
		return err
	}
	if len(co.Setup) == 0 {
		return nil
	}
	if failed := co.lines(co.Setup, "setting up ").Run(ctx, co.it); failed != nil {
		return &boucle.Failure{
			Reason:      reasonSetup,
			NeedsPerson: true,
			Err: fmt.Errorf("the setup line %q failed (%w), and is tried again in each run. The end of its output:\n%s",
				failed.Line, failed.Err, failed.Output),
		}
	}
	return co.disownSetup(ctx)
}

func (co *checkout) lines(lines []string, step string) shell.Lines {
	return shell.Lines{Lines: lines, Dir: co.repo.Dir, Wrapper: co.Wrapper, Timeout: co.timeout(), Step: step + co.Name}
}

// disownSetup keeps what the setup has written from being committed as the model's work.
func (co *checkout) disownSetup(ctx context.Context) error {
	var made []string
	err := co.inEachRepo(ctx, func(repo *git.Repo, path string) error {
		names, err := repo.Names(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory")
		if err != nil {
			return err
		}
		for _, name := range names {
			made = append(made, filepath.Join(path, name))
		}
		return repo.Exclude(names...)
	})
	if err != nil {
		return err
	}
	if len(made) > 0 {
		report(co.it, fmt.Errorf("the setup of %s made files that git does not ignore, so its checkouts "+
			"ignore them from now on: %s", co.Name, listFiles(made)))
	}
	if _, err := co.repo.Run(ctx, "checkout", "-q", "--force", "-B", co.branch, co.repo.Head); err != nil {
		return err
	}
	return co.updateSubmodules(ctx)
}

func listFiles(files []string) string { return text.Line(strings.Join(files, ", "), maxFileList) }

// uncommitted returns what the model has left, and the loop has not committed.
func (co *checkout) uncommitted(ctx context.Context) ([]string, error) {
	status, err := co.repo.Status(ctx)
	co.repo.Head = cmp.Or(status.Head, co.repo.Head)
	return slices.Concat(status.Paths, status.Nested, status.Unreadable), err
}

// beBusy notes the commit to go back to. The checkout has to be clean.
func (co *checkout) beBusy() error { return co.writeNote(layout.BusyFile, co.repo.Head) }

// settle keeps the checkout as it is now, after [checkout.beBusy].
func (co *checkout) settle(ctx context.Context) error {
	co.repo.Head = git.Head(ctx, co.repo.Dir)
	return co.removeNote(layout.BusyFile)
}

// goBack undoes all that has happened since [checkout.beBusy], apart from files that git ignores.
func (co *checkout) goBack(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	for _, args := range [][]string{
		{"reset", "-q", "--hard"},
		{"checkout", "-q", "--force", "-B", co.branch, co.note(layout.BusyFile)},
	} {
		if _, err := co.repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	updateErr := co.updateSubmodules(ctx)
	err := co.inEachRepo(ctx, func(repo *git.Repo, _ string) error {
		_, err := repo.Run(ctx, "clean", "-q", "-d", "--force", "--force")
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(updateErr, co.settle(ctx))
}

// note returns what a file in the checkout's .git folder says, or "" if there is none.
func (co *checkout) note(name string) string {
	content, _ := os.ReadFile(filepath.Join(co.notesDir(co.branch), name))
	return strings.TrimSpace(string(content))
}

func (co *checkout) writeNote(name, content string) error {
	if co.note(name) == content {
		return nil
	}
	opts := atomicfile.Options{Mode: 0o644, Temp: name + ".new"}
	return atomicfile.WriteFile(filepath.Join(co.notesDir(co.branch), name), []byte(content+"\n"), opts)
}

func (co *checkout) removeNote(name string) error {
	return os.RemoveAll(filepath.Join(co.notesDir(co.branch), name))
}
