package hooks

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/setting"
)

// DefaultProtected returns the patterns for what governs an agent, and for what
// the loop runs. Goals, memory and the system prompt are not among them. The
// list is the caller's to change.
func DefaultProtected() []string {
	return []string{
		// The agent's own settings.
		"boucle.toml",
		"allowed-tools.txt",
		"mcp-config.json",
		// The settings that the models' programs load.
		".mcp.json",
		".claude",
		".gemini",
		".codex",
		".codex-home/config.toml",
		// The scripts that the loop runs.
		"plugins",
		"hooks",
		"context.d",
	}
}

// Guards is the standard guards as one hook: a [Guard] of [DefaultProtected],
// and then [Secrets]. It also tells each iteration of the secrets in this
// process's environment, which are the values of variables named like API_KEY
// or GH_TOKEN. The zero value is ready to use. List it before the other hooks.
type Guards struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// AlsoProtected holds patterns to protect beside [DefaultProtected],
	// relative to each work tree.
	AlsoProtected []string
	// AllowSecrets holds patterns for files that may hold what looks like a
	// secret, as [Secrets.Allow] does.
	AllowSecrets []string
	// NotSecrets names environment variables, such as SORT_KEY, that are named
	// like a secret and hold none. A value that a [boucle.CredentialProvider]
	// has returned is a secret all the same.
	NotSecrets []string
	// GuardDir is the [Guard.StateDir]. The default is "guard" in the folder of
	// the iteration's [boucle.State].
	GuardDir string
}

var (
	_ boucle.PushChecker = Guards{}
	_ boucle.TreeGuard   = Guards{}
)

// Guard returns the Guard that g uses for the agent with the given state
// folder, so that a person can review what it undid. That folder is the loop's
// Config.StateDir, or else what loop.DefaultStateDir returns.
func (g Guards) Guard(stateDir string) Guard {
	return Guard{
		StateDir:  cmp.Or(g.GuardDir, filepath.Join(stateDir, layout.GuardDir)),
		Protected: append(DefaultProtected(), g.AlsoProtected...),
	}
}

func (g Guards) secrets() secretGuard {
	return secretGuard{allow: g.AllowSecrets, allowSetting: setting.GuardsAllow, scrubMethod: "hooks.Guards.Scrub"}
}

// Handle implements [boucle.Hook].
func (g Guards) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage == boucle.StageStart {
		commitscan.NoteEnv(it, g.NotSecrets)
	}
	if err := g.Guard(it.State.Dir()).Handle(ctx, stage, it); err != nil {
		return err
	}
	return g.secrets().handle(ctx, stage, it)
}

// GuardTrees implements [boucle.TreeGuard].
func (g Guards) GuardTrees(ctx context.Context, it *boucle.Iteration) error {
	return g.Guard(it.State.Dir()).GuardTrees(ctx, it)
}

// CheckPush implements [boucle.PushChecker], as [Secrets.CheckPush] does.
func (g Guards) CheckPush(ctx context.Context, it *boucle.Iteration, p boucle.Pusher) error {
	return g.secrets().checkPush(ctx, it, p)
}

// Scrub is like [Secrets.Scrub], and knows the secrets in this process's environment.
func (g Guards) Scrub(ctx context.Context, it *boucle.Iteration) ([]boucle.ScrubResult, error) {
	commitscan.NoteEnv(it, g.NotSecrets)
	return g.secrets().scrub(ctx, it)
}
