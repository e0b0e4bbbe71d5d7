package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// The defaults of a [Config].
const (
	DefaultMaxTokens     = 200_000
	DefaultModelTimeout  = 2 * time.Hour
	DefaultSourceTimeout = 2 * time.Minute
	DefaultCheckoutWait  = 30 * time.Second
)

// minTokens leaves room for the prompt's own preamble and account of cuts.
const minTokens = 300

// Config describes an agent. Only Dir and Runner are required.
type Config struct {
	// Dir is the agent folder, which must exist.
	Dir string
	// Runner is the model.
	Runner boucle.LLMRunner

	// Name appears in records and alerts. The default is the folder's name.
	Name string
	// System is the agent's identity, sent as the system prompt.
	System string
	// Sources make up the prompt, in this order. The loop adds an account of
	// the last iteration. List what changes least first, for prompt caching.
	Sources []boucle.ContextSource
	// Hooks are called at every stage, in this order, except that a
	// [boucle.LastHook] follows the rest. One that is a [boucle.PushChecker] is
	// also asked before each call of a pusher.
	Hooks []boucle.Hook
	// Memory, if set, is offered to the model as tools.
	Memory boucle.MemoryStore
	// Tools are offered to the model too. A call that a tool's schema does not
	// allow is refused.
	Tools []boucle.Tool
	// Pushers are called after the commit, and also when the model is skipped.
	Pushers []boucle.Pusher
	// WorkTrees are further folders that the model may edit. What people have left
	// uncommitted there is never committed. A hook may add others to an iteration, up to
	// [boucle.StagePostContext].
	WorkTrees []boucle.WorkTree

	// MaxTokens is the prompt's budget, counting four ASCII characters or one
	// other character as a token. The default is [DefaultMaxTokens].
	MaxTokens int
	// MaxCostUSD is passed to the runner. The loop stops a call whose events
	// report a higher cost. Zero means no limit.
	MaxCostUSD float64
	// Hours say when the agent may run. Outside them an iteration is skipped, and
	// sends nothing. One that has begun runs to its end. The default is always.
	Hours Hours
	// ModelTimeout bounds the model call. The default is [DefaultModelTimeout].
	ModelTimeout time.Duration
	// SourceTimeout bounds each source. The default is [DefaultSourceTimeout].
	SourceTimeout time.Duration
	// CheckoutWait is how long an iteration waits for another agent to leave one of
	// its git checkouts, before it is skipped. The default is [DefaultCheckoutWait].
	CheckoutWait time.Duration

	// TriggerGap limits the rate of the iterations that [Loop.Trigger] asks for. Five may follow
	// each other at once, and after that one in each gap. The default is a minute.
	TriggerGap time.Duration
	// ScreenTriggers, if set, wraps the source that gives the prompt the sections of
	// [Loop.Trigger]. It is the place for a contextsrc.Screen.
	ScreenTriggers func(boucle.ContextSource) boucle.ContextSource

	// CommitName and CommitEmail are the loop's identity in git. The default
	// is Boucle <boucle@agent>.
	CommitName, CommitEmail string
	// SubjectPrefix starts the subject of each commit of the model's work. If it is
	// nil, that is "Loop iteration: ". For none, use new("").
	SubjectPrefix *string
	// MaxFileBytes is the size of the largest file that the loop commits, unless
	// Git LFS takes it. The default is 100 MiB, which is GitHub's limit.
	MaxFileBytes int64
	// StateDir holds what governs the agent, out of the model's reach, and is
	// the folder of its [boucle.State]. The default is given by [DefaultStateDir].
	StateDir string
	// LogDir holds records and transcripts, and is never committed. The
	// default is "logs" in Dir.
	LogDir string
	// Logger is told what the loop does. The default is [slog.Default]. Every
	// line has the attribute "agent", which is Name. The last line of an iteration
	// has the attribute "outcome", whose value is a [boucle.Outcome].
	Logger *slog.Logger
	// OnEvent, if set, is told what the model does, as it does it. A panic in it
	// becomes a problem, and the model goes on.
	OnEvent func(boucle.Event)
	// Trace, if set, is called as each [Span] of an iteration begins, also from several goroutines.
	// The span's work runs under the context that it returns, which has to be ctx or a child of that.
	// End is then called with the work's error, without secrets. A skip is no error. Either result may
	// be nil. The iteration is in ctx: see [boucle.FromContext]. A panic becomes a problem.
	Trace func(ctx context.Context, span Span) (inner context.Context, end func(error))
	// Wording says how messages name settings and commands. By default they
	// name Go fields and methods.
	Wording boucle.Wording
}

