package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// triggerShare is the part of the prompt's budget that the sections may take: one in so many.
	triggerShare = 3
	// maxTriggerTries is how many calls may fail with a section in their prompt, since each may be paid for.
	maxTriggerTries = 3
)

// takeTriggers makes this the run that they have asked for. Trouble with them fails no iteration.
func (r *run) takeTriggers(context.Context) error {
	var t triggers
	if err := r.local.Load(layout.TriggersKey, &t); err != nil {
		r.tellOperator(triggerSource, err)
	}
	if !t.Wanted && len(t.Sections) == 0 {
		return nil
	}
	r.chooseSections(t.Sections)
	if r.it.DryRun || r.isClosed() {
		return nil
	}
	err := r.updateTriggers(func(current *triggers) {
		current.Wanted = false
		r.chooseSections(current.Sections)
	})
	if err != nil {
		r.tellOperator(triggerSource, err)
	}
	return nil
}

// chooseSections marks the oldest that fit whole, and keeps them for the prompt. Only one that can never fit is cut.
func (r *run) chooseSections(waiting []savedSection) {
	r.triggered = nil
	room := r.cfg.MaxTokens / triggerShare
	for i, saved := range waiting {
		tokens := text.Tokens(saved.Text)
		if tokens > room && i > 0 {
			break
		}
		if tokens > room {
			saved.Text = text.HeadTokens(saved.Text, room) + cutMark
		}
		room -= tokens
		waiting[i].TakenBy = r.it.ID
		r.triggered = append(r.triggered, boucle.Section{
			Title:    saved.Title,
			Text:     saved.Text,
			Trusted:  saved.Trusted,
			Priority: saved.Priority,
			Volatile: saved.Volatile,
		})
	}
	r.it.Woken = len(r.triggered) > 0
}

// sources returns the configured sources, and after them one for the sections of the triggers.
func (r *run) sources() []boucle.ContextSource {
	if len(r.triggered) == 0 {
		return r.cfg.Sources
	}
	plain := boucle.SourceFunc(triggerSource, func(context.Context, *boucle.Iteration) ([]boucle.Section, error) {
		return slices.Clone(r.triggered), nil
	})
	// The user's function is called during the gathering, where a panic is caught.
	gather := func(ctx context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
		if r.cfg.ScreenTriggers == nil {
			return plain.Gather(ctx, it)
		}
		return r.cfg.ScreenTriggers(plain).Gather(ctx, it)
	}
	return append(slices.Clip(r.cfg.Sources), boucle.SourceFunc(triggerSource, gather))
}

// settleTriggers drops the sections that the model has read, and asks for a further run if others had no
// room. After a stop it withdraws that wish, since a run would push the work before the person could undo it.
func (r *run) settleTriggers(rec boucle.Record) {
	wasStopped := rec.Reason == boucle.ReasonStopped
	wereTried := len(r.triggered) > 0 && r.modelCalled
	if !wasStopped && !wereTried {
		return
	}
	wereRead := wereTried && r.promptDelivered && hasWholeTriggers(rec)
	err := r.updateTriggers(func(t *triggers) {
		var kept []savedSection
		for _, saved := range t.Sections {
			switch {
			case saved.TakenBy != rec.ID || !wereTried:
				kept = append(kept, saved)
			case wereRead:
			case wasStopped: // it may be the very thing that the person wants stopped
				r.reportDropped(saved, "its iteration was stopped", false)
			case !r.mayBeTheirFault(rec):
				kept = append(kept, saved)
			case saved.Tries+1 < maxTriggerTries:
				saved.Tries++
				kept = append(kept, saved)
			default:
				r.reportDropped(saved, fmt.Sprintf("%d calls have failed or had no room for it", maxTriggerTries), true)
			}
		}
		t.Sections = kept
		t.Wanted = !wasStopped && (t.Wanted || wereRead && len(kept) > 0)
	})
	if err != nil {
		r.tellOperator(triggerSource, err)
	}
}

// hasWholeTriggers reports whether their source has worked, and the budget has cut nothing of it.
func hasWholeTriggers(rec boucle.Record) bool {
	hasFailed := slices.ContainsFunc(rec.Problems, func(p boucle.Problem) bool { return p.Source == triggerSource })
	wasCut := slices.ContainsFunc(rec.Sizes, func(size boucle.SectionSize) bool {
		return size.Source == triggerSource && size.CutTokens > 0
	})
	return !hasFailed && !wasCut
}

// mayBeTheirFault is false for a call that the provider has refused, or that was interrupted.
func (r *run) mayBeTheirFault(rec boucle.Record) bool {
	others := []boucle.Reason{boucle.ReasonQuota, boucle.ReasonAuth, boucle.ReasonBilling, boucle.ReasonInterrupted}
	return !slices.Contains(others, rec.Reason) && !errors.Is(r.it.ModelErr, boucle.ErrUnavailable)
}

func (r *run) reportDropped(saved savedSection, why string, needsPerson bool) {
	const maxQuoted = 100
	r.it.AddProblem(boucle.Problem{
		Source:      triggerSource,
		NeedsPerson: needsPerson,
		ForOperator: true,
		Text: fmt.Sprintf("a text that was sent to wake the agent is dropped, since %s: send it again if it "+
			"still counts. It began with %q", why, text.Line(r.redact(saved.Text), maxQuoted)),
	})
}
