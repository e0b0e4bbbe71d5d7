package agent

import (
	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// onlyLowersBudget is the guard's Allow. A person who sees an agent spend too much
// lowers its budget there and then, and a model gains nothing by doing so.
func onlyLowersBudget(edit hooks.Edit) bool {
	isConfig := edit.Tree == boucle.AgentTree && edit.Path == config.FileName
	return isConfig && config.OnlyLowersBudget(edit.Before, edit.After)
}

// applyUndoneLimits makes the budget as strict as that in the latest change to
// boucle.toml that the guard has undone. Such a change did more than lower the budget,
// and the rest of it waits for a person. A later edit of the file has the last word.
func (w *wiring) applyUndoneLimits() {
	changes, _ := w.Guard.Undone() // the guard reports its own trouble
	latest := ""
	for _, change := range changes {
		if change.Tree == boucle.AgentTree && change.Path == config.FileName && !change.Outdated {
			latest = change.Copy
		}
	}
	if latest == "" {
		return
	}
	content, _ := textfile.Read(latest) // a copy that is gone sets no limit
	undone, _, err := config.Parse(content)
	if err != nil {
		return
	}
	if strictest := w.toml.Budget.Stricter(undone.Budget); strictest != w.toml.Budget {
		w.toml.Budget = strictest
		w.warnf("a change to %s was undone, but its stricter [budget] applies until you accept or discard it: see %s",
			config.FileName, w.command("guard show"))
	}
}
