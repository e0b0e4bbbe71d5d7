package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Locate finds the repository that dir is in without running git, and so also
// one that git no longer recognises because its HEAD is damaged. It sets the
// result's Top, GitDir and CommonDir, and Dir is the top. For a folder outside
// any repository, the error wraps [ErrNoRepo].
func Locate(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	top, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	for {
		repo, err := repoAt(top)
		if repo != nil || err != nil {
			return repo, err
		}
		parent := filepath.Dir(top)
		if parent == top || isCeiling(parent) || !onOneDevice(top, parent) {
			return nil, fmt.Errorf("%s: %w", dir, ErrNoRepo)
		}
		top = parent
	}
}

// repoAt returns the repository whose work tree starts at top, or nil.
func repoAt(top string) (*Repo, error) {
	dotGit := filepath.Join(top, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return nil, nil // git too goes on to the folder above
	}
	if info.Mode().IsRegular() {
		return linkedRepoAt(top)
	}
	for _, folder := range []string{"objects", "refs"} {
		if _, err := os.Stat(filepath.Join(dotGit, folder)); err != nil {
			return nil, nil // a stray folder of that name is no repository
		}
	}
	return &Repo{Dir: top, Top: top, GitDir: dotGit, CommonDir: dotGit}, nil
}

// linkedRepoAt returns the repository of a linked work tree or a submodule,
// whose .git is a file that names the real folder.
func linkedRepoAt(top string) (*Repo, error) {
	link := filepath.Join(top, ".git")
	gitDir, err := readLink(link, "gitdir: ")
	if err != nil {
		return nil, fmt.Errorf("%w: run git worktree repair in the repository that %s belongs to", err, top)
	}
	commonDir, err := readLink(filepath.Join(gitDir, "commondir"), "")
	if errors.Is(err, fs.ErrNotExist) {
		return &Repo{Dir: top, Top: top, GitDir: gitDir, CommonDir: gitDir}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w: make ../.. its only line", err)
	}
	return &Repo{Dir: top, Top: top, GitDir: gitDir, CommonDir: commonDir}, nil
}

// readLink returns the folder that file names after prefix. The folder has to
// look like one of git's, which tells it from a path that was cut short.
func readLink(file, prefix string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	target, hasPrefix := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(target, name))
		return err == nil
	}
	isGitDir := target != filepath.Dir(file) && (exists("commondir") || exists("objects"))
	if !hasPrefix || !isGitDir {
		return "", fmt.Errorf("%s is damaged, or names a repository that has gone", file)
	}
	return target, nil
}

// isCeiling reports whether the user keeps git from looking for a repository in dir.
func isCeiling(dir string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")), func(ceiling string) bool {
		resolved, err := filepath.EvalSymlinks(ceiling)
		return err == nil && resolved == dir
	})
}

// onOneDevice reports whether two folders are on one file system, which git's search never leaves.
func onOneDevice(a, b string) bool {
	var statA, statB syscall.Stat_t
	return syscall.Stat(a, &statA) == nil && syscall.Stat(b, &statB) == nil && statA.Dev == statB.Dev
}
