package mcpserve

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// Served is a server of tools for the processes of a model.
type Served struct {
	URL string
	// Env is the environment of those processes, with the variables that lead to the server.
	Env []string
	// Stop ends the server, and waits for the calls in flight.
	Stop func()
}

// ServeModel serves tools, behind a one-time token, to processes that would else have env.
func ServeModel(ctx context.Context, tools []boucle.Tool, env []string) (Served, error) {
	token := rand.Text()
	if it := boucle.FromContext(ctx); it != nil {
		it.AddSecret(token)
	}
	const anyPort = 0
	address, stop, err := Server{Tools: tools, ForModel: true}.Listen(ctx, anyPort, token)
	if err != nil {
		return Served{}, err
	}
	added := []string{URLVar + "=" + address, TokenVar + "=" + token}
	// A proxy cannot reach our loopback address.
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		hosts := "127.0.0.1"
		for _, entry := range env {
			if others, ok := strings.CutPrefix(entry, name+"="); ok && others != "" {
				hosts = others + ",127.0.0.1"
			}
		}
		added = append(added, name+"="+hosts)
	}
	return Served{URL: address, Env: slices.Concat(env, added), Stop: stop}, nil
}
