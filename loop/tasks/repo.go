package tasks

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// DefaultTimeout bounds all of [Repo.Setup], and all of [Repo.Verify].
const DefaultTimeout = 15 * time.Minute

// A Repo is a repository in which each task gets a checkout, and the branch boucle/AGENT-TASK.
// The queue clones it for itself, only ever adds to those branches, and never pushes to
// any other. Name and URL are required.
type Repo struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is what a task calls it. The work tree of a task is named NAME/ID.
	Name string
	// URL is the remote, which may be an absolute path.
	URL string
	// Branch is the base, from which the tasks' branches are cut. The default is the remote's own.
	Branch string
	// Credential gives the token for an https URL. Without one, git uses SSH or the user's own
	// credential helper. With one, a finished task gets a pull request if the remote is a GitHub.
	Credential boucle.CredentialProvider
	// APIURL is for GitHub Enterprise. The default follows from URL.
	APIURL string

	// Setup holds shell lines that are run once in each new checkout, with no secrets in their environment.
	Setup []string
	// Verify holds shell lines that must succeed before a commit is pushed. They are run in the task's
	// checkout, when that holds nothing uncommitted but what git ignores, and once for the same files.
	Verify []string
	// Timeout defaults to [DefaultTimeout].
	Timeout time.Duration
	// Wrapper is a sandbox command to run those lines in. In its words, "{dir}" stands for the
	// checkout, and "{git}" for the clone's .git folder.
	Wrapper []string

	// AllowSecrets holds patterns for files that may hold what looks like a secret.
	AllowSecrets []string
	// MaxFileBytes is the size of the largest file that a commit may hold. The default is 100 MiB.
	MaxFileBytes int64
	// CommitName and CommitEmail are the author of merges. The default is Boucle <boucle@agent>.
	CommitName, CommitEmail string
}

func (r Repo) timeout() time.Duration { return cmp.Or(r.Timeout, DefaultTimeout) }

func localState(it *boucle.Iteration) *boucle.State {
	return boucle.NewState(filepath.Join(it.State.Dir(), layout.LocalDir))
}

// savedDir is the folder that an agent's clones were first put in.
type savedDir struct {
	Dir string `json:"dir"`
}

// dataDir returns the folder of the agent's clones, which may not exist yet.
func (q *Queue) dataDir(it *boucle.Iteration) (string, error) {
	if q.Dir != "" {
		return filepath.Abs(q.Dir)
	}
	var saved savedDir
	if err := localState(it).Load(layout.TasksDirKey, &saved); err != nil || saved.Dir != "" {
		return saved.Dir, err
	}
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(home, ".local", "share")
	}
	name := fmt.Sprintf("%s-%.6x", slug(it.Agent, "agent"), sha256.Sum256([]byte(it.State.Dir())))
	return filepath.Join(data, "boucle", name), nil
}

// repoDir returns the folder of one repository's clone and checkouts. It is free of links once it exists.
func (q *Queue) repoDir(it *boucle.Iteration, repo Repo) (string, error) {
	dir, err := q.dataDir(it)
	if err != nil {
		return "", err
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	name := slug(repo.Name, "repo")
	if name != repo.Name {
		name += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(repo.Name)))
	}
	return filepath.Join(dir, name), nil
}

// makeDataDir makes the folder of the clones, and notes where it is.
func (q *Queue) makeDataDir(it *boucle.Iteration) error {
	dir, err := q.dataDir(it)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil || q.Dir != "" {
		return err
	}
	return localState(it).Save(layout.TasksDirKey, savedDir{Dir: dir})
}

// CloneDir returns the folder of the clone that has the commits of a task's work tree, also once the task
// has ended. Tree is a name from a [boucle.Change]. It returns "" if none of q.Repos has such work trees.
func (q *Queue) CloneDir(it *boucle.Iteration, tree string) string {
	repo := q.repoNamed(path.Dir(tree))
	if repo == nil {
		return ""
	}
	dir, err := q.repoDir(it, *repo)
	if err != nil {
		return ""
	}
	return filepath.Join(dir, cloneFolder)
}
