package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/setting"
)

// Guard undoes any change to protected files between a run's start and its
// end, or its recovery if it was killed. It keeps what it undid for a person to
// review, since the change may have been theirs. Edits between runs, and what
// a pull brings in, are left alone. [Guards] has one with the usual settings.
//
// A Guard holds three things, all in StateDir: a baseline, which lists the
// protected files as they were at the run's start; the changes that wait for
// review; and a copy of every content that those two refer to. The run that
// holds the agent's lock writes the baseline at its start, adds to the changes,
// and deletes the baseline at its end. A person removes changes, through
// [Guard.Accept] and [Guard.Discard]. A content is on the disk before anything
// refers to it, and a change is recorded before it is undone. So after a crash
// at any point the baseline is still there and no change is lost, and the next
// run finishes the undoing before it takes a baseline of its own.
//
// A copy is used only if it has the right hash. For a damaged one the Guard turns
// to git, and if git lacks the content too, it fails and names the file.
//
// It does not stop a model that has a shell and no sandbox from reaching StateDir.
type Guard struct {
	// StateDir is a private folder outside every work tree. It is required.
	StateDir string
	// Protected holds patterns such as "hooks/**", relative to each work tree.
	// [DefaultProtected] returns the usual ones. If there is nothing to protect,
	// each iteration gets a problem, or only a logged warning if Protected is
	// an empty list and not nil.
	Protected []string
	// ProtectedByTree replaces Protected for the work trees that it names. A name such as
	// "app" also stands for each checkout of that repository, such as "app/fix-login".
	ProtectedByTree map[string][]string
	// Allow, if set, reports whether an edit may stand although it was made during a
	// run. The model may be its author, so allow only what makes a rule stricter.
	Allow func(Edit) bool
}

var _ boucle.TreeGuard = Guard{}

func (g Guard) state() *boucle.State { return boucle.NewState(g.StateDir) }

// Handle implements [boucle.Hook].
func (g Guard) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	return g.vouch(func() error { return g.handle(ctx, stage, it) })
}

// GuardTrees implements [boucle.TreeGuard].
func (g Guard) GuardTrees(ctx context.Context, it *boucle.Iteration) error {
	return g.vouch(func() error { return g.addLateTrees(ctx, it) })
}

// vouch makes of any error in work a failure that needs a person.
func (g Guard) vouch(work func() error) error {
	if g.StateDir == "" {
		return errors.New("hooks: Guard.StateDir is required")
	}
	if err := work(); err != nil {
		return &boucle.Failure{
			Reason:      "guard",
			NeedsPerson: true,
			Err:         fmt.Errorf("protected files cannot be vouched for: %w", err),
		}
	}
	return nil
}

func (g Guard) handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	switch stage {
	case boucle.StageStart:
		return g.start(ctx, it)
	case boucle.StageAdmit, boucle.StagePreRun:
		return nil // the model has not run yet
	case boucle.StagePostContext:
		return g.addLateTrees(ctx, it) // a hook that wraps this one may not pass GuardTrees on
	}
	if it.DryRun {
		return nil
	}
	base, err := g.loadBaseline()
	if err != nil {
		return err
	}
	// The baseline may be another run's, as when a killed run gets its last stage.
	if base.Iteration != it.ID {
		return nil
	}
	// Only the model, or a run that died, can have committed unseen.
	where := workTreeOnly
	if stage == boucle.StagePostLLM {
		where = workTreeAndCommits
	}
	if err := g.undoChanges(ctx, it, base, where); err != nil {
		return err
	}
	if stage == boucle.StageDone {
		return g.state().Delete(layout.BaselineKey)
	}
	return nil
}

// start undoes what a killed run changed, and takes this run's baseline.
func (g Guard) start(ctx context.Context, it *boucle.Iteration) error {
	g.warnIfEmpty(it)
	if it.DryRun {
		return g.Intact()
	}
	leftBehind, err := g.loadBaseline()
	if err != nil {
		return err
	}
	if err := g.undoChanges(ctx, it, leftBehind, workTreeAndCommits); err != nil {
		return err
	}
	return g.takeBaseline(ctx, it)
}

func (g Guard) protectsAnything() bool {
	for _, patterns := range g.ProtectedByTree {
		if len(patterns) > 0 {
			return true
		}
	}
	return len(g.Protected) > 0
}

// warnIfEmpty says so if the guard has nothing to protect.
func (g Guard) warnIfEmpty(it *boucle.Iteration) {
	if g.protectsAnything() {
		return
	}
	field := it.Wording.Setting(setting.Protected)
	if g.Protected != nil { // an empty list is a deliberate choice
		cmp.Or(it.Logger, slog.Default()).Warn(field + " is empty, so the model may change its own rules")
		return
	}
	it.AddProblem(boucle.Problem{
		Source:      "guard",
		ForOperator: true,
		Text: field + " is not set, so no file is protected: " +
			"set it to hooks.DefaultProtected(), or use hooks.Guards",
	})
}

// Armed reports whether a run has started and not yet been checked for the
// last time. Until then, protected files may hold what a model wrote.
func (g Guard) Armed() bool {
	base, err := g.loadBaseline()
	if err != nil {
		return true // a baseline that cannot be read is still a baseline
	}
	return base.Iteration != ""
}

// Intact returns an error if a protected file has changed during a run that
// is in progress or was killed. Call it before running one outside the loop.
// Given absolute paths, it minds only those.
func (g Guard) Intact(only ...string) error {
	base, err := g.loadBaseline()
	if err != nil {
		return err
	}
	for _, tree := range base.Trees {
		current, err := takeSnapshot(tree.Dir, tree.Patterns, nil)
		if err != nil {
			return err
		}
		g.acceptAllowed(tree, current)
		for _, path := range tree.Files.diff(current) {
			file := filepath.Join(tree.Dir, path)
			if len(only) == 0 || slices.Contains(only, file) {
				return fmt.Errorf("%s changed during iteration %s: "+
					"wait for that to end or, if it was killed, run the agent once", file, base.Iteration)
			}
		}
	}
	return nil
}
