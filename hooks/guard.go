package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// Guard undoes any change to protected files between a run's start and its
// end, or its recovery if it was killed. It keeps what it undid for a person to
// review, since the change may have been theirs. Edits between runs, and what
// a pull brings in, are left alone.
//
// It does not stop a model that has a shell and no sandbox from reaching StateDir.
type Guard struct {
	// StateDir is a private folder outside every work tree. It is required.
	StateDir string
	// Protected holds patterns such as "hooks/**", relative to each work tree.
	Protected []string
	// ProtectedByTree replaces Protected for the work trees that it names.
	ProtectedByTree map[string][]string
}

const baselineKey = "baseline"

// A baseline is what was protected when a run started. It exists until that
// run has been checked for the last time.
type baseline struct {
	Iteration string        `json:"iteration"`
	Trees     []guardedTree `json:"trees"`
}

type guardedTree struct {
	Name     string   `json:"name"`
	Dir      string   `json:"dir"`
	Head     string   `json:"head"`
	Patterns []string `json:"patterns"`
	Files    snapshot `json:"files"`
}

func (g Guard) state() *boucle.State { return boucle.NewState(g.StateDir) }

// Handle implements [boucle.Hook].
func (g Guard) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if g.StateDir == "" {
		return errors.New("hooks: Guard.StateDir is required")
	}
	if stage == boucle.StageStart {
		g.warnIfEmpty(it)
	}
	if err := g.handle(ctx, stage, it); err != nil {
		return &boucle.Failure{Reason: "guard", NeedsPerson: true, Err: fmt.Errorf("protected files cannot be vouched for: %w", err)}
	}
	return nil
}

// warnIfEmpty says so if the guard has nothing to protect.
func (g Guard) warnIfEmpty(it *boucle.Iteration) {
	if len(g.Protected) > 0 {
		return
	}
	for _, patterns := range g.ProtectedByTree {
		if len(patterns) > 0 {
			return
		}
	}
	field := it.Wording.Setting(setting.Protected)
	if g.Protected != nil { // an empty list is a deliberate choice
		it.Logger.Warn(field + " is empty, so the model may change its own rules")
		return
	}
	it.AddProblem(boucle.Problem{
		Source: "guard",
		Text:   field + " is not set, so no file is protected: set it to hooks.DefaultProtected(), or use hooks.Guards",
	})
}

func (g Guard) handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if it.DryRun && stage == boucle.StageStart {
		return g.Intact()
	}
	if it.DryRun || stage == boucle.StageAdmit || stage == boucle.StagePreRun || stage == boucle.StagePostContext {
		return nil
	}
	var b baseline
	if err := g.state().Load(baselineKey, &b); err != nil {
		return err
	}
	if stage != boucle.StageStart && b.Iteration != it.ID {
		return nil
	}
	for _, t := range b.Trees {
		// Only the model, or a run that died, can have committed unseen.
		if err := g.check(ctx, it, b, t, stage == boucle.StageStart || stage == boucle.StagePostLLM); err != nil {
			return err
		}
	}
	switch stage {
	case boucle.StageStart:
		return g.arm(ctx, it)
	case boucle.StageDone:
		return g.state().Delete(baselineKey)
	}
	return nil
}

func (g Guard) arm(ctx context.Context, it *boucle.Iteration) error {
	b := baseline{Iteration: it.ID}
	grew := false
	for _, wt := range it.WorkTrees {
		t := guardedTree{Name: wt.Name, Dir: wt.Dir, Patterns: g.Protected}
		if own, ok := g.ProtectedByTree[wt.Name]; ok {
			t.Patterns = own
		}
		var err error
		t.Files, err = scan(t.Dir, t.Patterns, func(v version, source io.Reader) error {
			added, err := g.keep(v, source)
			grew = grew || added
			return err
		})
		if err != nil {
			return err
		}
		t.Head = git.Head(ctx, t.Dir)
		b.Trees = append(b.Trees, t)
	}
	if err := g.state().Save(baselineKey, b); err != nil || !grew {
		return err
	}
	return g.prune(b)
}

// Armed reports whether a run has started and not yet been checked for the
// last time. Until then, protected files may hold what a model wrote.
func (g Guard) Armed() bool {
	var b baseline
	return g.state().Load(baselineKey, &b) != nil || b.Iteration != ""
}

