package agent

import (
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A lastProgram is the program that has last run an agent on this machine.
type lastProgram struct {
	// Package is the path of its main package, which says more of its parts than its name does.
	Package string `json:"package"`
}

// ownPackage returns the path of this program's main package, or "".
var ownPackage = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Path
	}
	return ""
})

// noteProgram records that this program runs the agent.
func (a *Agent) noteProgram() {
	var last lastProgram
	if err := a.localState().Load(layout.ProgramKey, &last); err == nil && last.Package == ownPackage() {
		return
	}
	_ = a.localState().Save(layout.ProgramKey, lastProgram{Package: ownPackage()}) // the run meets the same error
}

// OtherProgram names the program that has scheduled the agent or has last run it, unless that
// is this one. It returns "" if there is no other. Another may give the agent a model and parts
// that this one lacks, so ask before you run an agent that no person has pointed you to.
func (a *Agent) OtherProgram() string {
	if scheduled := a.otherScheduledProgram(); scheduled != "" {
		return scheduled
	}
	var last lastProgram
	_ = a.localState().Load(layout.ProgramKey, &last) // the next run reports damage
	if last.Package == ownPackage() {
		return ""
	}
	return last.Package
}

func (a *Agent) otherScheduledProgram() string {
	if scheduled := a.Plan().Program; scheduled != a.Config.Wording.Program {
		return scheduled
	}
	return ""
}

// checkProgram warns if the agent was scheduled by another program, which may
// give it other parts than this one does.
func (a *Agent) checkProgram() []boucle.Finding {
	scheduled := a.otherScheduledProgram()
	if scheduled == "" {
		return nil
	}
	message := fmt.Sprintf("the program %q runs this agent, and may give it parts that %q lacks: use that one",
		scheduled, a.Config.Wording.Program)
	return []boucle.Finding{boucle.Warning("program", message)}
}
