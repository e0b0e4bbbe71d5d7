package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
)

const prefix = "boucle-"

type fleet struct{ client.Client }

func (f fleet) schedule(ctx context.Context, name string) client.ScheduleHandle {
	return f.ScheduleClient().GetHandle(ctx, prefix+name)
}

func (f fleet) add(ctx context.Context, a Agent, every time.Duration) error {
	if !regexp.MustCompile(`^\w[\w.-]{0,63}$`).MatchString(a.Name) {
		return fmt.Errorf("the name %q cannot name a folder: use up to 64 letters, digits and . _ -", a.Name)
	}
	if scheme, rest, _ := strings.Cut(a.URL, "://"); strings.HasPrefix(scheme, "http") {
		if u, err := url.Parse("//" + rest); err != nil || u.User != nil {
			return errors.New("the URL holds a login, which would enter Temporal's history: give the workers an SSH key or a git credential helper")
		}
	}
	_, err := f.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID:      prefix + a.Name,
		Spec:    client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: every}}, Jitter: every},
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: max(every, 10*time.Second),
		Action: &client.ScheduleWorkflowAction{ID: prefix + a.Name, Workflow: Tick, Args: []any{a}, TaskQueue: taskQueue},
	})
	return err
}

// A row is what list says of one agent.
type row struct {
	Name    string          `json:"name"`
	Paused  bool            `json:"paused"`
	Worker  string          `json:"worker"`
	Last    boucle.Record   `json:"last"`
	Waiting []outbox.Action `json:"waiting"`
}

func (f fleet) describe(ctx context.Context, name string) (row, error) {
	d, err := f.schedule(ctx, name).Describe(ctx)
	if err != nil {
		return row{}, fmt.Errorf("the agent %q: %w", name, err)
	}
	var baton Baton
	for _, action := range slices.Backward(d.Info.RecentActions) {
		id := action.StartWorkflowResult.WorkflowID
		// One that is still running, or is past its retention, has nothing to say.
		if run, err := f.DescribeWorkflow(ctx, id, ""); err == nil && run.Status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
			if err := f.GetWorkflow(ctx, id, "").Get(ctx, &baton); err != nil {
				return row{}, err
			}
			break
		}
	}
	return row{name, d.Schedule.State.Paused, baton.Worker, baton.Last, append([]outbox.Action{}, baton.Waiting...)}, nil
}

func (f fleet) names(ctx context.Context) (names []string, err error) {
	all, err := f.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && all.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = all.Next(); err == nil && strings.HasPrefix(entry.ID, prefix) {
			names = append(names, entry.ID[len(prefix):])
		}
	}
	return slices.Sorted(slices.Values(names)), err
}

func (f fleet) list(ctx context.Context, only string, asJSON bool) (err error) {
	names, rows := []string{only}, []row{}
	if only == "" {
		names, err = f.names(ctx)
	}
	for _, name := range names {
		r, describeErr := f.describe(ctx, name)
		if err = errors.Join(err, describeErr); describeErr == nil {
			rows = append(rows, r)
		}
	}
	if asJSON {
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(rows))
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "NAME\tPAUSED\tLAST RUN\tOUTCOME\tWORKER\tWAITING\tDETAIL")
	for _, r := range rows { // %q keeps a model's text from commanding the terminal
		fmt.Fprintf(w, "%s\t%v\t%.15s\t%s %s\t%s\t%d\t%.120q\n", r.Name, r.Paused, r.Last.ID, r.Last.Outcome, r.Last.Reason, r.Worker, len(r.Waiting), r.Last.Detail)
		for _, a := range r.Waiting {
			if only != "" {
				fmt.Fprintf(w, "\n%s %s is %s: %#q\n", a.Kind, a.ID, a.State, a.Args)
			}
		}
	}
	return errors.Join(err, w.Flush())
}

// decide puts a decision in the schedule, from where the next tick takes it.
func (f fleet) decide(ctx context.Context, name, id string, approve bool) error {
	r, err := f.describe(ctx, name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(r.Waiting, func(a outbox.Action) bool { return a.ID == id })
	if i < 0 {
		return fmt.Errorf(`no action %q waits: see "fleet list %s"`, id, name)
	}
	err = f.schedule(ctx, name).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		var a Agent
		action := in.Description.Schedule.Action.(*client.ScheduleWorkflowAction)
		err := converter.GetDefaultDataConverter().FromPayload(action.Args[0].(*common.Payload), &a)
		made := time.Now()
		if n := len(a.Decisions); n > 0 && !made.After(a.Decisions[n-1].Made) { // another person's clock is ahead
			made = a.Decisions[n-1].Made.Add(time.Millisecond)
		}
		a.Decisions = append(a.Decisions[max(0, len(a.Decisions)-99):], Decision{r.Waiting[i].Digest(), approve, made})
		action.Args = []any{a}
		return &client.ScheduleUpdate{Schedule: &in.Description.Schedule}, err
	}})
	if err == nil && approve {
		fmt.Printf("Approved, to go out with the next run: %#q\n", r.Waiting[i].Args)
	}
	return err
}
