package outbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

const sendTimeout = 5 * time.Minute

// Name returns "outbox".
func (Outbox) Name() string { return "outbox" }

// Gather returns a section for each action that is in the queue, or has ended
// since the model last heard.
func (o Outbox) Gather(_ context.Context, it *boucle.Iteration) (sections []boucle.Section, err error) {
	l := ledger{}
	if err := it.State.Load(ledgerKey, &l); err != nil {
		return nil, err
	}
	actions, err := o.List(it)
	for _, a := range actions {
		if !l[a.ID].Heard {
			sections = append(sections, boucle.Section{
				Title: heading(a), Text: strings.TrimSpace(a.Detail + "\n" + text.Head(string(a.Args), 400)),
				// That a person said no is news; that a reply went out is not.
				Priority: boucle.PriorityHigh, Volatile: a.State != Rejected,
			})
		}
	}
	return sections, err
}

func heading(a Action) string {
	return fmt.Sprintf("Action %s: %s (%s)", a.ID, a.State, text.Line(a.Kind, 60))
}

// Handle implements [boucle.Hook].
func (o Outbox) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage == boucle.StagePostContext {
		for _, k := range o.Kinds {
			tool, err := o.tool(it, k)
			if err != nil {
				return err
			}
			it.Tools = append(it.Tools, tool)
		}
	}
	if stage != boucle.StageAct && stage != boucle.StageDone {
		return nil
	}
	actions, err := o.List(it)
	if len(actions) == 0 {
		return err
	}
	if stage == boucle.StageAct {
		return o.act(ctx, it, actions)
	}
	problems := it.Snapshot().Problems
	return o.locked(it, func(l ledger, _ []Action) error {
		for _, a := range actions {
			if p, ok := notice(a); ok && slices.Contains(problems, p) {
				l.change(a, func(e *entry) { e.Noticed = string(a.State) + a.Digest() })
			}
			if a.State.ended() && it.Answer != "" && slices.ContainsFunc(it.Sections, func(s boucle.Section) bool { return s.Title == heading(a) }) {
				l.change(a, func(e *entry) { e.Heard = true })
			}
		}
		return nil
	})
}

// notice returns what a person is told of an action that waits for one.
func notice(a Action) (boucle.Problem, bool) {
	advice, ok := map[State]string{
		Waiting:   `waits for approval. Read it with "boucle actions show %s", then approve or reject it`,
		Uncertain: `may or may not have been sent. Look, then run "boucle actions approve %s" to send it again, or reject it`,
		Manual:    `has to be done by a person. Read it with "boucle actions show %s", and reject it when that is done`,
	}[a.State]
	return boucle.Problem{Source: "outbox", NeedsPerson: true, Key: string(a.State) + a.Digest(), Text: "an action of the kind " + a.Kind + " " + fmt.Sprintf(advice, a.ID)}, ok
}

func (o Outbox) act(ctx context.Context, it *boucle.Iteration, actions []Action) error {
	// After any failure to commit or push, the remote lacks some of the work.
	unpushed := it.Reason == boucle.ReasonCommit || slices.ContainsFunc(it.Pushes, func(p boucle.PushResult) bool { return p.Error != "" }) ||
		slices.ContainsFunc(it.Snapshot().Problems, func(p boucle.Problem) bool { return p.Source == string(boucle.ReasonCommit) })
	// Failures count against their own kind, so that one dead service holds up no other.
	sent, tried := 0, map[string]int{}
	for _, a := range actions {
		early := unpushed && (a.AfterPush || o.AfterPush)
		if a.State != Queued && a.State != Approved || early || max(sent, tried[a.Kind]) >= o.limit() || ctx.Err() != nil {
			continue
		}
		ok, err := o.attempt(ctx, it, a)
		if err != nil {
			return err
		}
		if tried[a.Kind]++; ok {
			sent++
		}
	}
	return o.locked(it, func(l ledger, actions []Action) (errs error) {
		for _, a := range actions {
			if p, ok := notice(a); ok && l[a.ID].Noticed != string(a.State)+a.Digest() {
				it.AddProblem(p)
			}
			if !a.State.ended() {
				continue
			}
			from := queueDir + "/" + a.ID + ".json"
			err := write(it.Dir, doneDir, a)
			if err == nil {
				err = os.Remove(filepath.Join(it.Dir, from))
			}
			it.Receipts, errs = append(it.Receipts, from, doneDir+"/"+a.ID+".json"), errors.Join(errs, err)
		}
		return errs
	})
}

// attempt sends a. It notes the attempt first, so that a crash leaves a trace.
func (o Outbox) attempt(ctx context.Context, it *boucle.Iteration, a Action) (sent bool, err error) {
	var before entry
	due := false
	err = o.locked(it, func(l ledger, _ []Action) error {
		now := o.judge(it, a, l).State // a person may have rejected it just now
		if before, due = l[a.ID], now == Queued || now == Approved; due && before.Attempted.IsZero() {
			l.change(a, func(e *entry) { e.Attempted = time.Now().UTC() })
		}
		return nil
	})
	if err != nil || !due {
		return false, err
	}
	k, _ := o.kind(a.Kind)
	ctx, cancel := proc.WithTimeout(ctx, sendTimeout)
	defer cancel()
	result, sendErr := k.Send(ctx, a)

	return sendErr == nil, o.locked(it, func(l ledger, _ []Action) error {
		l.change(a, func(e *entry) {
			switch {
			case sendErr == nil:
				e.State = Sent
			case errors.Is(sendErr, ErrRefused):
				e.State = Failed
			case errors.Is(sendErr, ErrManual):
				e.State = Manual
			case errors.Is(sendErr, ErrNotSent) || errors.Is(sendErr, boucle.ErrAuth):
				e.Attempted = before.Attempted
			}
			if sendErr != nil {
				result = sendErr.Error()
			}
			e.Detail = text.Line(secret.Redact(result, it.Secrets()), 2000)
			if sendErr != nil && e.State != Manual {
				p := boucle.Problem{Source: "outbox", Key: a.Kind, Text: fmt.Sprintf("%s %s: %s", a.Kind, a.ID, e.Detail), NeedsPerson: boucle.NeedsPerson(sendErr)}
				if e.State == Failed && e.Approved != "" { // a person believes that it went out
					p.Key, p.NeedsPerson = a.ID, true
				}
				it.AddProblem(p)
			}
		})
		return nil
	})
}