// A Loop runs one agent. Its methods may be called from several goroutines.
//
// It holds only its configuration. All that changes is on disk, so any number of
// Loops, in any processes, may stand for the same agent.
type Loop struct {
	// cfg has its defaults filled in, and its WorkTrees start with the agent folder.
	cfg   Config
	state *boucle.State
	// local is the state that is true only on this machine.
	local *boucle.State
}

// New checks cfg and returns its Loop. It writes nothing.
func New(cfg Config) (*Loop, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if err := cfg.resolveFolders(); err != nil {
		return nil, err
	}
	trees, err := allWorkTrees(cfg.Dir, cfg.WorkTrees)
	if err != nil {
		return nil, err
	}
	cfg.WorkTrees = trees
	cfg.setDefaults()
	cfg.Logger = slog.New(catchingHandler{cfg.Logger.Handler()}).With("agent", cfg.Name)
	return &Loop{cfg: cfg, state: boucle.NewState(cfg.StateDir), local: localState(cfg.StateDir)}, nil
}

// check returns the first thing that is missing from cfg, or out of range.
func (cfg *Config) check() error {
	if cfg.Runner == nil {
		return errors.New("loop: Config.Runner is required")
	}
	if cfg.Dir == "" {
		return errors.New("loop: Config.Dir is required")
	}
	if cfg.MaxTokens != 0 && cfg.MaxTokens < minTokens {
		return fmt.Errorf("loop: Config.MaxTokens must be at least %d", minTokens)
	}
	return cfg.Hours.check()
}

// resolveFolders makes Dir, StateDir and LogDir absolute, with their defaults.
func (cfg *Config) resolveFolders() error {
	var err error
	cfg.Dir, err = realPath(cfg.Dir)
	if err != nil {
		return fmt.Errorf("loop: agent folder: %w", err)
	}

	if cfg.StateDir == "" {
		cfg.StateDir, err = DefaultStateDir(cfg.Dir)
		if err != nil {
			return err
		}
	}
	cfg.StateDir, err = filepath.Abs(cfg.StateDir)
	if err != nil {
		return err
	}

	if cfg.LogDir == "" {
		cfg.LogDir = filepath.Join(cfg.Dir, "logs")
	}
	cfg.LogDir, err = filepath.Abs(cfg.LogDir)
	return err
}

// setDefaults fills in the fields that are not folders.
func (cfg *Config) setDefaults() {
	cfg.Name = cmp.Or(cfg.Name, filepath.Base(cfg.Dir))
	cfg.MaxTokens = cmp.Or(cfg.MaxTokens, DefaultMaxTokens)
	cfg.ModelTimeout = cmp.Or(cfg.ModelTimeout, DefaultModelTimeout)
	cfg.SourceTimeout = cmp.Or(cfg.SourceTimeout, DefaultSourceTimeout)
	cfg.CheckoutWait = cmp.Or(cfg.CheckoutWait, DefaultCheckoutWait)
	cfg.CommitName = cmp.Or(cfg.CommitName, git.DefaultName)
	cfg.CommitEmail = cmp.Or(cfg.CommitEmail, git.DefaultEmail)
	cfg.SubjectPrefix = cmp.Or(cfg.SubjectPrefix, new(commitmsg.DefaultPrefix))
	cfg.MaxFileBytes = cmp.Or(cfg.MaxFileBytes, git.DefaultMaxFileBytes)
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
}

// allWorkTrees returns the agent folder and then the further work trees, each
// with a name, and each folder once.
func allWorkTrees(agentDir string, further []boucle.WorkTree) ([]boucle.WorkTree, error) {
	trees := []boucle.WorkTree{{Name: boucle.AgentTree, Dir: agentDir}}
	for _, next := range further {
		// A folder that is missing is reported by each iteration, and stops no other.
		if dir, err := realPath(next.Dir); err == nil {
			next.Dir = dir
		}
		next.Name = cmp.Or(next.Name, filepath.Base(next.Dir))
		if slices.ContainsFunc(trees, func(t boucle.WorkTree) bool { return t.Dir == next.Dir }) {
			continue
		}
		if slices.ContainsFunc(trees, func(t boucle.WorkTree) bool { return t.Name == next.Name }) {
			return nil, fmt.Errorf("loop: two work trees are named %q", next.Name)
		}
		trees = append(trees, next)
	}
	return trees, nil
}

// localState returns the part of a state folder that is true only on this machine.
func localState(stateDir string) *boucle.State {
	return boucle.NewState(filepath.Join(stateDir, layout.LocalDir))
}

// realPath returns path as an absolute one, without symbolic links.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
