package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/text"
)

// shownKey holds the digest of each action as a person last saw it in full.
const shownKey = "shown"

func (a *app) actionsCmd() *cobra.Command {
	one := func(use, short string, args cobra.PositionalArgs, f func(outbox.Action, []string) error) *cobra.Command {
		verb, _, _ := strings.Cut(use, " ")
		return a.onAgent(use, short, "boucle actions "+verb+" 3fa2c1d0", args, func(args []string) error {
			actions, err := a.Outbox.List(a.it)
			action, notFound := pick(actions, func(action outbox.Action) string { return action.ID }, args[0], "action")
			if err := cmp.Or(err, notFound); err != nil {
				return err
			}
			return f(action, args[1:])
		})
	}
	return group("actions", "Review what the agent wants to send",
		a.onAgent("list", "List what waits, and what ended in the last 30 days", "boucle actions list", cobra.NoArgs, func([]string) error {
			actions, err := a.Outbox.List(a.it)
			if err != nil {
				return err
			}
			return list(a, actions, "No actions.", "ID KIND STATE WHAT", func(action outbox.Action) []string {
				return []string{action.ID, action.Kind, string(action.State), text.Line(cmp.Or(action.Detail, string(action.Args)), 80)}
			})
		}),
		one("show ID", "Show one in full", cobra.ExactArgs(1), func(action outbox.Action, _ []string) error {
			if !a.inIteration() {
				if err := a.plans().Save(shownKey, map[string]string{action.ID: action.Digest()}); err != nil {
					return err
				}
			}
			return a.showAction(action)
		}),
		one("approve ID", "Let one go out with the next run, exactly as it is now", cobra.ExactArgs(1), func(action outbox.Action, _ []string) error {
			var shown map[string]string
			if err := cmp.Or(a.onlyPerson(), a.plans().Load(shownKey, &shown)); err != nil {
				return err
			}
			if seen, ok := shown[action.ID]; ok && seen != action.Digest() {
				return errors.New(`it has changed since you looked: read it again with "boucle actions show"`)
			}
			if err := errors.Join(a.Outbox.Approve(a.it, action), a.plans().Delete(shownKey)); err != nil {
				return err
			}
			action.State, action.Detail = outbox.Approved, "It goes out with the next run."
			return a.showAction(action)
		}),
		one("reject ID [REASON]", "End one, and tell the model why", cobra.RangeArgs(1, 2), func(action outbox.Action, rest []string) error {
			if err := a.onlyPerson(); err != nil {
				return err
			}
			if err := a.Outbox.Reject(a.it, action, arg(rest, 0, "")); err != nil {
				return err
			}
			action.State, action.Detail = outbox.Rejected, arg(rest, 0, "")
			return say(a, action, "Rejected %s.", action.ID)
		}))
}

func (a *app) showAction(action outbox.Action) error {
	return show(a, action, func() {
		var args strings.Builder
		enc := json.NewEncoder(&args)
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		_ = enc.Encode(action.Args) // the outbox has decoded it
		a.printf("%s %s is %s. %s\n%s", action.Kind, action.ID, action.State, action.Detail, args.String())
	})
}

// act takes an action at once for a person, and queues it inside an iteration.
func act[Args any](a *app, kind string, args Args, afterPush bool) error {
	raw, err := json.Marshal(args)
	if err != nil {
		return err
	}
	request := outbox.Request{Kind: kind, Args: raw, AfterPush: afterPush}
	switch {
	case mcpserve.InModel(): // a sandbox may hide the state from this process
		if afterPush {
			raw = append([]byte(`{"after_push":true,`), raw[1:]...)
		}
		res, err := mcpserve.Call(a.ctx, kind, raw)
		if err != nil {
			return err
		}
		return say(a, res.Data, "%s", res.Text)
	case a.inIteration():
		action, err := a.Outbox.Queue(a.it, request)
		if err != nil {
			return err
		}
		return say(a, action, "Queued as %s (%s).", action.ID, action.State)
	}
	result, err := a.Outbox.Send(a.ctx, a.it, request)
	if err != nil {
		return err
	}
	return say(a, outbox.Action{Request: request, State: outbox.Sent, Detail: result}, "%s", result)
}

func notSetUp(table string) error {
	return fmt.Errorf("this is not set up: set [%s] credential in boucle.toml", table)
}
