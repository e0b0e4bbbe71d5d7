package outbox

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
)

// SelfCheck implements [boucle.Checker]. It warns if an action waits for a person.
func (o Outbox) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeStatus {
		return nil
	}
	actions, err := o.List(it)
	if err != nil {
		return []boucle.Finding{boucle.Checked("outbox", err, "")}
	}
	waitsForPerson := func(a Action) bool { return a.State.WaitsForPerson() }
	if !slices.ContainsFunc(actions, waitsForPerson) {
		return nil
	}
	list := it.Wording.Command("actions list", "outbox.Outbox.List")
	return []boucle.Finding{boucle.Warning("outbox", "an action waits for you: see "+list)}
}
