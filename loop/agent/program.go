package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// A lastProgram is the program that has last run an agent on this machine.
type lastProgram struct {
	// Package is the path of its main package, which says more of its parts than its name does.
	Package string `json:"package"`
	// Name is the one under which it was started.
	Name string `json:"name"`
}

// ownPackage returns the path of this program's main package, or "".
var ownPackage = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Path
	}
	return ""
})

// lastProgram returns the zero value if none has been noted.
func (a *Agent) lastProgram() lastProgram {
	var last lastProgram
	_ = a.localState().Load(layout.ProgramKey, &last) // the next run reports damage
	return last
}

// noteProgram records that this program runs the agent, and warns if another did.
func (a *Agent) noteProgram(it *boucle.Iteration) {
	if other := a.otherLastProgram(); other != "" {
		it.Logger.Warn("the program " + other + " has run this agent so far, and this one takes it over")
	}
	own := lastProgram{Package: ownPackage(), Name: ownName()}
	if a.lastProgram() != own {
		_ = a.localState().Save(layout.ProgramKey, own) // the run meets the same error
	}
}

func ownName() string { return filepath.Base(os.Args[0]) }

// OtherProgram names the program that has scheduled the agent or has last run it, or returns "" if that is
// this one. Another may give the agent a model and parts that this one lacks, so ask before you run an agent
// that no person has pointed you to. IsKnown is false if only the first release has run it, and without a schedule.
func (a *Agent) OtherProgram() (name string, isKnown bool) {
	if other := cmp.Or(a.otherScheduledProgram(), a.otherLastProgram()); other != "" {
		return other, true
	}
	if a.lastProgram() != (lastProgram{}) || a.Plan().Method != "" {
		return "", true
	}
	status, _ := a.loopStatus() // what can be read of it is enough
	return "", status.Last == nil
}

func (a *Agent) otherLastProgram() string {
	last := a.lastProgram()
	switch {
	case last.Package == ownPackage():
		return ""
	case last.Name == ownName():
		return last.Package
	}
	return last.Name
}

func (a *Agent) otherScheduledProgram() string {
	if scheduled := a.Plan().Program; scheduled != a.Config.Wording.Program {
		return scheduled
	}
	return ""
}

// checkProgram warns if another program runs the agent, which may give it other parts than this one does.
func (a *Agent) checkProgram() []boucle.Finding {
	other := cmp.Or(a.otherScheduledProgram(), a.otherLastProgram())
	if other == "" {
		return nil
	}
	message := fmt.Sprintf("the program %q runs this agent, and may give it parts that %q lacks: use that one",
		other, a.Config.Wording.Program)
	return []boucle.Finding{boucle.Warning("program", message)}
}
