package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/tasks"
)

// Status is all that can be said of an agent at a glance. Its JSON form is what
// the command "status --json" prints.
type Status struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Agent is the agent's name.
	Agent string `json:"agent"`
	// Dir and StateDir are its folders.
	Dir      string `json:"dir"`
	StateDir string `json:"state_dir"`
	// Model names its runner.
	Model string `json:"model"`
	Health
	loop.Status
	// Schedule names the scheduler that runs it, or is empty.
	Schedule string `json:"schedule"`
	// IntervalSeconds is how often it is meant to run.
	IntervalSeconds float64 `json:"interval_seconds"`
	// Next is about when it will run again, or zero if nothing will start it.
	Next time.Time `json:"next_run,omitzero"`
	// StalledUntil is when a stall ends, or zero.
	StalledUntil time.Time `json:"stalled_until,omitzero"`
	// Failures is the present run of failed iterations.
	Failures alert.Failures `json:"failures"`
	// Today is what has been used since local midnight.
	Today boucle.Usage `json:"today"`
	// DailyUSD is the limit on that, or zero.
	DailyUSD float64 `json:"daily_usd,omitempty"`
	// Unpushed counts the commits that wait, for each pusher that can tell.
	Unpushed map[string]int `json:"unpushed"`
	// Inbox counts the things that wait for a person: see [Agent.Waiting].
	Inbox int `json:"inbox"`
	// Messages are the answers and instructions that the model has yet to deal with.
	Messages []inbox.Message `json:"messages,omitempty"`
	// Tasks counts the tasks that have not ended, by their state.
	Tasks map[tasks.State]int `json:"tasks,omitempty"`
	// Task is the one that the running iteration works on, or else the first that was begun and
	// is not in review, or nil.
	Task *tasks.Status `json:"task,omitempty"`
	// Attended says that a process wakes the agent, as [Attend] does.
	Attended bool `json:"attended,omitempty"`
	// PromptTokens is the size of the last prompt, and MaxTokens its budget.
	PromptTokens int `json:"prompt_tokens"`
	MaxTokens    int `json:"max_tokens"`
	// Warnings are what a person should know or do.
	Warnings []string `json:"warnings"`
}

// A SpendCounter is a hook that counts each iteration's usage at
// [boucle.StageDone], as [hooks.Budget] does. [Agent.Status] shows its total, and
// [Agent.Charge] hands it what was used outside an iteration.
type SpendCounter interface {
	boucle.Hook
	// Today returns what has been used since local midnight.
	Today(state *boucle.State) (boucle.Usage, error)
}

// A Staller is a part that holds the model back for a time, as [hooks.Stall] does.
type Staller interface {
	// Until returns when the wait ends, or zero if there is none.
	Until(state *boucle.State) (time.Time, error)
}

// An UnpushedCounter is a pusher that knows what waits for it, as gitpush.Pusher does.
type UnpushedCounter interface {
	// Unpushed counts the commits that have not been sent, without the network.
	Unpushed(ctx context.Context) (int, error)
}

// Status reports on the agent, without waiting for its lock and without the
// network. Whatever cannot be read becomes a warning.
//
// A part of your own adds warnings as a [boucle.Checker], at [boucle.ScopeStatus].
// It gives figures as a [SpendCounter], a [Staller] or an [UnpushedCounter].
func (a *Agent) Status(ctx context.Context) Status {
	ctx, it := a.standIn(ctx)
	s := &Status{
		Agent:     a.Config.Name,
		Dir:       a.Config.Dir,
		StateDir:  a.Config.StateDir,
		Model:     parts.Name(a.Config.Runner, "custom"),
		Unpushed:  map[string]int{},
		MaxTokens: cmp.Or(a.Config.MaxTokens, loop.DefaultMaxTokens),
		Warnings:  append([]string{}, a.Warnings...),
	}
	var err error
	s.Status, err = a.loopStatus()
	s.warnOf(err)
	s.Failures, err = alert.ReadFailures(it.State, it.Dir)
	s.warnOf(err)

	plan := a.Plan()
	s.Health = a.health(ctx, s.Status, plan)
	a.addSchedule(s, plan)
	a.addFigures(ctx, s)
	a.addInbox(ctx, s, it)
	a.addTasks(ctx, s)
	a.addLastPrompt(s)
	a.addWarnings(ctx, s)

	for i, warning := range s.Warnings {
		s.Warnings[i] = secret.Redact(warning, it.Secrets())
	}
	return *s
}

// loopStatus returns as much of the loop's status as can be read, beside any error.
func (a *Agent) loopStatus() (loop.Status, error) {
	l, err := a.Loop()
	if err != nil {
		return loop.Status{}, err
	}
	return l.Status()
}

