// Selfbuild is an agent that works on a clone of Boucle itself. It composes all
// six interfaces by hand, with no boucle.toml. See its README.
package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/llm"
)

//go:embed agent
var template embed.FS

var (
	home  = flag.String("home", "", "the folder for the agent and its clone (required)")
	from  = flag.String("from", ".", "the repository to clone, the first time")
	tests = flag.String("tests", "./...", "the packages whose tests must pass")
	every = flag.Duration("every", 0, "keep running at this interval (default: run once)")
)

func main() {
	if flag.Parse(); *home == "" {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	if stop(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	root, err := filepath.Abs(*home)
	if err != nil {
		return err
	}
	if err := setUp(root); err != nil {
		return err
	}
	cfg, err := compose(root)
	if err != nil {
		return err
	}
	l, err := loop.New(cfg)
	if err != nil {
		return err
	}
	if *every > 0 {
		return l.Run(ctx, *every)
	}
	_, err = l.RunOnce(ctx)
	return err
}

func compose(root string) (loop.Config, error) {
	dir, clone, state := root+"/agent", root+"/boucle", root+"/state"
	identity, identityErr := os.ReadFile(dir + "/system-prompt.md")
	tools, toolsErr := os.ReadFile(dir + "/allowed-tools.txt")

	// MemoryStore: the model gets its tools, and Recall brings up what is relevant.
	memory, err := broca.Open(dir + "/memory")
	if err := errors.Join(identityErr, toolsErr, err); err != nil {
		return loop.Config{}, err
	}

	// ContextSources: goals and state, and the issues if Linear is on.
	work := []boucle.ContextSource{contextsrc.Goals{}, contextsrc.Memory{}}
	replies := outbox.Outbox{AfterPush: true} // never say "done" of work that did not pass
	if id := os.Getenv("LINEAR_CLIENT_ID"); on(id != "", "Linear", "LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET") {
		api := cmp.Or(os.Getenv("LINEAR_URL"), "https://api.linear.app")
		// CredentialProvider: a token that renews itself.
		token := linearoauth.Provider{ClientID: id, ClientSecret: credentials.Env("LINEAR_CLIENT_SECRET"), TokenURL: api + "/oauth/token", StateDir: state + "/linear"}
		work = append(work, contextsrc.Screen{Source: linear.Source{Credential: token, APIURL: api + "/graphql"}})
		replies.Kinds = outbox.Linear{Credential: token, APIURL: api + "/graphql", Team: os.Getenv("LINEAR_TEAM"), AgentDir: dir}.Kinds()
	}

	// Pusher: only a commit that passes the checks leaves the clone.
	pusher := gitpush.Pusher{
		Name: "boucle", Dir: clone, URL: root + "/checked.git", Branch: "main",
		Verify: []string{`! gofmt -l . | grep .`, "go vet ./...", "go test " + *tests},
	}
	if id, _ := strconv.ParseInt(os.Getenv("GITHUB_APP_ID"), 10, 64); on(id > 0, "Pull requests", "GITHUB_APP_ID, GITHUB_APP_KEY_FILE and GITHUB_URL") {
		pusher.URL, pusher.PullRequest = os.Getenv("GITHUB_URL"), true
		pusher.Credential = githubapp.New(githubapp.Config{
			AppID: id, PrivateKeyFile: os.Getenv("GITHUB_APP_KEY_FILE"), Repository: pusher.URL, Permissions: []string{"contents", "pull_requests"},
		})
	}

	var alarm alert.Alerter
	if on(os.Getenv("NTFY_URL") != "", "Alerts", "NTFY_URL") {
		alarm.Channels = []alert.Channel{alert.Webhook{URL: credentials.Env("NTFY_URL"), Format: "ntfy"}}
	}

	return loop.Config{
		Name: "selfbuild", Dir: dir, StateDir: state, System: string(identity), Memory: memory, MaxCostUSD: 3,
		WorkTrees: []boucle.WorkTree{{Name: "boucle", Dir: clone}},
		// LLMRunner: Claude, with the tools in the list and no others.
		Runner:  llm.Claude(llm.Options{AllowedTools: strings.FieldsFunc(string(tools), func(r rune) bool { return r == '\n' || r == '\r' })}),
		Sources: append(work, contextsrc.Recall{For: work}, contextsrc.Actions{}, replies, contextsrc.System{}),
		Pushers: []boucle.Pusher{pusher},
		// Hooks: the guard comes first, and the alarm last.
		Hooks: []boucle.Hook{
			hooks.Guard{StateDir: state + "/guard", Protected: []string{"allowed-tools.txt", "system-prompt.md", ".ci", ".github"}},
			hooks.Secrets{},
			hooks.Budget{DailyUSD: 20},
			replies,
			hooks.Stall{Ignore: []string{"memory/HOT.md", "memory/journal"}},
			alarm,
		},
	}, nil
}

// on says which parts are off, and what would switch them on.
func on(set bool, part, variables string) bool {
	if !set {
		log.Printf("%s: off. To switch on, set %s.", part, variables)
	}
	return set
}

// setUp makes whichever of the clone, the local remote and the agent folder is missing.
func setUp(root string) error {
	for dir, args := range map[string][]string{
		root + "/boucle":      {"clone", "-q", "--", *from},
		root + "/checked.git": {"init", "-q", "--bare", "-b", "main"},
		root + "/agent":       {"init", "-q", "-b", "main"},
	} {
		if _, err := os.Stat(dir); err == nil {
			continue
		}
		if out, err := exec.Command("git", append(args, dir)...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args[0], err, out)
		}
	}
	if _, err := os.Stat(root + "/agent/system-prompt.md"); errors.Is(err, fs.ErrNotExist) {
		return os.CopyFS(root, template)
	}
	return nil
}
