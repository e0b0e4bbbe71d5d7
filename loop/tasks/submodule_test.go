package tasks_test

import (
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// asAgent makes a commit count as the model's.
const asAgent = "user.email=boucle@agent"

// addSubmodule has the person add a repository to main, as lib.
func (r *rig) addSubmodule(dir string) {
	r.t.Helper()
	r.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", dir, "lib")
	r.commitTo("main")
}

func TestSubmodulesAreCheckedOutAndFollowTheBase(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", `verify = ["cat lib/version >> LOG"]`, "tasks/a.md", "A")
	r.addSubmodule(testenv.Repo(t, "version", "one"))
	r.work("a", finishes("list.txt", withLine("2", "two")))

	testenv.Write(t, r.person, "lib/version", "two")
	r.git("-C", "lib", "commit", "-q", "-a", "-m", "Two")
	r.git("-C", "lib", "push", "-q", "origin", "HEAD:refs/heads/next")
	r.commitTo("main", "list.txt", withLine("2", "deux"))
	r.work("a", finishes("list.txt", withLine("2", "two, deux")))
	testenv.Equal(t, "the versions that were checked", testenv.Read(t, r.log), "onetwo")

	checkout := r.show("a").Checkout
	r.merge("a", "merge")
	r.idle()
	testenv.Absent(t, checkout)
}

func TestWhatSetupAndVerifyLeaveInASubmoduleIsNoWork(t *testing.T) {
	t.Parallel()
	const lines = `setup = ["touch lib/built.o; echo x > lib/version"]
		verify = ["test -e lib/built.o && touch lib/tested"]`
	r := newRig(t, "", lines, "tasks/a.md", "A")
	r.addSubmodule(testenv.Repo(t, "version", "one"))
	r.work("a", agenttest.Writes("a.txt", "Half"))
	r.work("a", finishes("a.txt", "All"))
	r.expect("a:review")
}

func TestABranchIsNotPushedWithASubmoduleCommitThatNobodyElseHas(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.addSubmodule(testenv.Repo(t, "version", "one"))
	r.work("a", with(finishes("lib/version", "two"), func(dir string) {
		testenv.Git(t, dir+"/lib", "commit", "-q", "-a", "-m", "Two")
		testenv.Git(t, dir, "-c", asAgent, "commit", "-q", "-a", "-m", "Two")
	}))
	testenv.Equal(t, "branches", r.branches(), "")
	testenv.Contains(t, r.show("a").Feedback[0], "remotes lack", "lib")

	r.work("a", with(finishes(), func(dir string) {
		testenv.Git(t, dir+"/lib", "push", "-q", "origin", "HEAD:refs/heads/next")
	}))
	r.expect("a:review")
}

func TestNoCommandOfAModelsGetsTheTokenForSubmodules(t *testing.T) {
	t.Parallel()
	r, hub := newGitHubRig(t, "tasks/a.md", "A", "tasks/b.md", "B")
	r.addSubmodule(hub.Dir("app"))
	r.git("config", "-f", ".gitmodules", "submodule.lib.url", "../"+filepath.Base(r.Open().Tasks.Repos[0].URL))
	r.commitTo("main")
	r.work("a", with(finishes("a.txt", "A"), func(dir string) {
		command := `!printf %s "$BOUCLE_PUSH_TOKEN" >> ` + r.log + "; git checkout -q"
		testenv.Git(t, dir, "config", "submodule.lib.update", command)
	}))
	r.work("b", with(finishes("b.txt", "B"), func(dir string) {
		testenv.Equal(t, "the submodule's file", testenv.Read(t, dir, "lib/list.txt"), tenLines)
	}))
	testenv.Equal(t, "what the command has seen", testenv.Read(t, r.log), "")
}
