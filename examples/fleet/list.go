package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
)

// A row is what list says of one agent.
type row struct {
	Name      string           `json:"name"`
	Paused    bool             `json:"paused"`
	Worker    string           `json:"worker"`
	Last      boucle.Record    `json:"last"`
	Waiting   []outbox.Action  `json:"waiting"`
	Questions []inbox.Question `json:"questions,omitempty"`
}

// list is "fleet list [NAME]". It prints all that it can read before it reports
// errors, so that trouble with one agent does not hide the others.
func (f fleet) list(ctx context.Context, args []string) error {
	var errs []error
	oneAgent := len(args) > 0 && args[0] != ""
	names := args
	if !oneAgent {
		all, err := f.names(ctx)
		errs = append(errs, err)
		names = all
	}

	rows := []row{} // not nil, which JSON would print as null
	for _, name := range names {
		r, err := f.describe(ctx, name)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		rows = append(rows, r)
	}

	if *jsonFlag {
		errs = append(errs, json.NewEncoder(os.Stdout).Encode(rows))
	} else {
		errs = append(errs, printTable(rows, oneAgent))
	}
	return errors.Join(errs...)
}

// names returns the agents' names in order. With an error, it returns those that it had read.
func (f fleet) names(ctx context.Context) ([]string, error) {
	schedules, err := f.temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	if err != nil {
		return nil, err
	}
	var names []string
	for schedules.HasNext() {
		schedule, err := schedules.Next()
		if err != nil {
			slices.Sort(names)
			return names, err
		}
		if name, ok := strings.CutPrefix(schedule.ID, schedulePrefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (f fleet) describe(ctx context.Context, name string) (row, error) {
	description, err := f.schedule(ctx, name).Describe(ctx)
	if err != nil {
		return row{}, fmt.Errorf("the agent %q: %w", name, err)
	}
	handover, err := f.lastHandover(ctx, description.Info.RecentActions)
	if err != nil {
		return row{}, err
	}
	return row{
		Name:      name,
		Paused:    description.Schedule.State.Paused,
		Worker:    handover.Worker,
		Last:      handover.Last,
		Waiting:   append([]outbox.Action{}, handover.Waiting...), // never null in JSON
		Questions: handover.Questions,
	}, nil
}

// lastHandover returns the result of the newest of ticks that has one, or else the zero Handover.
func (f fleet) lastHandover(ctx context.Context, ticks []client.ScheduleActionResult) (Handover, error) {
	for _, tick := range slices.Backward(ticks) {
		id := tick.StartWorkflowResult.WorkflowID
		execution, err := f.temporal.DescribeWorkflow(ctx, id, "")
		if err != nil {
			continue // Temporal forgets a workflow that is past its retention
		}
		if execution.Status != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
			continue
		}
		var handover Handover
		if err := f.temporal.GetWorkflow(ctx, id, "").Get(ctx, &handover); err != nil {
			return Handover{}, err
		}
		return handover, nil
	}
	return Handover{}, nil
}

// printTable prints a line for each row. It quotes all text that a model may
// have written, so that none of it can command the terminal.
func printTable(rows []row, withActions bool) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tPAUSED\tLAST RUN\tOUTCOME\tWORKER\tWAITING\tDETAIL")
	for _, r := range rows {
		waiting := len(r.Waiting) + len(r.Questions)
		// The first 15 characters of an iteration's id are its start time.
		fmt.Fprintf(table, "%s\t%v\t%.15s\t%s %s\t%s\t%d\t%.120q\n",
			r.Name, r.Paused, r.Last.ID, r.Last.Outcome, r.Last.Reason, r.Worker, waiting, r.Last.Detail)
		if !withActions {
			continue
		}
		for _, question := range r.Questions {
			fmt.Fprintf(table, "\nquestion %s is open: %q %q\n", question.ID, question.Text, question.Choices)
		}
		for _, action := range r.Waiting {
			fmt.Fprintf(table, "\n%s %s is %s: %#q\n", action.Kind, action.ID, action.State, action.Args)
		}
	}
	return table.Flush()
}
