package agent_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// awsKey has the form of an AWS key, and is none.
var awsKey = "AKIA" + strings.Repeat("A", 16)

// A publisher is an agent whose first commit is on the main branch of a remote.
type publisher struct {
	*agenttest.Rig
	t      *testing.T
	remote string
}

// newPublisher puts config after the keys of the agent's one repository.
func newPublisher(t *testing.T, config string, files ...string) publisher {
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare", "-b", "main")
	r := agenttest.New(t, fmt.Sprintf("[[repos]]\nname = 'site'\nurl = %q\n%s", remote, config), files...)
	r.Git("remote", "add", "origin", remote)
	r.Git("push", "origin", "main")
	return publisher{Rig: r, t: t, remote: remote}
}

// commits returns a step in which the model commits files itself.
func (p publisher) commits(files ...string) looptest.Step {
	return looptest.Step{Do: func(context.Context, boucle.Request) error {
		testenv.Write(p.t, p.Dir, files...)
		p.Git("add", "-A")
		p.Git("commit", "-m", "By the model")
		return nil
	}}
}

func (p publisher) pushed(branch string) string {
	return testenv.Git(p.t, p.remote, "ls-tree", "--name-only", branch)
}

func (p publisher) scrub() {
	p.t.Helper()
	_, err := p.Open().Scrub(p.t.Context())
	testenv.Must(p.t, err)
}

func TestASecretThatIsOnTheRemoteWedgesNothing(t *testing.T) {
	t.Parallel()
	setup := "# Setup\nkey = " + awsKey + "\n"
	inUTF16 := "\xff\xfe" + strings.Join(strings.Split(setup, ""), "\x00") + "\x00"
	p := newPublisher(t, "branch = 'agent'", "README.md", setup+"# Usage\nrun it\nagain\n")
	for _, step := range []looptest.Step{
		agenttest.Writes("README.md", "# Usage\nrun it\nagain\n"+setup),
		agenttest.Writes("README.md", "# Usage\n"),
		agenttest.Writes("back.md", setup, "windows.txt", inUTF16),
	} {
		it := p.Run("ok", step)
		testenv.Equal(t, "problems", fmt.Sprint(it.Problems), "[]")
	}
	testenv.Contains(t, p.pushed("agent"), "back.md", "windows.txt")
	p.Alerted()
}

func TestARenameIsNotPushedAsADeletion(t *testing.T) {
	t.Parallel()
	const guide = "Water the beds.\nFeed the hens.\n"
	p := newPublisher(t, "", "old.md", guide, "unrelated.md", "Shut the gate.\n")
	p.Run("ok", looptest.Step{Do: func(context.Context, boucle.Request) error {
		testenv.Write(t, p.Dir, "new.md", guide+awsKey)
		testenv.Must(t, os.Remove(p.Dir+"/unrelated.md"))
		return os.Remove(p.Dir + "/old.md")
	}})
	p.Alerted("new.md", "left out", "old.md under a new name")
	p.Run("ok")
	testenv.Contains(t, p.pushed("main"), "old.md")
	testenv.Lacks(t, p.pushed("main"), "new.md", "unrelated.md")

	p.Run("ok", agenttest.Writes("new.md", guide))
	testenv.Contains(t, p.pushed("main"), "new.md")
	testenv.Lacks(t, p.pushed("main"), "old.md")
}

func TestTheModelsOwnCommitAlertsAtOnceAndScrubFreesThePush(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"an AWS key":                  awsKey,
		"over the limit of 1 MiB":     strings.Repeat("z", 1<<20+1),
		"conflict markers in bad.txt": strings.Repeat("<", 7) + " a\n1\n=======\n2\n" + strings.Repeat(">", 7) + " b\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPublisher(t, "[git]\nmax_file_mb = 1")
			p.Run("failed push", p.commits("bad.txt", content, "good.txt", "1"))
			p.Alerted(name, "repo scrub site")

			p.scrub()
			p.Run("ok")
			testenv.Contains(t, p.pushed("main"), "good.txt")
			testenv.Lacks(t, testenv.Git(t, p.remote, "log", "--all", "--name-only"), "bad.txt")
			testenv.Equal(t, "the file is as it was", testenv.Read(t, p.Dir, "bad.txt") == content, true)
		})
	}
}

