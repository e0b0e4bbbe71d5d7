package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/agent/internal/project"
)

// InitForRepo is [Init] for an agent that works through tasks in a repository, each on a branch of
// its own. Repo is a git URL, or a folder, which it only reads. The agent gets setup and verify lines
// and tool rules that suit the repository's files, a first task, and no goal.
func InitForRepo(ctx context.Context, dir, name, repo string) (created []string, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(filepath.Join(dir, config.FileName)); err == nil {
		return nil, fmt.Errorf(`%s is an agent folder already: add a [[repos]] table with strategy = "per-task" `+
			"to its %s, or choose a new folder", dir, config.FileName)
	}
	found, err := inspectRepo(ctx, strings.TrimSpace(repo), dir)
	if err != nil {
		return nil, err
	}
	fillIn := found.replacements()
	files, err := readTemplate("template", dir, name, nil)
	if err != nil {
		return nil, err
	}
	own, err := readTemplate("repotemplate", dir, name, fillIn)
	if err != nil {
		return nil, err
	}
	delete(files, firstGoal)
	maps.Copy(files, own)
	if _, _, err := config.Parse(files[config.FileName]); err != nil {
		return nil, fmt.Errorf("nothing was made, since its %s would be refused: %w", config.FileName, err)
	}
	return writeMissing(ctx, dir, files)
}

// A foundRepo is what [InitForRepo] has learned of a repository.
type foundRepo struct {
	url, branch string
	project.Proposal
}

func inspectRepo(ctx context.Context, url, agentDir string) (foundRepo, error) {
	if kind := secret.Find(url, nil); kind != "" || config.HoldsPassword(url) {
		return foundRepo{}, fmt.Errorf("the address holds a secret: leave that out, and set a credential in %s",
			config.FileName)
	}
	if isLocalPath(url) {
		return inspectFolder(ctx, url, agentDir)
	}
	temp, err := os.MkdirTemp("", "boucle-init-")
	if err != nil {
		return foundRepo{}, err
	}
	defer func() { _ = git.RemoveScratch(temp) }() // the system clears its temporary folder
	repo := &git.Repo{Dir: temp}
	if _, err := repo.Run(ctx, "clone", "-q", "--bare", "--depth=1", "--", url, "."); err != nil {
		return foundRepo{}, fmt.Errorf("nothing was made, since the repository cannot be read: check the address. "+
			"For a private one, give its SSH address or the folder of your own clone, "+
			`or let git log in, as with "gh auth setup-git" (%w)`, err)
	}
	branch, err := repo.Line(ctx, "symbolic-ref", "--short", "HEAD")
	if err != nil {
		return foundRepo{}, err
	}
	return readRepo(ctx, repo, url, branch)
}

func inspectFolder(ctx context.Context, path, agentDir string) (foundRepo, error) {
	path, err := filepath.Abs(paths.Expand(path))
	if err != nil {
		return foundRepo{}, err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return foundRepo{}, fmt.Errorf("there is no folder %s: give that of a repository, or its whole URL", path)
	}
	repo := &git.Repo{Dir: path}
	if _, err := repo.Run(ctx, "rev-parse", "--git-dir"); err != nil {
		return foundRepo{}, fmt.Errorf("%s is no git repository: run git init there, and commit its files (%w)",
			path, err)
	}
	top, _ := repo.Line(ctx, "rev-parse", "--show-toplevel") // a bare repository has none
	repo.Dir = cmp.Or(top, path)
	if isWithin(agentDir, repo.Dir) {
		beside := text.ShellWord(repo.Dir + "-agent")
		return foundRepo{}, fmt.Errorf("the agent's folder has to be outside the repository: "+
			"name one with --root, such as %s", beside)
	}
	return readRepo(ctx, repo, repo.Dir, mainBranchOf(ctx, repo))
}

// isWithin reports whether path, which need not exist yet, is dir or is below it.
func isWithin(path, dir string) bool {
	for ; !paths.Same(path, dir); path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return false
		}
	}
	return true
}

// mainBranchOf looks past the branch that a person happens to have checked out.
func mainBranchOf(ctx context.Context, repo *git.Repo) string {
	// Either may be missing, and git then prints nothing.
	cloned, _ := repo.Line(ctx, "symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD")
	current, _ := repo.Line(ctx, "symbolic-ref", "-q", "--short", "HEAD")
	for _, branch := range []string{strings.TrimPrefix(cloned, "origin/"), "main", "master"} {
		if tip, _ := repo.Resolve(ctx, git.Branches+branch); tip != "" {
			return branch
		}
	}
	return current
}

func readRepo(ctx context.Context, repo *git.Repo, url, branch string) (foundRepo, error) {
	names, err := repo.Names(ctx, "ls-tree", "-z", "--name-only", git.Branches+branch)
	if err != nil {
		return foundRepo{}, fmt.Errorf("%s has no branch with a commit for tasks to start from: make one first", url)
	}
	read := func(name string) string {
		content, _ := repo.Run(ctx, "cat-file", "blob", git.Branches+branch+":"+name) // it may be a folder
		return textfile.Decode([]byte(content))
	}
	return foundRepo{url: url, branch: branch, Proposal: project.Propose(project.Files{Names: names, Read: read})}, nil
}

// replacements returns what the template's placeholders stand for, in pairs.
func (f foundRepo) replacements() []string {
	name := strings.TrimSuffix(filepath.Base(strings.ReplaceAll(f.url, ":", "/")), ".git")
	if name == "" || name == boucle.AgentTree {
		name = "app"
	}
	var rules strings.Builder
	for _, command := range f.Commands {
		fmt.Fprintf(&rules, "Bash(%s *)\n", command)
	}
	return []string{
		"{{repo name}}", quote(name),
		"{{url}}", quote(f.url),
		"{{branch}}", quote(f.branch),
		"{{checks}}", f.checkLines(),
		"{{rules}}", rules.String(),
	}
}

func (f foundRepo) checkLines() string {
	list := func(lines []string) string {
		var quoted []string
		for _, line := range lines {
			quoted = append(quoted, quote(line))
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	var lines []string
	if len(f.Setup) > 0 {
		lines = append(lines, "setup = "+list(f.Setup)+" # once in each new checkout")
	}
	lines = append(lines,
		"# Nothing is pushed unless these pass. The repository's git hooks do not run, so add their checks.")
	if len(f.Verify) == 0 {
		lines = append(lines, `# verify = ["make test"]`)
	} else {
		lines = append(lines, "verify = "+list(f.Verify))
	}
	if len(f.Spare) > 0 {
		lines = append(lines, "# If the Makefile does not cover them, add: "+list(f.Spare))
	}
	return strings.Join(lines, "\n") + "\n"
}

// EnclosingProject returns the folder of a project whose files an agent in dir would commit, and
// whether there is one: a repository that dir is in, or dir itself. Ask before [Init].
func EnclosingProject(ctx context.Context, dir string) (string, bool) {
	if _, err := os.Lstat(filepath.Join(dir, config.FileName)); err == nil {
		return "", false
	}
	entries, _ := os.ReadDir(dir) // the folder may be new
	hasFiles := slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), ".")
	})
	if repo, err := git.Open(ctx, nearestExisting(dir)); err == nil && (repo.Head != "" || hasFiles) {
		return repo.Top, true
	}
	return dir, hasFiles
}

// nearestExisting returns path, or else the first folder above it that is there.
func nearestExisting(path string) string {
	if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	return nearestExisting(filepath.Dir(path))
}
