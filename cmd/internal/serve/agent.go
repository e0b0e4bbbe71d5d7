package serve

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/tasks"
)

// The bounds on an agent's page. With them it takes as long after a year as after a month.
const (
	chartDays    = 30
	chartRecords = 3000
	listedRows   = 12
	// maxLiveTasks and maxEndedTasks are for each state.
	maxLiveTasks  = 50
	maxEndedTasks = 10
	maxMessages   = 20
)

var statesInOrder = []tasks.State{tasks.Blocked, tasks.Review, tasks.Working, tasks.Open, tasks.Done, tasks.Dropped}

type agentPage struct {
	frame
	Status agent.Status
	// NotWoken says why the server starts no run of the agent, or is empty.
	NotWoken string
	IsPaused bool
	// CanResume says that there is a wait which a person can end.
	CanResume bool
	Inbox     inboxView

	// Queue is nil for an agent without tasks.
	Queue      *tasks.Queue
	TaskGroups []taskGroup

	History report.History
	// Earlier is the query for the days before these, or "".
	Earlier string
}

// A taskGroup is the first of the tasks in one state.
type taskGroup struct {
	State tasks.State
	Tasks []tasks.Status
	// Count is of them all, and More of those that are left out.
	Count, More int
}

func (s *Server) showAgent(v *visit) error {
	end, err := v.before()
	if err != nil {
		return err
	}
	page := agentPage{frame: s.frame(v, v.Name), NotWoken: v.whyNotWoken(), Queue: v.Agent.Tasks}
	page.Tab = "overview"
	page.Events = v.events()
	one := summarize(v.ctx, v.member)
	page.Status = one.Status
	page.Status.Messages = one.Status.Messages[:min(len(one.Status.Messages), maxMessages)]
	page.Inbox = newInboxView(v.ctx, []summary{one}, "")

	wait := one.Status.Wait
	page.IsPaused = wait != nil && wait.Reason == boucle.ReasonPaused
	page.CanResume = wait != nil && wait.Reason != boucle.ReasonOffHours || !one.Status.StalledUntil.IsZero()
	known, _ := v.Agent.KnownTasks(v.ctx) // the status warns of the error
	page.TaskGroups = groupTasks(known)
	page.History, page.Earlier = v.chart(end, time.Duration(one.Status.IntervalSeconds*float64(time.Second)))
	return s.render(v, "agent", page)
}

func groupTasks(all []tasks.Status) []taskGroup {
	var groups []taskGroup
	for _, state := range statesInOrder {
		own := slices.DeleteFunc(slices.Clone(all), func(task tasks.Status) bool { return task.State != state })
		shown := min(len(own), maxLiveTasks)
		if state.HasEnded() {
			shown = min(len(own), maxEndedTasks)
		}
		if len(own) > 0 {
			group := taskGroup{State: state, Tasks: own[:shown], Count: len(own), More: len(own) - shown}
			groups = append(groups, group)
		}
	}
	return groups
}

// chart returns the history of the latest days before end, and the query for the days before those.
func (v *visit) chart(end time.Time, interval time.Duration) (report.History, string) {
	records, hasMore := v.history(end, chartRecords)
	if len(records) == 0 {
		return report.History{}, ""
	}
	// An agent that has long been silent shows its last days of work, and a week of the silence.
	last := cmp.Or(end, time.Now()).Add(-time.Nanosecond).Local()
	if weekLater := records[0].Started.AddDate(0, 0, 7); weekLater.Before(last) {
		last = weekLater.Local()
	}
	start := midnight(last).AddDate(0, 0, 1-chartDays)
	if oldest := records[len(records)-1].Started.Local(); hasMore && oldest.After(start) {
		// A day of which only a part was read is left out, unless it is the only one.
		start = oldest
		if nextDay := midnight(oldest).AddDate(0, 0, 1); !records[0].Started.Before(nextDay) {
			start = nextDay
		}
	}
	shown := slices.DeleteFunc(slices.Clone(records), func(rec boucle.Record) bool { return rec.Started.Before(start) })

	view := report.View{Interval: interval, End: last, MaxDays: chartDays, MaxRows: listedRows, Link: v.iterations()}
	if hasMore || len(shown) < len(records) {
		return view.Of(shown), report.Before(start)
	}
	return view.Of(shown), ""
}

func midnight(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}

func (s *Server) showTask(v *visit) error {
	details, err := v.Agent.ShowTask(v.ctx, v.r.URL.Query().Get("id"))
	if details.ID == "" {
		return withStatus(http.StatusNotFound, err)
	}
	recent, _ := v.history(time.Time{}, chartRecords)
	own := slices.DeleteFunc(recent, func(rec boucle.Record) bool { return rec.Task != details.ID })
	view := report.View{MaxRows: iterationsOnAPage, Unfolded: true, Link: v.iterations()}
	return s.render(v, "task", struct {
		frame
		Task       tasks.Details
		Iterations report.List
	}{frame: s.frame(v, details.Title), Task: details, Iterations: view.List(own)})
}
