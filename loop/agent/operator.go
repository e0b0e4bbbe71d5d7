package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
)

// ErrNotAPerson is returned for a decision that was asked for from inside an iteration.
var ErrNotAPerson = errors.New("this is a person's decision, and cannot be made from inside an iteration")

// RequirePerson returns [ErrNotAPerson] if the caller is part of an iteration:
// ctx carries one, or its model, hook or plugin started this process. Call it
// before a decision of your own that is not the agent's to make.
//
// It catches a model's mistakes. It does not stop a model that has a shell and
// no sandbox from starting a process that hides where it came from.
func (a *Agent) RequirePerson(ctx context.Context) error {
	if a.callingIteration(ctx) != "" {
		return ErrNotAPerson
	}
	return nil
}

// callingIteration returns the id of the iteration that the caller is part of, or "".
func (a *Agent) callingIteration(ctx context.Context) string {
	if id := statedIteration(ctx); id != "" {
		return id
	}
	// A variable is easily unset, so the process's ancestry counts too. The
	// process that runs the loop does not descend from it, and may serve a person.
	status, _ := a.loopStatus() // what can be read of it is enough
	if status.Running != nil && proc.DescendsFrom(status.PID) {
		return status.Running.ID
	}
	return ""
}

// statedIteration returns the id of the iteration that ctx or the environment names, or "".
func statedIteration(ctx context.Context) string {
	if it := boucle.FromContext(ctx); it != nil && it.ID != "" {
		return it.ID
	}
	return os.Getenv("BOUCLE_ITERATION")
}

// Iteration returns a stand-in for an iteration, with which to use a part
// outside a run. It knows the agent's secrets, and its ID is empty.
func (a *Agent) Iteration(ctx context.Context) *boucle.Iteration {
	agentTree := boucle.WorkTree{Name: boucle.AgentTree, Dir: a.Config.Dir}
	it := &boucle.Iteration{
		Record:    boucle.Record{Agent: a.Config.Name},
		Dir:       a.Config.Dir,
		WorkTrees: append([]boucle.WorkTree{agentTree}, a.Config.WorkTrees...),
		State:     a.state(),
		Memory:    a.Config.Memory,
		Wording:   a.Config.Wording,
	}
	it.Logger = secret.Logger(a.logger(), it.Secrets)
	a.noteSecrets(ctx, it)
	return it
}

// standIn returns a new stand-in iteration, and a context that carries it. If
// the caller is part of a real iteration, the stand-in has its id and secrets.
func (a *Agent) standIn(ctx context.Context) (context.Context, *boucle.Iteration) {
	it := a.Iteration(ctx)
	it.ID = statedIteration(ctx)
	if outer := boucle.FromContext(ctx); outer != nil {
		for _, value := range outer.Secrets() {
			it.AddSecret(value)
		}
	}
	return boucle.NewContext(ctx, it), it
}

// noteSecrets tells it of the secrets that are at hand without asking anyone.
func (a *Agent) noteSecrets(ctx context.Context, it *boucle.Iteration) {
	commitscan.NoteEnv(it, a.notSecrets)
	for _, provider := range a.Credentials {
		switch provider.(type) {
		case credentials.Env, credentials.File:
			credential, _ := provider.Credential(ctx) // whoever needs it reports a failure
			it.AddSecret(credential.Secret())
		}
	}
}

func (a *Agent) state() *boucle.State { return boucle.NewState(a.Config.StateDir) }

// localState returns the State that is true only on this machine.
func (a *Agent) localState() *boucle.State {
	return boucle.NewState(filepath.Join(a.Config.StateDir, layout.LocalDir))
}

func (a *Agent) logger() *slog.Logger {
	return cmp.Or(a.Config.Logger, slog.Default()).With("agent", a.Config.Name)
}
