package tasks

import (
	"context"
	"errors"
	"fmt"
)

// askForFeedback finds out from each [Follower] which tasks have some.
func (b *board) askForFeedback(ctx context.Context) error {
	b.hasFeedback = map[string]bool{}
	return b.callFollowers(ctx, "the feedback from %s could not all be read: %w",
		func(ctx context.Context, follower Follower, tasks []Status) error {
			ids, err := follower.Feedback(ctx, b.it, tasks)
			for _, id := range ids {
				b.hasFeedback[id] = true
			}
			return err
		})
}

func (b *board) letFollowersRespond(ctx context.Context) error {
	return b.callFollowers(ctx, "%s has not had all that the agent has to say: %w",
		func(ctx context.Context, follower Follower, tasks []Status) error {
			return follower.Respond(ctx, b.it, tasks)
		})
}

// callFollowers words an error by format, which takes the follower's name and the error.
func (b *board) callFollowers(
	ctx context.Context, format string, call func(context.Context, Follower, []Status) error,
) error {
	var errs []error
	for _, source := range b.Sources {
		follower, ok := source.(Follower)
		if !ok {
			continue
		}
		var tasks []Status
		for _, e := range b.ledger.live() {
			tasks = append(tasks, e.Status)
		}
		err := callSource(ctx, func(ctx context.Context) error { return call(ctx, follower, tasks) })
		if err != nil {
			errs = append(errs, fmt.Errorf(format, source.Name(), err))
		}
	}
	return errors.Join(errs...)
}

// isCalledFor reports whether a person's message or a follower's feedback waits for a task.
func (b *board) isCalledFor(id string) bool { return b.hasMessage(id) || b.hasFeedback[id] }
