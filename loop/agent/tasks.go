package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/tasks"
)

// ErrNoTasks is returned for a task of an agent that has no queue.
var ErrNoTasks = errors.New("this agent has no task queue: add the line [tasks] to its boucle.toml")

// withTasks calls work with a stand-in iteration, if the agent has a queue.
func withTasks[T any](
	ctx context.Context, a *Agent, work func(context.Context, *boucle.Iteration) (T, error),
) (T, error) {
	var none T
	if a.Err != nil && !a.LastGood {
		return none, a.Err
	}
	if a.Tasks == nil {
		return none, ErrNoTasks
	}
	ctx, it := a.standIn(ctx)
	result, err := work(ctx, it)
	return result, secret.RedactError(err, it.Secrets())
}

// decideTask is withTasks for a person's decision.
func (a *Agent) decideTask(
	ctx context.Context, decide func(context.Context, *boucle.Iteration) (tasks.Status, error),
) (tasks.Status, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return tasks.Status{}, err
	}
	a.claimState()
	return withTasks(ctx, a, decide)
}

// ListTasks returns every task, as [tasks.Queue.List] does.
func (a *Agent) ListTasks(ctx context.Context) ([]tasks.Status, error) {
	return withTasks(ctx, a, a.Tasks.List)
}

// KnownTasks is [Agent.ListTasks] without the network, as [tasks.Queue.Known] is.
func (a *Agent) KnownTasks(ctx context.Context) ([]tasks.Status, error) {
	return withTasks(ctx, a, a.Tasks.Known)
}

// ShowTask returns one task in full, as [tasks.Queue.Show] does.
func (a *Agent) ShowTask(ctx context.Context, ref string) (tasks.Details, error) {
	return withTasks(ctx, a, func(ctx context.Context, it *boucle.Iteration) (tasks.Details, error) {
		return a.Tasks.Show(ctx, it, ref)
	})
}

// AddTask adds a file to tasks/. In a process that the model has started, the model's limits apply.
func (a *Agent) AddTask(ctx context.Context, draft tasks.Draft) (tasks.Status, error) {
	if mcpserve.InModel() {
		return callLoopTool[tasks.Status](ctx, tasks.ToolAdd, draft)
	}
	added, err := withTasks(ctx, a, func(_ context.Context, it *boucle.Iteration) (tasks.Status, error) {
		return a.Tasks.Add(it, draft)
	})
	if status, _ := a.loopStatus(); err == nil && status.Running != nil {
		// The running iteration may commit the file as its own, and the agent's own tasks do not wake it.
		_ = a.Trigger(ctx) // it is refused to that iteration, and the task is added in any case
	}
	return added, err
}

// RetryTask gives a task to the model again, as [tasks.Queue.Retry] does. It is a person's decision.
func (a *Agent) RetryTask(ctx context.Context, ref, words string) (tasks.Status, error) {
	return a.decideTask(ctx, func(ctx context.Context, it *boucle.Iteration) (tasks.Status, error) {
		return a.Tasks.Retry(ctx, it, ref, words)
	})
}

// CloseTask makes a task done, as [tasks.Queue.MarkDone] does. It is a person's decision.
func (a *Agent) CloseTask(ctx context.Context, ref string) (tasks.Status, error) {
	return a.decideTask(ctx, func(ctx context.Context, it *boucle.Iteration) (tasks.Status, error) {
		return a.Tasks.MarkDone(ctx, it, ref)
	})
}

// DropTask ends a task without its work, as [tasks.Queue.Drop] does. It is a person's decision.
func (a *Agent) DropTask(ctx context.Context, ref string) (tasks.Status, error) {
	return a.decideTask(ctx, func(ctx context.Context, it *boucle.Iteration) (tasks.Status, error) {
		return a.Tasks.Drop(ctx, it, ref)
	})
}

// FinishTask says that the iteration's task is finished, as the tool task_done does.
// It works only in a process that the model has started.
func (a *Agent) FinishTask(ctx context.Context, title, summary string) (tasks.Status, error) {
	if !mcpserve.InModel() {
		return tasks.Status{}, fmt.Errorf("only the model can say that, during its iteration: "+
			"a person ends a task with %s", a.command("tasks close ID"))
	}
	type arguments struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
	}
	return callLoopTool[tasks.Status](ctx, tasks.ToolDone, arguments{Title: title, Summary: summary})
}

// NoteTask leaves a note for the next iteration on the task, as the tool task_note does.
// It works only in a process that the model has started.
func (a *Agent) NoteTask(ctx context.Context, note string) (tasks.Status, error) {
	if !mcpserve.InModel() {
		return tasks.Status{}, fmt.Errorf("only the model can leave a note, during its iteration: a person uses %s",
			a.command("tasks retry ID TEXT"))
	}
	type arguments struct {
		Text string `json:"text"`
	}
	return callLoopTool[tasks.Status](ctx, tasks.ToolNote, arguments{Text: note})
}

// treesOfTask returns the checkout in which an iteration has worked on a task, if that is still there.
func (a *Agent) treesOfTask(ctx context.Context, l *loop.Loop, record boucle.Record) ([]boucle.WorkTree, error) {
	if a.Tasks == nil || record.Task == "" {
		return nil, nil
	}
	var trees []boucle.WorkTree
	err := l.Exclusive(ctx, func() error {
		var err error
		trees, err = a.Tasks.WorkTrees(ctx, a.Iteration(ctx), record.Task)
		return err
	})
	return trees, err
}
