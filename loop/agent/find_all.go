package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop"
)

// A Found is an agent that [FindAll] has come across.
type Found struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is the agent's name, which another may have too.
	Name string
	// Dir is where it was last seen, or "" if that is not known. StateDir is its state folder.
	Dir, StateDir string
	// Agent is nil if the folder is gone or not known, or has no boucle.toml.
	Agent *Agent
}

// FindAll opens every agent that has run for this user on this machine, in the order of their
// names. It knows them by their state folders, and so misses one whose program has chosen
// another place for that. It writes nothing. Opts may be nil, and its StateDir is ignored.
func FindAll(opts *Options) []Found {
	each := *cmp.Or(opts, &Options{})
	each.StateDir = ""
	var all []Found
	for _, seen := range statedir.Agents() {
		found := Found{Name: seen.Name, Dir: seen.Dir, StateDir: seen.StateDir}
		if seen.IsThere {
			found.Agent, _ = Open(seen.Dir, &each) // it fails only for a folder without a boucle.toml
		}
		if found.Agent != nil {
			found.Name = found.Agent.Config.Name
		}
		all = append(all, found)
	}
	slices.SortStableFunc(all, func(x, y Found) int {
		return cmp.Compare(strings.ToLower(x.Name), strings.ToLower(y.Name))
	})
	return all
}

// Status is [Agent.Status], as far as the state folder can tell it if f has no Agent.
func (f Found) Status(ctx context.Context) Status {
	if f.Agent != nil {
		return f.Agent.Status(ctx)
	}
	if f.Dir != "" && !statedir.IsAt(f.StateDir, f.Dir) {
		return f.goneStatus()
	}
	status := f.withoutConfiguration().Status(ctx)
	status.Dir = f.Dir
	status.Model = cmp.Or(status.Last, &boucle.Record{}).Model
	status.IntervalSeconds = 0
	caveat := "it has no boucle.toml, so only its own program knows its parts, and when it is overdue"
	if f.Dir == "" {
		caveat = "its folder is not known until this release has run it; if you have deleted that, delete " +
			text.ShellWord(f.StateDir) + " too"
	}
	status.Detail += "; " + caveat
	return status
}

// withoutConfiguration returns an Agent that can only report what the state folder holds.
func (f Found) withoutConfiguration() *Agent {
	const neverOverdue = 100 * 365 * 24 * time.Hour / 2
	noModel := boucle.RunnerFunc(func(context.Context, boucle.Request) (boucle.Response, error) {
		return boucle.Response{}, errors.New("only the agent's own program has its model")
	})
	return &Agent{
		Config: loop.Config{
			Name:     f.Name,
			Dir:      cmp.Or(f.Dir, f.StateDir),
			StateDir: f.StateDir,
			Runner:   noModel,
			Hooks:    []boucle.Hook{&hooks.Budget{}},
		},
		Interval: neverOverdue,
		Guard:    &hooks.Guard{StateDir: filepath.Join(f.StateDir, layout.GuardDir)},
		Inbox:    &inbox.Inbox{},
		Screen:   contextsrc.Screen{StateDir: filepath.Join(f.StateDir, layout.WithheldDir)},
	}
}

// goneStatus counts the agent as healthy unless a scheduler still tries to run it, since most
// such folders were deleted on purpose.
func (f Found) goneStatus() Status {
	plan := (&Agent{Config: loop.Config{StateDir: f.StateDir}}).Plan()
	advice := "to forget it, delete " + text.ShellWord(f.StateDir)
	if plan.Method != "" {
		advice = "its jobs are still installed in " + plan.Method
	}
	detail := fmt.Sprintf("it is no longer in %s; if it has moved, it is found when it next runs; %s", f.Dir, advice)
	return Status{
		Agent:    f.Name,
		Dir:      f.Dir,
		StateDir: f.StateDir,
		Health: Health{
			Healthy: plan.Method == "",
			State:   HealthGone,
			Detail:  detail,
		},
		Schedule: plan.Method,
		Unpushed: map[string]int{},
		Warnings: []string{},
	}
}
