package gitpush_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var histories = flag.Int("histories", 2, "how many random histories of pull requests to try")

// A history follows what should become of each file. Every commit adds a file of its own.
type history struct {
	*rig
	random *rand.Rand
	made   int
	// wanted holds the files that the agent wrote, and removed those that a person took off the remote.
	wanted, removed []string
	// mayMerge is false while the open pull request may still hold what was removed.
	mayMerge bool
}

func TestRandomHistoriesOfPullRequests(t *testing.T) {
	const steps = 25
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &history{rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0))}
			h.PullRequest = true
			choices := []func(){h.work, h.run, h.run, h.run, h.addTheirs, h.close, h.close, h.remove, h.fetch}
			for range steps {
				choices[h.random.IntN(len(choices))]()
			}
			h.run()
		})
	}
}

func (h *history) oneOf(choices ...string) string { return choices[h.random.IntN(len(choices))] }

func (h *history) newFile() (name, content string) {
	h.made++
	return fmt.Sprint("file", h.made), fmt.Sprintf("The text of file %d\n", h.made)
}

func (h *history) isOpen() bool {
	return len(h.hub.Pulls) > 0 && !h.hub.Pulls[len(h.hub.Pulls)-1].Closed
}

func (h *history) someBranch() string {
	if h.isOpen() {
		return h.oneOf("main", "boucle/keeper")
	}
	return "main"
}

func (h *history) files(branch string) []string {
	return strings.Fields(h.inRemote("ls-tree", "--name-only", branch))
}

func (h *history) work() {
	name, content := h.newFile()
	h.t.Log("the agent writes", name)
	h.commit(name, content)
	h.wanted = append(h.wanted, name)
}

func (h *history) addTheirs() {
	name, content := h.newFile()
	branch := h.someBranch()
	h.t.Log("a person adds", name, "to", branch)
	h.personPushes(branch, name, content)
}

func (h *history) fetch() {
	h.t.Log("the agent pulls:", h.pull())
}

func (h *history) close() {
	if !h.isOpen() || !h.mayMerge {
		return
	}
	how := h.oneOf("merge", "squash", "squash", "rebase", "reject") + h.oneOf("", " and delete")
	number := len(h.hub.Pulls)
	hidesResult := h.random.IntN(2) == 0
	h.t.Log("a person closes", number, "with", how, "and the result is hidden:", hidesResult)
	h.hub.Do(func() { h.hub.Pulls[number-1].HidesResult = hidesResult })
	h.hub.Close(number, how)
}

func (h *history) remove() {
	branch := h.someBranch()
	before := h.files(branch)
	if len(before) == 1 {
		return
	}
	h.personRewinds(branch)
	left := slices.Concat(h.files(branch), h.files("main"))
	gone := slices.DeleteFunc(before, func(file string) bool { return slices.Contains(left, file) })
	h.t.Log("a person rewinds", branch, "which removes", gone)
	h.removed = append(h.removed, gone...)
	h.mayMerge = false
}

// run works and pushes, does as it is told if that fails, and checks the remote.
func (h *history) run() {
	h.work()
	_, err := h.Push(h.t.Context(), h.it)
	h.t.Log("the agent pushes:", err)
	if err != nil {
		testenv.Fails(h.t, err, "Rejoin")
		h.rejoin()
		h.pushSends()
	}
	h.mayMerge = true

	offered := h.files("boucle/keeper")
	for _, file := range h.wanted {
		if !slices.Contains(offered, file) && !slices.Contains(h.removed, file) {
			h.t.Fatalf("%s is lost", file)
		}
	}
	merged := h.files("main")
	for file := range strings.FieldsSeq(h.inRemote("log", "--format=", "--name-only", "main..boucle/keeper")) {
		if slices.Contains(h.removed, file) || slices.Contains(merged, file) {
			h.t.Fatalf("%s is offered again", file)
		}
	}
	testenv.Equal(h.t, "HEAD", h.git("rev-parse", "HEAD"), h.inRemote("rev-parse", "boucle/keeper"))
}
