package agent

import (
	"fmt"
	"path/filepath"

	"github.com/boucle-go/boucle/hooks/outbox"
)

// wireOutbox makes the outbox, to which each service then adds its kinds of action.
func (w *wiring) wireOutbox() {
	w.Outbox = &outbox.Outbox{MaxPerIteration: w.toml.Outbox.MaxPerIteration}
}

// applyApprovalRules says of the kinds that [outbox] names whether they need
// approval. Approval comes last, so that it wins for a kind that is in both lists.
func (w *wiring) applyApprovalRules() {
	for _, pattern := range w.toml.Outbox.Automatic {
		w.setNeedsApproval(pattern, false)
	}
	for _, pattern := range w.toml.Outbox.NeedsApproval {
		w.setNeedsApproval(pattern, true)
	}
}

func (w *wiring) setNeedsApproval(pattern string, needsApproval bool) {
	matched := false
	for _, box := range w.outboxes() {
		for i, kind := range box.Kinds {
			// A malformed pattern matches nothing, which is reported below.
			if ok, _ := filepath.Match(pattern, kind.Name); ok {
				box.Kinds[i].NeedsApproval = needsApproval
				matched = true
			}
		}
	}
	if !matched {
		w.fail(fmt.Errorf(`[outbox] names %q, which is no kind that is set up: `+
			`use one such as "post", "linear_create" or "linear_*"`, pattern))
	}
}