// warnOf adds err to the warnings, unless it is nil.
func (s *Status) warnOf(err error) {
	if err != nil {
		s.Warnings = append(s.Warnings, err.Error())
	}
}

func (a *Agent) addSchedule(s *Status, plan Plan) {
	interval := cmp.Or(plan.Interval, a.Interval)
	s.Schedule = plan.Method
	s.IntervalSeconds = interval.Seconds()
	attendance, isAttended := a.attendance()
	s.Attended = isAttended
	if attendance.KeepsInterval && plan.Method == "" {
		s.Schedule = "serve"
		s.Next = a.Config.Hours.Next(latest(a.nextDue(s.Status, time.Time{}), time.Now()))
		return
	}
	if a.ScheduledElsewhere() != nil {
		return // no run is coming, and a warning says why
	}
	if newest := cmp.Or(s.Running, s.Last); newest != nil && plan.Interval > 0 {
		s.Next = newest.Started.Add(interval)
	} else if plan.Method != "" {
		s.Next = plan.Since.Add(interval)
	}
	if !s.Next.IsZero() {
		s.Next = a.Config.Hours.Next(s.Next)
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (a *Agent) addTasks(ctx context.Context, s *Status) {
	known, _ := a.KnownTasks(ctx) // the inbox has met the same error
	if a.Tasks != nil {
		s.Tasks = map[tasks.State]int{}
	}
	for _, task := range known {
		if task.State.HasEnded() {
			continue
		}
		s.Tasks[task.State]++
		isRunning := s.Running != nil && s.Running.Task == task.ID
		wasBegun := task.State == tasks.Working || task.State == tasks.Blocked && task.Iterations > 0
		if isRunning || s.Task == nil && wasBegun {
			s.Task = &task
		}
	}
}

// addFigures asks the parts for the spend, the stall and the unpushed commits.
func (a *Agent) addFigures(ctx context.Context, s *Status) {
	// Every counter sees every iteration, so one is enough.
	if counters := partsOf[SpendCounter](a); len(counters) > 0 {
		today, err := counters[0].Today(a.state())
		s.warnOf(err)
		s.Today = today
	}
	for _, budget := range hooksOfType[hooks.Budget](a) {
		if budget.DailyUSD > 0 && (s.DailyUSD == 0 || budget.DailyUSD < s.DailyUSD) {
			s.DailyUSD = budget.DailyUSD
		}
	}
	for _, part := range partsOf[Staller](a) {
		until, err := part.Until(a.state())
		s.warnOf(err)
		if until.After(s.StalledUntil) {
			s.StalledUntil = until
		}
	}
	for i, pusher := range a.Config.Pushers {
		if counter, ok := pusher.(UnpushedCounter); ok {
			count, err := counter.Unpushed(ctx)
			s.warnOf(err)
			s.Unpushed[pusherName(pusher, i)] = count
		}
	}
}

func (a *Agent) addInbox(ctx context.Context, s *Status, it *boucle.Iteration) {
	items, err := a.Waiting(ctx)
	s.warnOf(err)
	s.Inbox = len(items)
	if a.Inbox != nil {
		s.Messages, _ = a.Inbox.Messages(it) // Waiting has met the same error
	}
}

// addLastPrompt finds the last iteration that made a prompt. It also fills in
// the last iteration for a folder that only an older program has run.
func (a *Agent) addLastPrompt(s *Status) {
	const maxRecords = 200
	looked := 0
	for record, err := range a.records() {
		if err != nil {
			continue // History reports it
		}
		if s.Last == nil {
			s.Last = &record
		}
		s.PromptTokens = record.PromptTokens
		looked++
		if s.PromptTokens > 0 || looked > maxRecords {
			return
		}
	}
}

// addWarnings adds what the last iteration and the parts have for a person.
func (a *Agent) addWarnings(ctx context.Context, s *Status) {
	const maxProblems = 5
	if s.Killed != nil && a.Guard.Armed() {
		s.warnOf(fmt.Errorf("until %s has recovered the killed run, edits to protected files will be set aside",
			a.command("run")))
	}
	if s.Last != nil {
		for _, problem := range s.Last.Problems[:min(len(s.Last.Problems), maxProblems)] {
			s.Warnings = append(s.Warnings, "last run, "+problem.Source+": "+problem.Text)
		}
	}
	for _, finding := range a.Check(ctx, boucle.ScopeStatus) {
		if finding.Level != boucle.LevelOK && !slices.Contains(s.Warnings, finding.Message) {
			s.Warnings = append(s.Warnings, finding.Message)
		}
	}
}
