package loop_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestOneUnfitFileIsLeftOutAndNamed(t *testing.T) {
	if testenv.RanWithoutRoot(t) {
		return
	}
	const markers = `printf '<<<<<<< ours\nb\n=======\nc\n>>>>>>> theirs\n' >bad`
	cases := map[string]struct{ script, said string }{
		"large":               {"head -c 2000 /dev/zero >bad", "is over the limit"},
		"large and staged":    {"head -c 2000 /dev/zero >bad; git add bad", "is over the limit"},
		"markers":             {markers + "; git add bad", "has conflict markers"},
		"a pipe":              {"rm tracked; mkfifo tracked", "is a pipe"},
		"git init":            {"git init -q bad; echo code >bad/main.c", "is a git repository of its own"},
		"git clone":           {"git clone -q . bad", "is a git repository of its own"},
		"unreadable":          {"echo data >bad; chmod 0 bad", "cannot be read"},
		"an unreadable place": {"mkdir bad; chmod 0 bad", "cannot be read"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Dir = testenv.Repo(t, "tracked", "1")
			r.MaxFileBytes = 1000
			r.model.Then(step{Files: files{"good": "1"}, Do: shell(t, r.Dir, c.script)})
			for range 2 {
				testenv.Contains(t, problems(r.run("ok")), "needs a person", "left out of the commit", c.said)
				testenv.Equal(t, "committed", r.git("ls-tree", "--name-only", "HEAD"), "good\ntracked")
			}
		})
	}
}

func TestAFloodOfFilesIsCommittedWithAWarning(t *testing.T) {
	flood := files{"main.js": "1"}
	for i := range 1001 {
		flood[fmt.Sprintf("web/node_modules/p%d/f%d", i%3, i)] = "1"
	}
	r := newRig(t, step{Files: flood})
	testenv.Contains(t, problems(r.run("ok")), "1002 files", "under web/node_modules/.", ".gitignore")

	r.model.Then(step{Do: shell(t, r.Dir, "rm -r web")})
	testenv.Equal(t, "problems when they are removed", problems(r.run("ok")), "")
}

func TestAFolderThatGitIgnoresIsNamed(t *testing.T) {
	for _, rule := range []string{"agent/", "/agent", "*.md", "*"} {
		t.Run(rule, func(t *testing.T) {
			r := newRig(t, step{Files: files{"notes.md": "1"}})
			testenv.Write(t, r.Dir, ".gitignore", rule, "agent/goal.md", "1")
			r.Dir += "/agent"
			testenv.Contains(t, problems(r.run("ok")), "needs a person", "ignores "+r.Dir)
			testenv.Contains(t, r.loop().CheckLanding(t.Context())[0].Message, "ignores "+r.Dir)
		})
	}
}

func TestAnIgnoredWorkTreeIsNamed(t *testing.T) {
	r := newRig(t)
	top := testenv.Repo(t, ".gitignore", "site/")
	testenv.Write(t, top, "site/index.html", "1")
	r.WorkTrees = []boucle.WorkTree{{Dir: top + "/site"}}
	testenv.Contains(t, problems(r.run("ok")), "needs a person", "ignores "+top+"/site")
}

func TestAnAgentFolderThatBecomesARepositoryFails(t *testing.T) {
	r := newRig(t)
	testenv.Write(t, r.Dir, "agent/goal.md", "1")
	r.Dir += "/agent"
	r.model.Then(step{Files: files{"work": "1"}, Do: shell(t, r.Dir, "git init -q")})
	testenv.Contains(t, r.run("failed commit").Detail, "became a repository of its own")
}

func TestALinkToANestedRepositoryIsNamed(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: shell(t, r.Dir, "git clone -q . app; git add -A; git commit -qm App")})
	testenv.Contains(t, problems(r.run("ok")), "holds only a link to the repository in app")
	testenv.Contains(t, r.unlanded("ok"), "uncommitted work in app")

	r.git("rm", "--cached", "app")
	testenv.Must(t, os.RemoveAll(r.Dir+"/app/.git"))
	testenv.Write(t, r.Dir, "app/main.c", "code")
	testenv.Equal(t, "problems once that is fixed", problems(r.run("ok")), "")
	testenv.Equal(t, "files", r.git("ls-tree", "-r", "--name-only", "HEAD"), "app/main.c")
	testenv.Equal(t, "unlanded", r.unlanded("ok"), "")
}
