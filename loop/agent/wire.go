package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/tasks"
)

// A wiring makes an Agent's parts from its configuration. Each service is wired
// in a wire_*.go file of its own, and this file puts the parts in order.
type wiring struct {
	*Agent
	toml   *config.Config
	source source
	// partErr is the first reason why a part could not be made. Unlike an error
	// in the files, it may be hidden in Agent.Err by an earlier one.
	partErr error
	// ownModel is the runner that the configuration names first.
	ownModel boucle.LLMRunner
	// consultOffered says that the panel's tool has been added, so that a user may take it out again.
	consultOffered bool
	// taskRepos are the repositories with a branch for each task.
	taskRepos []tasks.Repo
}

// wire fills in the Agent. A step may use the parts of the steps before it.
func (w *wiring) wire() {
	w.applyUndoneLimits()
	w.wireLoop()
	w.wireCredentials()
	w.wireModels()
	w.wireMemory()
	w.wireScripts()
	w.wireRepos()
	w.wireGuards()
	w.wireOutbox()
	w.wireLinear()
	w.wireLate()
	w.wireAlerts()
	w.wireInbox()
	w.wireTasks()
	commits := &contextsrc.Commits{CommitEmail: w.toml.Git.CommitEmail}
	w.Config.Hooks = w.hooksInOrder(commits)
	w.Config.Sources = w.sourcesInOrder(commits)
	w.Config.ScreenTriggers = w.screened
	if w.GitHub != nil {
		w.AddGitHub(w.GitHub)
	}
	w.warnOfOlderFiles()
	w.warnOfMissingPaths()
	w.warnOfModelSettings()
}

// hooksInOrder lists the hooks. At each stage, an error keeps the later ones
// from being called.
func (w *wiring) hooksInOrder(commits *contextsrc.Commits) []boucle.Hook {
	list := []boucle.Hook{
		// The preflight fails a broken configuration, and learns the secrets
		// before anything can log one. It runs nothing from the folder.
		&preflight{wiring: w},
		// The guard undoes the model's changes to scripts before any is run.
		w.Guard,
		// A person hears of a safeguard that has gone before anything is spent without it.
		safeguardWatch{agent: w.Agent},
		// Secrets are taken out of a commit before another hook sees it.
		hooks.Secrets{Allow: w.toml.Security.AllowSecrets},
		// A pause or a message from the chat counts before anything decides on a skip.
		w.Inbox,
		commits,
		// The budget comes before the parts that may spend.
		w.Budget,
		// The operator's scripts may skip the call, or change the prompt.
		w.HookScripts,
		// A script may have added a task by the time that the queue chooses one.
		w.tasksHook(),
		// These two add their tools, and the outbox sends after the push.
		w.Plugins,
		w.Outbox,
		// A pull or a script may have brought goals by the time that this looks for them.
		w.lossCheck(),
		moveCheck{agent: w.Agent},
	}
	// The stall check compares the prompt's inputs once the others have had their say.
	if w.toml.Loop.StallAfter > 0 {
		list = append(list, w.stallCheck())
	}
	// The alerter reports the problems of all the others. It is a
	// boucle.LastHook, so it also follows any hook that a user appends.
	return append(list, w.Alerts)
}

// sourcesInOrder lists the sources. What changes least comes first, so that a
// provider can cache the start of the prompt. The inbox is usually empty, and comes
// early since a prompt that a hook has made too long loses its end.
func (w *wiring) sourcesInOrder(commits *contextsrc.Commits) []boucle.ContextSource {
	list := []boucle.ContextSource{w.goals(), w.Inbox}
	if w.Tasks != nil {
		list = append(list, w.screened(w.Tasks))
	}
	list = append(list, w.StateFile)
	if w.toml.Memory.RecallTokens > 0 {
		list = append(list, w.screened(w.recall()))
	}
	list = append(list, contextsrc.Actions{}, w.screened(w.Outbox), w.screened(w.ContextScripts))
	if w.Linear != nil {
		list = append(list, w.screened(w.Linear))
	}
	return append(list, w.screened(commits), contextsrc.System{Memory: w.StateFile})
}

func (w *wiring) goals() contextsrc.Goals { return contextsrc.Goals{Optional: w.Tasks != nil} }

// screeningAllowance is the time that a source gets, beyond a script's, for its
// text to be screened.
const screeningAllowance = 90 * time.Second

const mebibyte = 1 << 20

// wireLoop sets what belongs to no part.
func (w *wiring) wireLoop() {
	w.Interval = time.Duration(w.toml.Schedule.Interval)
	w.Scheduler = w.toml.Schedule.Method
	hours := w.toml.Schedule.Hours
	w.Config.Hours = loop.Hours{From: hours[0], To: hours[1], Days: w.toml.Schedule.Days}
	w.Config.Name = cmp.Or(w.toml.Agent.Name, filepath.Base(w.Config.Dir))
	w.Config.LogDir = w.path(w.toml.Loop.LogDir)
	w.Config.MaxTokens = w.toml.Loop.MaxTokens
	w.Config.MaxCostUSD = w.toml.Budget.IterationUSD
	w.Config.ModelTimeout = w.toml.Loop.LLMTimeout.Duration()
	w.Config.SourceTimeout = max(loop.DefaultSourceTimeout, w.toml.Loop.ScriptTimeout.Duration()+screeningAllowance)
	w.Config.MaxFileBytes = int64(w.toml.Git.MaxFileMB * mebibyte)
	w.Config.SubjectPrefix = w.toml.Git.SubjectPrefix
	w.Config.CommitName = w.toml.Git.CommitName
	w.Config.CommitEmail = w.toml.Git.CommitEmail
}

// fail makes the configuration unusable. The first reason is the one reported.
func (w *wiring) fail(err error) {
	if w.partErr == nil {
		w.partErr = err
	}
	if w.Err == nil {
		w.Err = err
	}
}

func (w *wiring) warnf(format string, args ...any) {
	w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
}

// path resolves a path from the configuration, which is relative to the agent folder.
func (w *wiring) path(p string) string { return paths.In(w.Config.Dir, p) }

// relative returns p relative to the agent folder, and whether it is in there.
func (w *wiring) relative(p string) (string, bool) {
	return paths.Within(w.Config.Dir, w.path(p))
}
