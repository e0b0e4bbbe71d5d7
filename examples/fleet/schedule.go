package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
)

// schedulePrefix and an agent's name make the id of its schedule. The prefix
// tells the fleet's schedules from others in the namespace.
const schedulePrefix = "boucle-"

// minCatchupWindow is the shortest that Temporal accepts.
const minCatchupWindow = 10 * time.Second

// A fleet is all the agents in one Temporal namespace. It keeps no state of its
// own, so its commands work from any machine.
type fleet struct {
	temporal client.Client
}

func (f fleet) schedule(ctx context.Context, name string) client.ScheduleHandle {
	return f.temporal.ScheduleClient().GetHandle(ctx, schedulePrefix+name)
}

// add is "fleet add NAME GIT_URL".
func (f fleet) add(ctx context.Context, args []string) error {
	spec := Agent{
		Name:      args[0],
		URL:       args[1],
		DeadAfter: *deadAfterFlag,
	}
	if err := checkName(spec.Name); err != nil {
		return err
	}
	if err := checkURL(spec.URL); err != nil {
		return err
	}

	every := *everyFlag
	_, err := f.temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: schedulePrefix + spec.Name,
		Spec: client.ScheduleSpec{
			Intervals: []client.ScheduleIntervalSpec{{Every: every}},
			// Without jitter, all the agents with one interval would start at the same instant.
			Jitter: every,
		},
		// This takes the place of the lock that keeps two runs apart on one machine.
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		// After the server was down, the ticks that it missed are not all made up for.
		CatchupWindow: max(every, minCatchupWindow),
		Action: &client.ScheduleWorkflowAction{
			ID:        schedulePrefix + spec.Name,
			Workflow:  Tick,
			Args:      []any{spec},
			TaskQueue: taskQueue,
		},
	})
	return err
}

var validName = regexp.MustCompile(`^\w[\w.-]{0,63}$`)

// checkName refuses a name that a worker could not give to the agent's clone.
func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name %q cannot name a folder: use up to 64 letters, digits and . _ -", name)
	}
	return nil
}

var errLoginInURL = errors.New("the URL holds a login, which would enter Temporal's history: " +
	"give the workers an SSH key or a git credential helper")

// checkURL refuses an HTTP URL with a login in it. In one for SSH, a user's name is no secret.
func checkURL(gitURL string) error {
	scheme, rest, _ := strings.Cut(gitURL, "://")
	if !strings.HasPrefix(scheme, "http") {
		return nil
	}
	parsed, err := url.Parse("//" + rest)
	if err != nil {
		// A password with odd characters has this effect, and err would quote it.
		return errLoginInURL
	}
	if parsed.User != nil {
		return errLoginInURL
	}
	return nil
}

// pause is "fleet pause NAME". An iteration in progress goes on to its end.
func (f fleet) pause(ctx context.Context, args []string) error {
	return f.schedule(ctx, args[0]).Pause(ctx, client.SchedulePauseOptions{})
}

// resume is "fleet resume NAME".
func (f fleet) resume(ctx context.Context, args []string) error {
	return f.schedule(ctx, args[0]).Unpause(ctx, client.ScheduleUnpauseOptions{})
}

// remove is "fleet remove NAME". The agent's state goes with its schedule, and its repository stays.
func (f fleet) remove(ctx context.Context, args []string) error {
	return f.schedule(ctx, args[0]).Delete(ctx)
}
