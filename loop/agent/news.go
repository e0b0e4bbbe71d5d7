package agent

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/tasks"
)

// Changed returns when the agent's state, its boucle.toml or its list of tasks last changed. It
// reads no file, so a program can ask often whether [Agent.Status] is worth another call.
func (a *Agent) Changed() time.Time {
	state, dir := a.Config.StateDir, a.Config.Dir
	// A value of the state is replaced by a rename, which changes the time of its folder.
	places := []string{
		state,
		filepath.Join(state, layout.LocalDir),
		filepath.Join(state, layout.LocalDir, layout.StepFile),
		filepath.Join(state, layout.GuardDir),
		filepath.Join(state, layout.WithheldDir),
		filepath.Join(dir, config.FileName),
		filepath.Join(dir, layout.TasksDir),
	}
	var changed time.Time
	for _, place := range places {
		changed = latest(changed, modTime(place))
	}
	return changed
}

// modTime returns zero for a file that is not there.
func modTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// A newsItem is something of a person's that a run could deal with: an answer, an instruction,
// an approval or a new task.
type newsItem struct {
	// key is the same each time that the item is listed, and no other has it.
	key string
	// given is when it was given, or a later time.
	given time.Time
	// isTask marks a file in tasks/, which the model can write too.
	isTask bool
}

// news lists those things without the network. What cannot be read is left out, since each run reports it.
func (a *Agent) news(ctx context.Context) []newsItem {
	ctx, it := a.standIn(ctx)
	var items []newsItem
	if a.Inbox != nil {
		messages, _ := a.Inbox.Messages(it)
		for _, message := range messages {
			items = append(items, newsItem{key: "message " + message.ID, given: message.Given})
		}
	}
	actions, _ := a.outbox().List(it)
	lastDecision := modTime(filepath.Join(a.Config.StateDir, layout.LedgerKey+".json"))
	for _, action := range actions {
		if action.State == outbox.Approved {
			items = append(items, newsItem{key: "approval " + action.ID, given: lastDecision})
		}
	}
	known, _ := a.KnownTasks(ctx)
	for _, task := range known {
		// A tracker's tasks are known only because a run has just seen them.
		if task.State == tasks.Open && task.Source == tasks.FileSource {
			saved := modTime(filepath.Join(a.Config.Dir, task.Link))
			items = append(items, newsItem{key: "task " + task.ID, given: saved, isTask: true})
		}
	}
	return items
}
