package loop_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
)

func TestTheLoopStopsARunnerThatPassesTheCap(t *testing.T) {
	r := newRig(t)
	r.MaxCostUSD = 2
	// This runner minds its context and nothing else, and returns no usage.
	r.Runner = boucle.RunnerFunc(func(ctx context.Context, req boucle.Request) (boucle.Response, error) {
		testenv.Write(t, req.Dir, "work", "1")
		for spent := 1.0; ctx.Err() == nil && spent < 100; spent++ {
			req.Report(boucle.Event{Usage: boucle.Usage{CostUSD: spent}})
		}
		return boucle.Response{}, ctx.Err()
	})
	it := r.run("failed model")
	testenv.Contains(t, it.Detail, "$3.00", "over the $2.00 of loop.Config.MaxCostUSD")
	testenv.Equal(t, "cost", it.CostUSD, 3)
	testenv.Equal(t, "the work was kept", it.Commit != "", true)
}

func TestAnEmptyAnswerIsOKOnlyAfterWork(t *testing.T) {
	usesTool := func(_ context.Context, req boucle.Request) error {
		req.Report(boucle.Event{Tool: "post"})
		return nil
	}
	r := newRig(t,
		step{Text: " ", Files: files{"work": "1"}},
		step{Err: fmt.Errorf("it gave an %w", boucle.ErrEmptyAnswer), Files: files{"work": "2"}},
		step{Text: " ", Do: usesTool},
		step{Text: " "},
	)
	for _, want := range []string{"ok", "ok", "ok", "failed model"} {
		r.run(want)
	}
}

func TestWhatIsForTheOperatorStaysOutOfThePrompt(t *testing.T) {
	r := newRig(t)
	r.Hooks = []boucle.Hook{boucle.On(boucle.StagePreRun, func(_ context.Context, it *boucle.Iteration) error {
		it.AddProblem(boucle.Problem{Source: "test", Text: "raise the limit", ForOperator: true})
		for i := range 1000 {
			it.AddProblem(boucle.Problem{Source: "test", Text: fmt.Sprint("fix file ", i)})
		}
		return nil
	})}
	var prompt string
	r.Runner = boucle.RunnerFunc(func(_ context.Context, req boucle.Request) (boucle.Response, error) {
		prompt = req.Prompt
		return boucle.Response{Text: "Done.", Warnings: []string{"remove that file"}}, nil
	})
	r.run("ok")
	testenv.Contains(t, fmt.Sprint(r.run("ok").Problems), "raise the limit", "remove that file")
	testenv.Contains(t, prompt, "Last iteration", "fix file 0", "Notices", "fix file 0", "980 more problems")
	testenv.Lacks(t, prompt, "raise the limit", "remove that file", "fix file 999")
}

func TestNoModelIsCalledWithNowhereToWork(t *testing.T) {
	r := newRig(t)
	pushes := 0
	r.Pushers = []boucle.Pusher{countingPusher(&pushes)}
	mistyped := boucle.WorkTree{Name: "code", Dir: filepath.Join(testenv.Dir(t), "cdoe")}
	r.WorkTrees = []boucle.WorkTree{mistyped}

	it := r.run("failed commit")
	testenv.Contains(t, it.Detail, "no model is called", mistyped.Dir)
	testenv.Equal(t, "needs a person", it.NeedsPerson, true)
	testenv.Equal(t, "calls", len(r.model.Requests()), 0)
	testenv.Equal(t, "pushes of earlier work", pushes, 1)

	// One bad repository beside a good one stops nothing.
	r.WorkTrees = append(r.WorkTrees, boucle.WorkTree{Name: "docs", Dir: testenv.Repo(t)})
	r.run("failed commit")
	testenv.Equal(t, "calls", len(r.model.Requests()), 1)
}

func TestNoModelIsCalledInARepositoryThatCannotBeWritten(t *testing.T) {
	if testenv.RanWithoutRoot(t) {
		return
	}
	r := newRig(t)
	objects := filepath.Join(r.Dir, ".git/objects")
	testenv.Must(t, os.Chmod(objects, 0o555))
	testenv.Contains(t, r.run("failed commit").Detail, objects+" cannot be written")
	testenv.Equal(t, "calls", len(r.model.Requests()), 0)
	testenv.Must(t, os.Chmod(objects, 0o755))
	r.run("ok")
}

func TestALimitsEndIsBelievedOnlyForAMonth(t *testing.T) {
	r := newRig(t, step{Err: &boucle.QuotaError{ResetAt: time.Now().AddDate(10, 0, 0)}})
	r.run("skipped quota")
	status, err := r.loop().Status()
	testenv.Must(t, err)
	testenv.Equal(t, "the wait", time.Until(status.Wait.Until).Round(time.Hour), time.Hour)
}

func TestHours(t *testing.T) {
	// 4 January 2027 is a Monday.
	at := func(day, hour int) time.Time { return time.Date(2027, time.January, day, hour, 0, 0, 0, time.Local) }
	office := loop.Hours{From: 8 * time.Hour, To: 20 * time.Hour, Days: []time.Weekday{time.Monday, time.Friday}}
	night := loop.Hours{From: 22 * time.Hour, To: 6 * time.Hour, Days: []time.Weekday{time.Friday}}
	for _, c := range []struct {
		hours     loop.Hours
		now, want time.Time
	}{
		{loop.Hours{}, at(4, 3), at(4, 3)},
		{office, at(4, 7), at(4, 8)},
		{office, at(4, 8), at(4, 8)},
		{office, at(4, 20), at(8, 8)},
		{night, at(8, 3), at(8, 22)},
		{night, at(9, 3), at(9, 3)},
		{night, at(9, 6), at(15, 22)},
		{loop.Hours{Days: []time.Weekday{time.Sunday}}, at(4, 0), at(10, 0)},
	} {
		testenv.Equal(t, fmt.Sprint(c.hours, " at ", c.now), c.hours.Next(c.now).String(), c.want.String())
	}
	testenv.Equal(t, "a daily run is made up for", office.NextStart(at(4, 3), 24*time.Hour), at(4, 8))
	testenv.Equal(t, "an hourly one ticks on", office.NextStart(at(4, 3), time.Hour), at(4, 4))

	_, err := loop.New(loop.Config{Dir: t.TempDir(), Runner: newRig(t).model, Hours: loop.Hours{From: -1}})
	testenv.Fails(t, err, "Hours")
}

func TestTheNextTimeIsWithinTheHoursAndAWeek(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		clock := rapid.Map(rapid.IntRange(0, 24*60-1), func(m int) time.Duration {
			return time.Duration(m) * time.Minute
		})
		day := rapid.Map(rapid.IntRange(0, 6), func(d int) time.Weekday { return time.Weekday(d) })
		hours := loop.Hours{
			From: clock.Draw(rt, "from"),
			To:   clock.Draw(rt, "to"),
			Days: rapid.SliceOf(day).Draw(rt, "days"),
		}
		now := time.Unix(rapid.Int64Range(1.7e9, 1.9e9).Draw(rt, "now"), 0)

		next := hours.Next(now)
		isLate := next.After(now) && hours.Include(next.Add(-time.Second))
		if next.Before(now) || next.Sub(now) > 15*24*time.Hour || !hours.Include(next) || isLate {
			rt.Fatalf("the next time is %v", next)
		}
	})
}