func TestAScrubbedCredentialStaysOutOfRunsThatAreNotToldOfIt(t *testing.T) {
	t.Parallel()
	const password = "made-up-pw-0123456789"
	provider := boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential(password, time.Time{}), nil
	})
	p := newPublisher(t, "")
	p.Run("failed push", looptest.Step{Do: func(ctx context.Context, req boucle.Request) error {
		_, err := provider.Credential(ctx)
		testenv.Must(t, err)
		return p.commits("debug.txt", password, "good.txt", "1").Do(ctx, req)
	}})
	p.Run("failed push")
	testenv.Lacks(t, testenv.Read(t, p.Open().Config.StateDir, layout.LeakedKey+".json"), password)

	p.scrub()
	p.Run("ok", agenttest.Writes("copy.txt", password))
	testenv.Contains(t, p.pushed("main"), "good.txt")
	testenv.Lacks(t, p.pushed("main"), "debug.txt", "copy.txt")
}

func TestScrubServesAPusherOfOnesOwn(t *testing.T) {
	t.Parallel()
	p := newPublisher(t, "")
	p.Adjust = func(a *agent.Agent) {
		push := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
			p.Git("push", "origin", "main")
			return boucle.PushResult{Sent: true}, nil
		}
		a.Config.Pushers = []boucle.Pusher{boucle.PusherFunc(push)}
	}
	p.Run("failed push", p.commits("bad.txt", awsKey, "good.txt", "1"))
	p.Alerted("an AWS key in bad.txt", "repo scrub")

	p.scrub()
	p.Run("ok")
	testenv.Contains(t, p.pushed("main"), "good.txt")
	testenv.Lacks(t, p.pushed("main"), "bad.txt")
}

func TestAVariableThatIsNoSecretIsNamedAndCanBeExempted(t *testing.T) {
	const value = "created_at_desc"
	t.Setenv("SORT_KEY", value)
	p := newPublisher(t, "")
	it := p.Run("ok", agenttest.Writes("left.sql", "order "+value))
	testenv.Contains(t, fmt.Sprint(it.Problems), "left.sql", "SORT_KEY", "[security] not_secrets")
	testenv.Lacks(t, fmt.Sprint(it.Problems), value, "[redacted]")

	it = p.Run("failed push", p.commits("own.sql", "sort "+value))
	testenv.Contains(t, it.Detail, "own.sql", "SORT_KEY", "[security] not_secrets")

	config := testenv.Read(t, p.Dir, "boucle.toml")
	testenv.Write(t, p.Dir, "boucle.toml", config+"\n[security]\nnot_secrets = ['SORT_KEY']\n")
	p.Run("ok", agenttest.Writes("new.sql", "by "+value))
	testenv.Contains(t, p.pushed("main"), "left.sql", "new.sql", "own.sql")
}

func TestAConfiguredCredentialCannotBeExempted(t *testing.T) {
	const value = "made-up-pw-9876543210"
	t.Setenv("SHOP_TOKEN", value)
	r := agenttest.New(t, "[security]\nnot_secrets = ['SHOP_TOKEN']\n"+
		"[credentials.shop]\ntype = 'env'\nname = 'SHOP_TOKEN'")
	testenv.Contains(t, fmt.Sprint(r.Open().Warnings), "not_secrets lists SHOP_TOKEN", "stays a secret")
	r.Run("ok", agenttest.Writes("debug.txt", value))
	testenv.Lacks(t, r.Git("ls-files"), "debug.txt")
}