// Intact returns an error if a protected file has changed during a run that
// is in progress or was killed. Call it before running one outside the loop.
// Given absolute paths, it minds only those.
func (g Guard) Intact(only ...string) error {
	var b baseline
	if err := g.state().Load(baselineKey, &b); err != nil {
		return err
	}
	for _, t := range b.Trees {
		now, err := scan(t.Dir, t.Patterns, nil)
		if err != nil {
			return err
		}
		for _, p := range t.Files.diff(now) {
			if path := filepath.Join(t.Dir, p); len(only) == 0 || slices.Contains(only, path) {
				return fmt.Errorf("%s changed during iteration %s: wait for that to end or, if it was killed, run the agent once", path, b.Iteration)
			}
		}
	}
	return nil
}

// check holds and undoes what has changed in t.
func (g Guard) check(ctx context.Context, it *boucle.Iteration, b baseline, t guardedTree, commits bool) error {
	keep := func(v version, source io.Reader) error {
		_, err := g.keep(v, source)
		return err
	}
	now, err := scan(t.Dir, t.Patterns, keep)
	if err != nil {
		return err
	}
	committed := snapshot{}
	if commits {
		if committed, err = t.committed(ctx, keep); err != nil {
			return err
		}
	}
	if len(committed) == 0 && len(t.Files.diff(now)) == 0 {
		return nil
	}
	if err := t.takePulls(ctx, it, b.Iteration, now); err != nil {
		return err
	}
	if err := g.state().Save(baselineKey, b); err != nil {
		return err
	}
	undo := t.Files.diff(now)
	wanted := maps.Clone(now)
	for p, v := range committed {
		if !slices.Contains(undo, p) {
			wanted[p] = v
		}
	}
	changed := t.Files.diff(wanted)
	if len(changed) == 0 {
		return nil
	}
	if err := g.hold(t, b.Iteration, changed, wanted); err != nil {
		return err
	}
	it.AddProblem(boucle.Problem{Source: "guard", NeedsPerson: true, Key: text.Line(strings.Join(changed, " "), 200), Text: fmt.Sprintf(
		`a change to protected files in %s was undone: %s. They may not change between the start of a run and its end or recovery. A person can review it with "boucle guard show" and restore it with "boucle guard accept"`,
		t.Name, text.Line(strings.Join(changed, ", "), 500))})
	return errors.Join(g.put(t.Dir, undo, t.Files), g.prune(b))
}

// committed returns the protected files that commits have changed since the
// baseline, as HEAD has them. A commit need not match the work tree.
func (t guardedTree) committed(ctx context.Context, keep func(version, io.Reader) error) (snapshot, error) {
	snap, repo, now := snapshot{}, &git.Repo{Dir: t.Dir}, git.Head(ctx, t.Dir)
	if now == t.Head || now == "" {
		return snap, nil
	}
	changed, err := repo.Changed(ctx, t.Head, now)
	for _, p := range changed {
		if !paths.Match(t.Patterns, p) {
			continue
		}
		// These flags would hide the restored file from the next commit.
		_, _ = repo.Run(ctx, "update-index", "--no-assume-unchanged", "--", p)
		_, _ = repo.Run(ctx, "update-index", "--no-skip-worktree", "--", p)
		snap[p] = version{}
		if data, missing := repo.Run(ctx, "cat-file", "blob", now+":./"+p); missing == nil {
			mode := fs.FileMode(0o644)
			if old, ok := t.Files[p]; ok {
				mode = old.Mode
			}
			snap[p] = newVersion([]byte(data), mode)
			err = errors.Join(err, keep(snap[p], strings.NewReader(data)))
		}
	}
	return snap, err
}

// takePulls accepts into t the files that are just as a pull left them.
func (t guardedTree) takePulls(ctx context.Context, it *boucle.Iteration, iteration string, now snapshot) error {
	pulls, err := it.Pulls()
	repo := &git.Repo{Dir: t.Dir}
	for _, pull := range pulls {
		if pull.Iteration != iteration {
			continue
		}
		pulled, _ := repo.Changed(ctx, pull.From, pull.To) // it may be another repository's
		for _, p := range t.Files.diff(now) {
			if !slices.Contains(pulled, p) {
				continue
			}
			data, missing := repo.Run(ctx, "cat-file", "--filters", pull.To+":./"+p)
			if v, exists := now[p]; !exists && missing != nil {
				delete(t.Files, p)
			} else if missing == nil && newVersion([]byte(data), v.Mode) == v {
				t.Files[p] = v
			}
		}
	}
	return err
}
