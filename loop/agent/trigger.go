package agent

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
)

// Trigger asks for an iteration ahead of the interval, as [loop.Loop.Trigger] does. [Run] and
// [Attend] start it, in whichever process they are. Untrusted sections are screened like all other
// text from outside. It is refused inside an iteration, so that no agent keeps itself awake.
func (a *Agent) Trigger(ctx context.Context, sections ...boucle.Section) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	l, err := a.Loop()
	if err != nil {
		return err
	}
	a.claimState()
	secrets := a.Iteration(ctx).Secrets()
	sections = slices.Clone(sections)
	for i, section := range sections {
		sections[i].Title = secret.Redact(section.Title, secrets)
		sections[i].Text = secret.Redact(section.Text, secrets)
	}
	return l.Trigger(sections...)
}

// isTriggered is [loop.Loop.Triggered].
func (a *Agent) isTriggered() bool {
	l, err := a.Loop()
	return err == nil && l.Triggered()
}
