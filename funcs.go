package boucle

import "context"

// SourceFunc returns a [ContextSource] with the given name that calls gather.
func SourceFunc(name string, gather func(ctx context.Context, it *Iteration) ([]Section, error)) ContextSource {
	return sourceFunc{name, gather}
}

type sourceFunc struct {
	name   string
	gather func(context.Context, *Iteration) ([]Section, error)
}

func (s sourceFunc) Name() string { return s.name }

func (s sourceFunc) Gather(ctx context.Context, it *Iteration) ([]Section, error) {
	return s.gather(ctx, it)
}

// HookFunc makes a [Hook] of a function.
type HookFunc func(ctx context.Context, stage Stage, it *Iteration) error

// Handle calls f.
func (f HookFunc) Handle(ctx context.Context, stage Stage, it *Iteration) error {
	return f(ctx, stage, it)
}

// On returns a [Hook] that calls f at one stage only.
func On(stage Stage, f func(ctx context.Context, it *Iteration) error) Hook {
	return HookFunc(func(ctx context.Context, s Stage, it *Iteration) error {
		if s != stage {
			return nil
		}
		return f(ctx, it)
	})
}

// RunnerFunc makes an [LLMRunner] of a function.
type RunnerFunc func(ctx context.Context, req Request) (Response, error)

// Run calls f.
func (f RunnerFunc) Run(ctx context.Context, req Request) (Response, error) { return f(ctx, req) }

// CredentialFunc makes a [CredentialProvider] of a function.
type CredentialFunc func(ctx context.Context) (Credential, error)

// Credential calls f. It tells the iteration in ctx of the secret, which keeps
// that out of the prompt, the logs and git.
func (f CredentialFunc) Credential(ctx context.Context) (Credential, error) {
	c, err := f(ctx)
	if it := FromContext(ctx); it != nil {
		it.AddSecret(c.Secret())
	}
	return c, err
}

// PusherFunc makes a [Pusher] of a function.
type PusherFunc func(ctx context.Context, it *Iteration) (PushResult, error)

// Push calls f.
func (f PusherFunc) Push(ctx context.Context, it *Iteration) (PushResult, error) { return f(ctx, it) }
