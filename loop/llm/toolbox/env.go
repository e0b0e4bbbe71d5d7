package toolbox

import (
	"context"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/secret"
)

// commandEnv returns the variables of a command. Until stop is called it serves the request's
// tools, as under a CLI, so that the agent's own commands know that a model is running them.
func (s *session) commandEnv(ctx context.Context) (env []string, stop func(), err error) {
	env = slices.Concat(proc.Env(s.box.PassEnv...), s.req.Env, s.box.Env)
	env = slices.DeleteFunc(env, func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return slices.Contains(s.withheld(ctx), strings.TrimSpace(value)) ||
			secret.Find(value, s.withheld(ctx)) == secret.KindKnown
	})
	if it := boucle.FromContext(ctx); it != nil {
		env = append(env, script.Vars(it)...)
	}
	served, err := mcpserve.ServeModel(ctx, s.req.Tools, env)
	if err != nil {
		return nil, nil, err
	}
	return served.Env, served.Stop, nil
}
