package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/gitrepair"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// The folders in that of a repository.
const (
	cloneFolder     = "clone"
	checkoutsFolder = "tasks"
	scratchFolder   = "tmp"
)

// originRefs is where the clone notes the remote's branches.
const originRefs = "refs/remotes/origin/"

// A clone is the agent's own copy of a [Repo], as one run sees it. It has no files checked out:
// each task's checkout is a linked work tree of it. The agent's lock is what guards it.
type clone struct {
	Repo
	it *boucle.Iteration
	// dir holds the clone, the checkouts and scratch folders.
	dir string
	git *git.Repo

	// heads has the tips of the remote's branches, and is nil until a survey has succeeded.
	heads map[string]string
	// remoteDefault is the branch that the remote's HEAD names.
	remoteDefault string
	// surveyErr is why the last survey failed, so that a run waits for a dead remote only once.
	surveyErr error
	// tracked has the tips that the clone has fetched, by the branch's name.
	tracked map[string]string
}

// cloneOf returns the clone of a repository, which it makes if there is none.
func (t *turn) cloneOf(ctx context.Context, repo Repo) (*clone, error) {
	if c := t.clones[repo.Name]; c != nil {
		return c, nil
	}
	if repo.Name == "" || repo.URL == "" {
		return nil, needsPerson(errors.New("tasks: a Repo needs a Name and a URL"))
	}
	if err := t.makeDataDir(t.it); err != nil {
		return nil, err
	}
	dir, err := t.repoDir(t.it, repo)
	if err != nil {
		return nil, err
	}
	c := &clone{Repo: repo, it: t.it, dir: dir}
	if err := c.open(ctx); err != nil {
		return nil, fmt.Errorf("the agent's clone in %s cannot be used: %w", c.cloneDir(), err)
	}
	t.clones[repo.Name] = c
	return c, nil
}

func (c *clone) cloneDir() string { return filepath.Join(c.dir, cloneFolder) }
func (c *clone) gitDir() string   { return filepath.Join(c.cloneDir(), ".git") }
func (c *clone) tempDir() string  { return filepath.Join(c.dir, scratchFolder) }

// checkoutDir returns the folder of a branch's checkout, and notesDir that of git's own files for it.
func (c *clone) checkoutDir(branch string) string {
	return filepath.Join(c.dir, checkoutsFolder, path.Base(branch))
}

func (c *clone) notesDir(branch string) string {
	return filepath.Join(c.gitDir(), "worktrees", path.Base(branch))
}

func (c *clone) open(ctx context.Context) error {
	ready := filepath.Join(c.gitDir(), layout.ReadyFile)
	if url, _ := os.ReadFile(ready); string(url) != c.URL { // a clone without the file is unfinished
		if err := c.configure(ctx); err != nil {
			return err
		}
		if err := atomicfile.WriteFile(ready, []byte(c.URL), atomicfile.Options{Mode: 0o644}); err != nil {
			return err
		}
	}
	var err error
	c.git, err = c.openRepo(ctx, c.cloneDir())
	if err != nil {
		return err
	}
	out, err := c.git.Run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", originRefs)
	c.tracked = map[string]string{}
	for line := range strings.Lines(out) {
		ref, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		c.tracked[strings.TrimPrefix(ref, originRefs)] = tip
	}
	return err
}

