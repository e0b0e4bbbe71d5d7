package agent

import (
	"context"
	"errors"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
)

// A scrubber rebuilds the commits that it would refuse. It is a pusher such as gitpush.Pusher, or
// a hook such as hooks.Secrets, which does that for any pusher.
type scrubber interface {
	Scrub(context.Context, *boucle.Iteration) ([]boucle.ScrubResult, error)
}

// Scrub rebuilds the unpushed commits without their secrets, large files and
// conflict markers, and keeps the old ones under a ref. It changes no file on disk.
// Given names, it serves only the pushers that have them as their String. One that
// fails stops no other, so there may be results beside the error.
//
// A pusher of your own is served by hooks.Secrets, which goes through every work
// tree. Scrub refuses inside an iteration and during a run.
func (a *Agent) Scrub(ctx context.Context, names ...string) ([]boucle.ScrubResult, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	pushers, err := a.pushersNamed(names)
	if err != nil {
		return nil, err
	}
	var results []boucle.ScrubResult
	err = a.changeRepos(ctx, func(ctx context.Context, it *boucle.Iteration) error {
		var err error
		results, err = a.scrubFor(ctx, it, pushers)
		return secret.RedactError(err, it.Secrets())
	})
	return results, err
}

func (a *Agent) scrubFor(
	ctx context.Context, it *boucle.Iteration, pushers []boucle.Pusher,
) ([]boucle.ScrubResult, error) {
	scrubbers := keep[scrubber](pushers)
	if !allCheckThemselves(pushers) {
		scrubbers = append(scrubbers, keep[scrubber](a.Config.Hooks)...)
	}
	var results []boucle.ScrubResult
	var errs []error
	for _, s := range scrubbers {
		more, err := s.Scrub(ctx, it)
		results = append(results, more...)
		errs = append(errs, err)
	}
	return results, errors.Join(errs...)
}

// allCheckThemselves reports whether hooks.Secrets leaves every pusher to its own check.
func allCheckThemselves(pushers []boucle.Pusher) bool {
	for _, pusher := range pushers {
		checker, ok := pusher.(boucle.SecretChecker)
		if !ok || !checker.ChecksSecrets(pusher) {
			return false
		}
	}
	return true
}
