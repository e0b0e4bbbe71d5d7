package hooks

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/internal/layout"
)

// lossSource is the source of the problems that [Loss] raises.
const lossSource = "loss"

// Loss notices when an iteration's work has destroyed what the agent knows: its
// state file is gone or has next to nothing left, or several of its goals or
// entries are, or the last ones. It raises a problem that needs a person, with the
// git command that restores the files. It undoes nothing itself.
//
// Text that the same iteration put in another file is not lost, so renaming,
// archiving and moving text to COLD.md raise nothing. Nor does deleting a goal or
// a short entry while others remain. Loss sees only what is committed, and misses
// text that was replaced by other text.
//
// Loss also skips the model while an agent that has had goals has none, as
// [contextsrc.Goals] reads them, until it has one again or Loss is reset.
//
// A pointer to the zero value is ready to use. Paths are relative to the agent folder.
type Loss struct {
	// MemoryDir is the memory folder. The default is "memory".
	MemoryDir string
	// StateFile is looked for in MemoryDir and in the agent folder. The default
	// is HOT.md, or an older folder's STATE.md.
	StateFile string
	// Files are watched as COLD.md is. Name the system prompt's file here.
	Files []string
	// HasOtherWork says that the agent gets work from elsewhere too, such as an
	// issue tracker. The lack of goals is then reported, and the model is still called.
	// A tasks.Queue skips an idle agent by itself, and has a field of this name for that.
	HasOtherWork bool

	// mu guards sizes, which holds the size of the state file before the model
	// call of the iteration sizesOf. They only spare the usual iteration a process.
	mu      sync.Mutex
	sizes   map[string]int64
	sizesOf string
}

var _ boucle.Resetter = (*Loss)(nil)

// lossState is what [Loss] keeps between iterations. Only the run that holds the
// agent's lock saves it, and a reset deletes it.
type lossState struct {
	// HadGoals says that some iteration has started with goals.
	HadGoals bool `json:"had_goals"`
	// Untold holds the losses of an interrupted run, whose record may have been
	// written before they were found. The next iteration takes them into its own.
	Untold []boucle.Problem `json:"untold,omitempty"`
}

// Reset lets an agent whose goals are gone run without any.
func (*Loss) Reset(state *boucle.State) error { return state.Delete(layout.LossKey) }

// Handle implements [boucle.Hook].
func (h *Loss) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if it.DryRun {
		return nil
	}
	switch stage {
	case boucle.StagePreRun:
		return h.beforeGathering(it)
	case boucle.StagePostContext:
		h.noteSizes(it)
	case boucle.StageDone:
		return h.report(ctx, it)
	}
	return nil
}

// loadLoss starts afresh from a state that cannot be read, so that it stops no run.
func loadLoss(it *boucle.Iteration) (state lossState, sound bool) {
	if err := it.State.Load(layout.LossKey, &state); err != nil {
		it.AddProblem(boucle.Problem{Source: lossSource, Text: err.Error(), ForOperator: true})
		return lossState{}, false
	}
	return state, true
}

// beforeGathering passes on the untold losses, and skips the model if the goals are gone.
func (h *Loss) beforeGathering(it *boucle.Iteration) error {
	state, sound := loadLoss(it)
	for _, problem := range state.Untold {
		if it.Previous == nil || !slices.Contains(it.Previous.Problems, problem) {
			it.AddProblem(problem)
		}
	}
	hasGoals, readErr := contextsrc.Goals{}.Exist(it.Dir)
	if !sound || len(state.Untold) > 0 || hasGoals && !state.HadGoals {
		if err := it.State.Save(layout.LossKey, lossState{HadGoals: hasGoals || state.HadGoals}); err != nil {
			return &boucle.Failure{Reason: boucle.ReasonState, Err: err}
		}
	}
	// A goal that cannot be read is not gone, and its source reports it.
	if hasGoals || readErr != nil || !state.HadGoals {
		return nil
	}
	detail := "the agent has no goals left: put one in goals/, or run " +
		it.Wording.Command("resume", "hooks.Loss.Reset") + " to go on without any"
	if h.HasOtherWork || it.Woken {
		it.AddProblem(boucle.Problem{Source: lossSource, Text: detail})
		return nil
	}
	it.AddProblem(boucle.Problem{
		Source:      lossSource,
		Key:         "no goals",
		NeedsPerson: true,
		Text:        detail + ". Until then no model is called",
	})
	return &boucle.SkipError{Reason: boucle.ReasonIdle, Detail: detail}
}

// noteSizes notes the size of the state file, which changes in most iterations.
func (h *Loss) noteSizes(it *boucle.Iteration) {
	// After a failed run, the file may have been cut and not yet committed.
	if it.Previous != nil && it.Previous.Outcome != boucle.OutcomeOK {
		return
	}
	sizes := map[string]int64{}
	for _, path := range h.watchList(it.Dir).stateFiles {
		if info, err := os.Lstat(path); err == nil {
			sizes[path] = info.Size()
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sizes = sizes
	h.sizesOf = it.ID
}

// keptItsSize reports whether the file at path is known to be about as large as
// before the model call, or larger.
func (h *Loss) keptItsSize(it *boucle.Iteration, path string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	before, noted := h.sizes[path]
	if !noted || h.sizesOf != it.ID {
		return false
	}
	info, err := os.Lstat(path)
	return err == nil && info.Size() > before/2
}

// report raises a problem for each work tree in which the iteration lost something.
func (h *Loss) report(ctx context.Context, it *boucle.Iteration) error {
	rec := it.Snapshot()
	var problems []boucle.Problem
	for _, change := range rec.Changes {
		problem, err := h.examine(ctx, it, change)
		if err != nil {
			problem = boucle.Problem{Source: lossSource, Text: "cannot tell whether memory was lost: " + err.Error()}
		}
		if problem.Text != "" {
			it.AddProblem(problem)
			problems = append(problems, problem)
		}
	}
	if len(problems) == 0 || rec.Reason != boucle.ReasonInterrupted {
		return nil
	}
	state, _ := loadLoss(it)
	state.Untold = problems
	return it.State.Save(layout.LossKey, state)
}
