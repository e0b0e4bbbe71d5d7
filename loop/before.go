package loop

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// heartbeat is how often a run shows that it is alive, while the model may be working.
const heartbeat = 100 * time.Millisecond

// A callNote says how the work trees stood before a model call, so that the
// model's work can be told from everything else afterwards.
//
// It is saved just before the call, and deleted when that work has been dealt
// with. So one that a run finds belongs to a run that was killed, or had no room to
// save what it found, and the finder deals with the work in just the same way.
type callNote struct {
	// Iteration is the id of the run that made the call.
	Iteration string `json:"iteration"`
	// Started is when that run began.
	Started time.Time `json:"started"`
	// Task is its [boucle.Record.Task].
	Task string `json:"task,omitempty"`
	// Trees has a note for each work tree that the model was given, by its name.
	Trees map[string]*treeNote `json:"trees"`
	// Watched has a note for each place that it was not given, but can reach, by its folder.
	Watched map[string]*treeNote `json:"watched,omitempty"`

	// lastAlive is the last sign of life of a killed run, and otherwise zero.
	lastAlive time.Time
}

// savedCall returns the note of a call whose work has not been dealt with, or nil.
func (l *Loop) savedCall() *callNote {
	var call *callNote
	if err := l.local.Load(layout.CallKey, &call); err != nil {
		return nil // a run makes no use of a damaged note either
	}
	return call
}

// A treeNote is one work tree's part of a [callNote]. Its paths are relative to the tree.
type treeNote struct {
	// Dir is the tree's folder, by which the recovery finds one that a hook had added.
	Dir  string        `json:"dir,omitempty"`
	Refs checkout.Refs `json:"refs"`
	// Own is the tree's [boucle.WorkTree.Own].
	Own bool `json:"own,omitempty"`
	// Others holds the uncommitted files that are not the agent's work.
	Others map[string]checkout.File `json:"others,omitempty"`
	// Staged holds the index's entries for those of Others that have changed since
	// they were staged.
	Staged map[string]git.Entry `json:"staged,omitempty"`
	// NotAgents lists what else is not the agent's if it turns up: what was ignored, what
	// waits for a person in the agent folder, and what has since come from a stash or a branch.
	NotAgents []string `json:"not_agents,omitempty"`
}

// surveyTrees stops an iteration whose own folder is on the wrong branch, and
// notes what people have left unfinished in the other work trees. It comes before
// any hook can write there, and in time for the prompt to name those files.
func (r *run) surveyTrees(ctx context.Context) error {
	if c := r.agentTree().claim; c != nil && c.branchErr != nil {
		return withReason(boucle.ReasonCommit, c.branchErr)
	}
	for _, t := range r.trees {
		switch {
		case !t.isShared():
		case t.usable() != nil:
			r.closeTree(t)
		case t.repo != nil:
			_ = r.noteSharedFiles(ctx, t) // if this fails, prepareTree tries again and reports it
		}
	}
	return nil
}

// prepareTrees gets the work trees ready for the model, and saves how they stand.
// Trouble in a shared tree fails the iteration, but it goes on without that tree.
// Trouble in any other prevents the model call.
func (r *run) prepareTrees(ctx context.Context) error {
	// A hook may have added a work tree, and a person may have changed branch.
	if err := r.claimCheckouts(ctx); err != nil {
		return err
	}
	if err := r.checkBranches(ctx); err != nil {
		return err
	}
	r.call = &callNote{Iteration: r.it.ID, Started: r.it.Started, Task: r.it.Task, Trees: map[string]*treeNote{}}
	for _, t := range r.trees {
		stillListed := slices.ContainsFunc(r.it.WorkTrees, func(w boucle.WorkTree) bool { return w.Name == t.Name })
		if !t.isAgentFolder() && !stillListed {
			continue
		}
		err := r.prepareTree(ctx, t)
		switch {
		case err == nil:
			r.offered = append(r.offered, t)
		case t.isShared():
			r.failOnce(ctx, boucle.ReasonCommit, err)
		default:
			return withReason(boucle.ReasonCommit, err)
		}
	}
	r.noteWatched(ctx)
	if err := r.pruneCopies(); err != nil {
		r.tellOperator("state", err)
	}
	return r.local.Save(layout.CallKey, r.call)
}