// configure makes an empty clone, or gives one a new URL.
func (c *clone) configure(ctx context.Context) error {
	if err := os.MkdirAll(c.cloneDir(), 0o700); err != nil {
		return err
	}
	// Top lets git's lock files be cleared, should a killed run have left any.
	repo := &git.Repo{Dir: c.cloneDir(), Top: c.cloneDir()}
	for _, args := range [][]string{
		{"init", "-q", "--template=", "--initial-branch=boucle-none"},
		{"config", "--", "remote.origin.url", c.URL},
		{"config", "remote.origin.fetch", "+refs/heads/*:" + originRefs + "*"},
		// A model that runs git push by habit then gets nowhere.
		{"config", "remote.origin.pushurl", "/the-loop-pushes-your-work"},
	} {
		if _, err := repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// openRepo repairs and opens the clone or a checkout, for commits under the agent's identity.
func (c *clone) openRepo(ctx context.Context, dir string) (*git.Repo, error) {
	repairs, err := gitrepair.Repair(ctx, dir)
	for _, repair := range repairs {
		c.it.AddProblem(boucle.Problem{Source: "repair", Key: repair, NeedsPerson: true, Text: repair})
	}
	if err != nil {
		return nil, needsPerson(err)
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	repo.Env = git.Identity(cmp.Or(c.CommitName, git.DefaultName), cmp.Or(c.CommitEmail, git.DefaultEmail))
	return repo, nil
}

// remote returns the remote as it is reached from local, which is the clone or a checkout. Branch
// is the one that errors are to speak of.
func (c *clone) remote(local *git.Repo, branch string) gitremote.Remote {
	repo := *local
	// A fetch with a token runs in a scratch repository, which knows only this commit to start from.
	repo.Head = cmp.Or(repo.Head, c.tracked[c.baseName()])
	return gitremote.Remote{
		Repo:       &repo,
		URL:        c.URL,
		Credential: c.Credential,
		APIURL:     c.APIURL,
		TempDir:    c.tempDir(),
		Advice: gitremote.Advice{
			Wording: c.it.Wording,
			Scrub: c.it.Wording.Command("repo scrub "+text.ShellWord(c.Name),
				"the Scrub method of the queue's pusher"),
			Branch:     c.baseName(),
			WorkBranch: branch,
		},
	}
}

// baseName returns the branch from which a new task is cut, or "" if only a survey can tell.
func (c *clone) baseName() string { return cmp.Or(c.Branch, c.remoteDefault) }

// survey asks the remote for its branches, unless it has in this run.
func (c *clone) survey(ctx context.Context) error {
	if c.heads != nil || c.surveyErr != nil {
		return c.surveyErr
	}
	return c.surveyAgain(ctx)
}

func (c *clone) surveyAgain(ctx context.Context) error {
	c.heads = nil
	out, err := c.remote(c.git, "").Run(ctx, "ls-remote", "--symref", "--", c.URL, "HEAD", git.Branches+"*")
	c.surveyErr = err
	if err != nil {
		return err
	}
	c.heads = map[string]string{}
	for line := range strings.Lines(out) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		target, isSymbolic := strings.CutPrefix(value, "ref: "+git.Branches)
		if branch, isBranch := strings.CutPrefix(ref, git.Branches); isBranch && !isSymbolic {
			c.heads[branch] = value
		}
		if isSymbolic && ref == "HEAD" {
			c.remoteDefault = target
		}
	}
	return nil
}

// fetch brings a branch as the survey found it, and returns its tip. That is "" if there is no such branch.
func (c *clone) fetch(ctx context.Context, branch string) (string, error) {
	if err := c.survey(ctx); err != nil {
		return "", err
	}
	tip := c.heads[branch]
	if tip == "" || tip == c.tracked[branch] {
		return tip, nil
	}
	c.it.ReportStep("fetching " + c.Name)
	if err := c.remote(c.git, "").Fetch(ctx, git.Branches+branch); err != nil {
		return "", err
	}
	return tip, c.track(ctx, branch, tip)
}

func (c *clone) track(ctx context.Context, branch, tip string) error {
	if _, err := c.git.Run(ctx, "update-ref", originRefs+branch, tip); err != nil {
		return err
	}
	c.tracked[branch] = tip
	c.heads[branch] = tip
	return nil
}

// fetchBase is [clone.fetch] for a branch that has to be there.
func (c *clone) fetchBase(ctx context.Context, branch string) (string, error) {
	tip, err := c.fetch(ctx, branch)
	if err == nil && tip == "" {
		return "", c.errNoBase(branch)
	}
	return tip, err
}

func (c *clone) errNoBase(branch string) error {
	return needsPerson(fmt.Errorf("%s has no branch %s for tasks to start from: push one there, or set its %s",
		c.Name, cmp.Or(branch, "marked as its default"), c.it.Wording.Setting(setting.TasksBranch)))
}

// baseOf returns the name and the tip of the branch that a task is to be merged into. If that has
// gone, as after a rename, it is the one that new tasks get.
func (c *clone) baseOf(ctx context.Context, e *entry) (name, tip string, err error) {
	if err := c.survey(ctx); err != nil {
		return "", "", err
	}
	name = e.Work.Base
	if c.heads[name] == "" {
		name = c.baseName()
	}
	tip, err = c.fetchBase(ctx, name)
	return name, tip, err
}
