package loop

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
)

// The defaults of a [Config].
const (
	DefaultMaxTokens     = 200_000
	DefaultModelTimeout  = 2 * time.Hour
	DefaultSourceTimeout = 2 * time.Minute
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
	// Hooks are called at every stage, in this order.
	Hooks []boucle.Hook
	// Memory, if set, is offered to the model as tools.
	Memory boucle.MemoryStore
	// Tools are offered to the model too.
	Tools []boucle.Tool
	// Pushers are called after the commit, and also when the model is skipped.
	Pushers []boucle.Pusher
	// WorkTrees are further folders that the model may edit.
	WorkTrees []boucle.WorkTree

	// MaxTokens is the prompt's budget, counting four ASCII characters or one
	// other character as a token. The default is [DefaultMaxTokens].
	MaxTokens int
	// MaxCostUSD is passed to the runner. Zero means no limit.
	MaxCostUSD float64
	// ModelTimeout bounds the model call. The default is [DefaultModelTimeout].
	ModelTimeout time.Duration
	// SourceTimeout bounds each source. The default is [DefaultSourceTimeout].
	SourceTimeout time.Duration

	// CommitName and CommitEmail are the loop's identity in git. The default
	// is Boucle <boucle@agent>.
	CommitName, CommitEmail string
	// StateDir holds what governs the agent, out of the model's reach, and is
	// the folder of its [boucle.State]. The default is given by [DefaultStateDir].
	StateDir string
	// LogDir holds records and transcripts, and is never committed. The
	// default is "logs" in Dir.
	LogDir string
	// Logger is told what the loop does. The default is [slog.Default].
	Logger *slog.Logger
	// OnEvent, if set, is told what the model does, as it does it.
	OnEvent func(boucle.Event)
	// Wording says how messages name settings and commands. By default they
	// name Go fields and methods.
	Wording boucle.Wording
}

// A Loop runs one agent. Its methods may be called from several goroutines.
type Loop struct {
	cfg   Config
	state *boucle.State
	local *boucle.State // what holds only on this machine
}

// New checks cfg and returns its Loop. It writes nothing.
func New(cfg Config) (*Loop, error) {
	if cfg.Runner == nil {
		return nil, errors.New("loop: Config.Runner is required")
	}
	if cfg.Dir == "" {
		return nil, errors.New("loop: Config.Dir is required")
	}
	if cfg.MaxTokens = cmp.Or(cfg.MaxTokens, DefaultMaxTokens); cfg.MaxTokens < minTokens {
		return nil, fmt.Errorf("loop: Config.MaxTokens must be at least %d", minTokens)
	}
	var err error
	if cfg.Dir, err = realPath(cfg.Dir); err != nil {
		return nil, fmt.Errorf("loop: agent folder: %w", err)
	}
	if cfg.StateDir == "" {
		if cfg.StateDir, err = DefaultStateDir(cfg.Dir); err != nil {
			return nil, err
		}
	}
	if cfg.StateDir, err = filepath.Abs(cfg.StateDir); err != nil {
		return nil, err
	}
	if cfg.LogDir, err = filepath.Abs(cmp.Or(cfg.LogDir, filepath.Join(cfg.Dir, "logs"))); err != nil {
		return nil, err
	}
	trees := []boucle.WorkTree{{Name: boucle.AgentTree, Dir: cfg.Dir}}
	for _, t := range cfg.WorkTrees {
		// One that is missing is reported by each iteration, and stops no other.
		if dir, err := realPath(t.Dir); err == nil {
			t.Dir = dir
		}
		t.Name = cmp.Or(t.Name, filepath.Base(t.Dir))
		if slices.ContainsFunc(trees, func(u boucle.WorkTree) bool { return u.Dir == t.Dir }) {
			continue
		}
		if slices.ContainsFunc(trees, func(u boucle.WorkTree) bool { return u.Name == t.Name }) {
			return nil, fmt.Errorf("loop: two work trees are named %q", t.Name)
		}
		trees = append(trees, t)
	}
	cfg.WorkTrees = trees
	cfg.Name = cmp.Or(cfg.Name, filepath.Base(cfg.Dir))
	cfg.ModelTimeout = cmp.Or(cfg.ModelTimeout, DefaultModelTimeout)
	cfg.SourceTimeout = cmp.Or(cfg.SourceTimeout, DefaultSourceTimeout)
	cfg.CommitName = cmp.Or(cfg.CommitName, git.DefaultName)
	cfg.CommitEmail = cmp.Or(cfg.CommitEmail, git.DefaultEmail)
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default()).With("agent", cfg.Name)
	return &Loop{cfg, boucle.NewState(cfg.StateDir), localState(cfg.StateDir)}, nil
}

// DefaultStateDir returns the state folder of the agent in dir: one named
// after its path, in $XDG_STATE_HOME/boucle or else ~/.local/state/boucle.
func DefaultStateDir(dir string) (string, error) {
	dir, err := realPath(dir)
	if err != nil {
		return "", err
	}
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("find the state directory: %w", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(base, "boucle", fmt.Sprintf("%.60s-%x", filepath.Base(dir), sum[:6])), nil
}

func localState(stateDir string) *boucle.State {
	return boucle.NewState(filepath.Join(stateDir, "local"))
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