func (r *run) prepareTree(ctx context.Context, t *tree) error {
	if err := t.usable(); err != nil {
		return err
	}
	if t.repo == nil {
		r.addProblem("git", fmt.Errorf(
			"%s is not in a git repository, so nothing there is committed: run git init in it", t.Dir))
		return nil
	}
	if err := checkout.CheckNotIgnored(ctx, t.repo, t.isAgentFolder()); err != nil {
		r.it.AddProblem(boucle.Problem{Source: "git", Key: t.Name + " ignored", NeedsPerson: true, Text: err.Error()})
		r.it.Unlanded = append(r.it.Unlanded, t.Dir+" is ignored by git")
	}

	readRefs := checkout.ReadRefsAhead(ctx, t.repo)
	if err := r.noteFiles(ctx, t); err != nil {
		return err
	}
	refs, err := readRefs()
	if err != nil {
		return err
	}
	t.before.Dir = t.Dir
	t.before.Own = t.Own
	t.before.Refs = refs
	r.call.Trees[t.Name] = t.before
	return nil
}

// noteFiles sets t.before, after it has dealt with what is uncommitted in t.
func (r *run) noteFiles(ctx context.Context, t *tree) error {
	switch {
	case t.isAgentFolder():
		return r.commitEdits(ctx, t)
	case t.Own:
		t.before = &treeNote{}
	case t.before == nil:
		return r.noteSharedFiles(ctx, t)
	}
	return nil
}

// noteSharedFiles notes, copies and names what is uncommitted in a shared tree,
// and is not the agent's.
func (r *run) noteSharedFiles(ctx context.Context, t *tree) error {
	status, err := t.repo.StatusWithIgnored(ctx)
	if err != nil {
		return err
	}
	changed := r.changedPaths(t, status)
	r.adoptRestored(ctx, t, changed)
	others, err := r.copies().Take(t.Dir, r.withoutLeftovers(t, changed))
	if err != nil {
		return err
	}
	maps.DeleteFunc(status.PartlyStaged, func(path string, _ git.Entry) bool { return !others[path].Exists() })
	t.before = &treeNote{Others: others, Staged: status.PartlyStaged, NotAgents: status.Ignored}
	r.nameOthersFiles(t, slices.Sorted(maps.Keys(others)))
	return nil
}

func (r *run) nameOthersFiles(t *tree, paths []string) {
	if len(paths) == 0 {
		return
	}
	r.it.AddProblem(boucle.Problem{
		Source: "uncommitted",
		Text: fmt.Sprintf("%s has uncommitted changes that the agent did not make: %s. "+
			"The agent must not edit or commit these files until a person has committed or removed the changes",
			t.Name, listPaths(paths)),
	})
}

// commitEdits commits what has changed in the agent folder since the last
// iteration, so that the model cannot overwrite it. What cannot be committed is copied.
func (r *run) commitEdits(ctx context.Context, t *tree) error {
	status, err := t.repo.Status(ctx)
	if err != nil {
		return err
	}
	mixed := r.mixedLeftovers(t, status.Paths)
	edited := r.withoutLeftovers(t, r.workPaths(t, status.Paths))
	plan := commitPlan{subject: "Keep the edits made between iterations", record: boucle.Record{ID: r.it.ID}}
	made, err := r.commit(ctx, t, status, without(edited, mixed), plan)
	refusedByHook := reasonOf(err) == boucle.ReasonHook && !boucle.NeedsPerson(err)
	if refusedByHook {
		// The model may be able to fix what the hook objects to.
		r.addProblem("git", fmt.Errorf("the edits made between iterations were not committed: %w", err))
	} else if err != nil {
		return err
	}
	r.warnOfFlood(t, made.paths)

	others, err := r.copies().Take(t.Dir, without(edited, made.paths))
	if err != nil {
		return err
	}
	t.before = &treeNote{Others: others, NotAgents: mixed}
	return nil
}

func (l *Loop) copies() checkout.Copies {
	return checkout.Copies{Dir: filepath.Join(l.local.Dir(), layout.CopiesDir)}
}

// pruneCopies removes the copies that this call does not need.
func (r *run) pruneCopies() error {
	needed := map[string]bool{}
	for _, notes := range []map[string]*treeNote{r.call.Trees, r.call.Watched} {
		for _, note := range notes {
			for _, file := range note.Others {
				needed[file.Hash] = true
			}
		}
	}
	return r.copies().Prune(needed)
}

// showLife keeps the time of the alive file current, until stop is called. If the
// run is killed, that time tells the model's files from a person's later ones.
func (r *run) showLife() (stop func()) {
	touch := func() {
		now := time.Now()
		_ = os.Chtimes(r.aliveFile(), now, now) // an older time only leaves more files to a person
	}
	touch()
	done := make(chan struct{})
	go func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				touch()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// without returns the paths that are not among removed.
func without(paths, removed []string) []string {
	isRemoved := make(map[string]bool, len(removed))
	for _, path := range removed {
		isRemoved[path] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return isRemoved[path] })
}
