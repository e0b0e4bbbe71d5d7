package schedule

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

// jobNames returns the names of the job and the watchdog of the agent with that
// state folder. They come from the state folder's name, which a move leaves alone.
func jobNames(stateDir string) (run, watchdog string) {
	folder, hash, ok := statedir.SplitName(stateDir)
	if !ok {
		sum := sha256.Sum256([]byte(stateDir))
		folder, hash = filepath.Base(stateDir), sum[:]
	}
	folder = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(folder))
	run = fmt.Sprintf("boucle-%.30s-%.4x", folder, hash)
	return run, run + "-watchdog"
}

// Remove takes away both of the agent's jobs, wherever its folder was when they
// were installed, and returns the names of those that it found. It looks in the
// installed method and in the named one, or else in the one that this machine has.
func Remove(ctx context.Context, a *agent.Agent, method string) ([]string, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return nil, err
	}
	names := slices.DeleteFunc([]string{method, a.Plan().Method}, func(name string) bool { return name == "" })
	if len(names) == 0 {
		names = []string{""}
	}
	if err := awaitIdle(ctx, a, names...); err != nil {
		return nil, err
	}
	removed := []string{} // never nil, so that it is a list in JSON
	for _, name := range slices.Compact(names) {
		jobs, err := removeJobs(ctx, a.Config.StateDir, name)
		if err != nil && !errors.Is(err, ErrNoScheduler) {
			return nil, err
		}
		removed = append(removed, jobs...)
	}
	strays, err := removeStrayJobs(ctx, a)
	if err != nil {
		return nil, err
	}
	if err := a.ClearPlan(ctx); err != nil {
		return nil, err
	}
	return append(removed, strays...), os.RemoveAll(stateFile(a, layout.WatchdogFile))
}

// removeJobs returns the names of the jobs that it found and removed.
func removeJobs(ctx context.Context, stateDir, methodName string) ([]string, error) {
	method, err := Find(ctx, methodName)
	if err != nil {
		return nil, err
	}
	var removed []string
	runName, watchdogName := jobNames(stateDir)
	for _, name := range []string{runName, watchdogName} {
		found := method.hasFiles(name) || method.Installed(ctx, name)
		if err := method.Remove(ctx, name); err != nil {
			return nil, err
		}
		if found {
			removed = append(removed, name)
		}
	}
	return removed, nil
}

// removeStrayJobs removes the jobs that start at a's path, and were installed for
// an earlier agent there. If that one was deleted, nothing else could.
func removeStrayJobs(ctx context.Context, a *agent.Agent) ([]string, error) {
	var removed []string
	for _, stateDir := range statedir.All() {
		method, ok := startsAt(stateDir, a.Config.Dir)
		if !ok || stateDir == a.Config.StateDir {
			continue
		}
		jobs, err := removeJobs(ctx, stateDir, method)
		if err != nil {
			return nil, err
		}
		removed = append(removed, jobs...)
	}
	return removed, nil
}

// planIn returns the plan in a state folder, and whether that has installed jobs.
func planIn(stateDir string) (agent.Plan, bool) {
	var plan agent.Plan
	err := boucle.NewState(filepath.Join(stateDir, layout.OperatorDir)).Load(layout.PlanKey, &plan)
	return plan, err == nil && plan.Method != ""
}

// startsAt reports whether the jobs of stateDir start at the path dir, and by which method.
func startsAt(stateDir, dir string) (string, bool) {
	plan, scheduled := planIn(stateDir)
	if !scheduled {
		return "", false
	}
	return plan.Method, plan.Dir == dir || plan.Dir == "" && statedir.IsNamedAfter(stateDir, dir)
}

// AgentAt returns the agent whose jobs start at dir, and whether there is one. It is
// how the jobs of a folder that is gone are found. The agent has no parts, and is
// fit only for [Remove].
func AgentAt(dir string) (*agent.Agent, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, false
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(dir)); err == nil {
		dir = filepath.Join(parent, filepath.Base(dir))
	}
	for _, stateDir := range statedir.All() {
		if _, ok := startsAt(stateDir, dir); ok {
			return &agent.Agent{Config: loop.Config{Dir: dir, StateDir: stateDir}}, true
		}
	}
	return nil, false
}

// CheckOwnJob returns an error if the job with that file of variables was
// installed for another agent, whose place a has taken.
func CheckOwnJob(a *agent.Agent, envFile string) error {
	stateDir := StateDirOf(envFile)
	_, installed := startsAt(stateDir, a.Config.Dir)
	if !installed || paths.Same(stateDir, a.Config.StateDir) {
		return nil
	}
	return fmt.Errorf("%s now holds another agent than the one that was scheduled there", a.Config.Dir)
}
