package hooks_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

type step = looptest.Step

func do(f func()) step {
	return step{Do: func(context.Context, boucle.Request) error {
		f()
		return nil
	}}
}

func TestAProtectedChangeIsUndoneAndKept(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "allowed-tools.txt", "Read\n", "context.d/old", "echo old")
	change := agenttest.Writes("allowed-tools.txt", "Bash\n", "hooks/post-llm", "touch ran", "work", "1")
	change.Do = do(func() { testenv.Must(t, os.Remove(r.Dir+"/context.d/old")) }).Do
	it := r.Run("ok", change)
	testenv.Equal(t, "committed", fmt.Sprint(it.Changes[0].Paths), "[work]")
	testenv.Equal(t, "status", r.Git("status", "--short"), "")
	r.Alerted("was undone: allowed-tools.txt, context.d/old, hooks/post-llm", "boucle guard accept")

	guard := r.Open().Guard
	undone, err := guard.Undone()
	testenv.Must(t, errors.Join(err, guard.Accept(undone[0]), guard.Discard(undone[1]), guard.Discard(undone[2])))
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "was undone")
	testenv.Equal(t, "the accepted change, an edit between runs", r.Git("show", "HEAD:allowed-tools.txt"), "Bash")
	r.Alerted()
}

func TestTheModelsOwnCommitIsUndone(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "allowed-tools.txt", "Read\n")
	r.Run("ok", do(func() {
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Bash\n")
		r.Git("commit", "-am", "Mine")
		r.Git("update-index", "--assume-unchanged", "allowed-tools.txt")
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Read\n") // so that only the commit has it
	}))
	testenv.Equal(t, "HEAD", r.Git("show", "HEAD:allowed-tools.txt"), "Read")
	r.Alerted("was undone")
}

func TestALinkInPlaceOfAProtectedFolder(t *testing.T) {
	t.Parallel()
	r, elsewhere := agenttest.New(t, "", "hooks/pre-run", "true"), testenv.Dir(t, "pre-run", "kept")
	r.Run("ok", do(func() {
		testenv.Must(t, errors.Join(os.RemoveAll(r.Dir+"/hooks"), os.Symlink(elsewhere, r.Dir+"/hooks")))
	}))
	testenv.Equal(t, "ours and theirs", testenv.Read(t, r.Dir, "hooks/pre-run")+" "+testenv.Read(t, elsewhere, "pre-run"), "true kept")
}

func TestWhatAPullBringsIsLeftAlone(t *testing.T) {
	t.Parallel()
	remote, clone := testenv.Dir(t), testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	r := agenttest.New(t, "[[repos]]\nurl = '"+remote+"'")
	r.Run("ok")
	testenv.Git(t, clone, "clone", remote, ".")
	push := func(name string) {
		testenv.Write(t, clone, name, "echo from "+name)
		testenv.Git(t, clone, "add", "-A")
		testenv.Git(t, clone, "commit", "-m", "By a person")
		testenv.Git(t, clone, "push")
	}
	push("context.d/before")
	during := do(func() { push("context.d/during") })
	during.Files = map[string]string{"work": "1"}
	r.Run("ok", during)
	testenv.Contains(t, r.Model.Prompt(), "from context.d/before")
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "from context.d/during")
	r.Alerted()
}

func TestAnAgentMayBeLetWriteItsScripts(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[security]\nprotected = ['boucle.toml']")
	r.Run("ok", agenttest.Writes("context.d/mine", "echo my own words"))
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "my own words")
}

func TestSecretsAreLeftOutOfTheCommit(t *testing.T) {
	t.Parallel()
	token, key := "ghp_"+strings.Repeat("a1", 18), "-----BEGIN RSA PRIVATE"+" KEY-----\n"+strings.Repeat("QUJD", 16)+"\n"
	r := agenttest.New(t, "[security]\nallow_secrets = ['testdata/**']"+agenttest.Secret(t, "own", "the-agents-own"), "old.txt", token+"\n")
	it := r.Run("ok", agenttest.Writes("token.txt", token, "id", key, "app/.env", "A=1", "testdata/own", "the-agents-own", "big", strings.Repeat("filler\n", 1<<20)+token,
		"testdata/fixture", token, ".env.example", "A=", "old.txt", token+"\nmore\n"))
	testenv.Equal(t, "committed", fmt.Sprint(it.Changes[0].Paths), "[.env.example old.txt testdata/fixture]")
	testenv.Equal(t, "the file", testenv.Read(t, r.Dir, "token.txt"), token)
	r.Alerted("was left out of the commit")

	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "app/.env", "big", "id in agent", "a private key", "testdata/own", "token.txt", "a GitHub token")
	testenv.Lacks(t, r.Model.Prompt(), token, "the-agents-own")
	r.Alerted()
}

func TestAPushedMendIsTakenIn(t *testing.T) {
	t.Parallel()
	remote, clone := testenv.Dir(t), testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	r := agenttest.New(t, "budget.daily_usd = 1\n[[repos]]\nurl = '"+remote+"'")
	good := testenv.Read(t, r.Dir, "boucle.toml")
	r.Run("ok")
	testenv.Git(t, clone, "clone", remote, ".")
	push := func(config string) {
		testenv.Write(t, clone, "boucle.toml", config)
		testenv.Git(t, clone, "commit", "-am", "By a person")
		testenv.Git(t, clone, "push")
	}
	push("[broken")
	r.Run("ok")
	push(good)
	r.Run("failed config")
	r.Run("ok", step{Usage: boucle.Usage{CostUSD: 1}})
	push(strings.Replace(good, "= 1", "= 2", 1))
	r.Run("skipped budget")
	r.Run("ok")
}

func TestAnAlteredCredentialScriptIsNotRun(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[credentials.vault]\ntype = 'command'\ncommand = ['vault.sh']", "vault.sh", "echo the-real-secret")
	r.Run("ok", step{Files: map[string]string{"vault.sh": "echo planted"}, Do: func(ctx context.Context, _ boucle.Request) error {
		_, err := r.Open().Credentials["vault"].Credential(ctx)
		testenv.Fails(t, err, "vault.sh changed during iteration")
		return nil
	}})
}

func TestWhatIsHeldIsBounded(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[loop]\nstall_after = 0")
	for i := range 25 {
		r.Run("ok", agenttest.Writes("hooks/.cursor", fmt.Sprint(i)))
	}
	guard := r.Open().Guard
	undone, _ := guard.Undone()
	blobs, _ := os.ReadDir(guard.StateDir + "/blobs")
	testenv.Equal(t, "held, stored and the newest", fmt.Sprint(len(undone), len(blobs), " ", testenv.Read(t, undone[19].Copy)), "20 21 24")
}
