package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// playGit makes a script the only git on the PATH. It gives the version, and answers
// anything else as an old git answers an option that it does not know.
func playGit(t *testing.T, version string) {
	t.Helper()
	script := "#!/bin/sh\ncase \"$*\" in *version) echo '" + version + "';;\n" +
		"*) printf '%s\\n' --path-format=absolute /top .git .git '' abc;; esac\n"
	dir := testenv.Dir(t)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755))
	t.Setenv("PATH", dir)
}

func TestRequireVersion(t *testing.T) {
	for _, version := range []string{"2.32.0", "2.39.3 (Apple Git-146)", "2.45.1.windows.1", "2.100.0-rc1", "3.0"} {
		playGit(t, "git version "+version)
		testenv.Must(t, git.RequireVersion(t.Context()))
	}
	for _, version := range []string{"2.31.8", "2.30.1 (Apple Git-130)", "2.4.0", "1.99.0"} {
		playGit(t, "git version "+version)
		testenv.Fails(t, git.RequireVersion(t.Context()), "too old", "install git 2.32 or later")
	}
	playGit(t, "something else")
	testenv.Fails(t, git.RequireVersion(t.Context()), "something else", "install git 2.32 or later")
	t.Setenv("PATH", "")
	testenv.Fails(t, git.RequireVersion(t.Context()), "git was not found")
}

func TestOpenBlamesAnOldGit(t *testing.T) {
	playGit(t, "git version 2.25.1")
	_, err := git.Open(t.Context(), testenv.Dir(t))
	testenv.Fails(t, err, "2.25.1, which is too old")
}

func TestGitIsToldToSyncAndItsErrorsStayClean(t *testing.T) {
	repo := &git.Repo{Dir: testenv.Repo(t)}
	synced, err := repo.Line(t.Context(), "config", "core.fsync")
	testenv.Must(t, err)
	testenv.Contains(t, synced, "loose-object", "reference", "index")
	_, err = repo.Run(t.Context(), "log", "no-such-branch")
	testenv.Fails(t, err, "no-such-branch")
	testenv.Lacks(t, err.Error(), "fsync")
}
