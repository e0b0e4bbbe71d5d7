package llm_test

import (
	"context"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/looptest"
)

// A namedRunner is a scripted runner with a name of its own.
type namedRunner struct {
	*looptest.Runner
	name string
}

func (r namedRunner) String() string { return r.name }

func model(name string, steps ...looptest.Step) namedRunner {
	return namedRunner{Runner: looptest.Script(steps...), name: name}
}

// inIteration returns a new iteration, and a context that carries it.
func inIteration(t *testing.T) (context.Context, *boucle.Iteration) {
	it := &boucle.Iteration{State: boucle.NewState(t.TempDir())}
	return boucle.NewContext(t.Context(), it), it
}
