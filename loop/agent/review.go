package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/lookup"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/statedir"
)

// Undone returns the changes to protected files that wait for review, oldest
// first. Given paths, it returns only the changes to those, and fails for a path
// that has none.
func (a *Agent) Undone(paths ...string) ([]hooks.Undone, error) {
	changes, err := a.Guard.Undone()
	if err != nil {
		return changes, err
	}
	// The stored paths are the old ones until the first run or decision after a move.
	movedFrom := a.location().MovedFrom
	for i, change := range changes {
		changes[i].Dir = statedir.Relocate(change.Dir, movedFrom, a.Config.Dir)
	}
	if len(paths) == 0 {
		return changes, nil
	}
	for _, path := range paths {
		if !slices.ContainsFunc(changes, func(change hooks.Undone) bool { return change.Path == path }) {
			return nil, fmt.Errorf("no change to %s waits for review: see %s", path, a.command("guard show"))
		}
	}
	unasked := func(change hooks.Undone) bool { return !slices.Contains(paths, change.Path) }
	return slices.DeleteFunc(changes, unasked), nil
}

// UndoneDiff returns the hunks that would turn the file as it is now into the
// undone version, without secrets. It returns "" if their text is the same.
func (a *Agent) UndoneDiff(ctx context.Context, change hooks.Undone) (string, error) {
	current := filepath.Join(change.Dir, change.Path)
	if _, err := os.Lstat(current); err != nil {
		current = os.DevNull
	}
	// Git runs outside the repository, whose settings the model may have changed.
	outside := &git.Repo{Dir: "/"}
	diff, err := outside.Run(ctx, "diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text",
		"--", current, cmp.Or(change.Copy, os.DevNull))
	if filesDiffer := git.ExitCode(err) == 1; err != nil && !filesDiffer {
		return "", err
	}
	_, hunks, found := strings.Cut(diff, "\n@@")
	if !found {
		return "", nil
	}
	return secret.Redact("@@"+hunks, a.Iteration(ctx).Secrets()), nil
}

// AcceptUndone makes the undone changes to paths again, or all of them. Of
// several changes to one file it takes the latest, and forgets the rest. It
// returns those that it made, also beside an error. It is a person's decision.
func (a *Agent) AcceptUndone(ctx context.Context, paths ...string) ([]hooks.Undone, error) {
	return a.decideUndone(ctx, paths, a.Guard.Accept)
}

// DiscardUndone forgets the undone changes to paths, or all of them. It returns
// the latest for each file, also beside an error. It is a person's decision.
func (a *Agent) DiscardUndone(ctx context.Context, paths ...string) ([]hooks.Undone, error) {
	return a.decideUndone(ctx, paths, a.Guard.Discard)
}

// decideUndone calls decide on the latest change to each file, which stands for
// the earlier ones. A file that it fails for keeps its changes, and stops no other.
func (a *Agent) decideUndone(
	ctx context.Context, paths []string, decide func(hooks.Undone) error,
) ([]hooks.Undone, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return nil, err
	}
	a.claimState()
	changes, err := a.Undone(paths...)
	if err != nil {
		return nil, err
	}
	var decided []hooks.Undone
	var errs []error
	succeeded := map[string]bool{} // by file, once its latest change has been tried
	for _, change := range slices.Backward(changes) {
		file := filepath.Join(change.Dir, change.Path)
		if ok, tried := succeeded[file]; tried {
			if ok {
				errs = append(errs, a.Guard.Discard(change))
			}
			continue
		}
		err := decide(change)
		succeeded[file] = err == nil
		if err != nil {
			errs = append(errs, err)
			continue
		}
		decided = append(decided, change)
	}
	return decided, errors.Join(errs...)
}

// Withheld returns the texts that the screen kept from the model. Only a person
// may read them.
func (a *Agent) Withheld(ctx context.Context) ([]contextsrc.Withheld, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return nil, err
	}
	return a.Screen.Withheld()
}

// WithheldText returns the withheld text whose id is ref, or starts or ends with it.
func (a *Agent) WithheldText(ctx context.Context, ref string) (contextsrc.Withheld, error) {
	texts, err := a.Withheld(ctx)
	if err != nil {
		return contextsrc.Withheld{}, err
	}
	return lookup.ByID(texts, func(text contextsrc.Withheld) string { return text.ID }, ref, "withheld text")
}

// AllowWithheld lets a withheld text through from now on. It is a person's decision.
func (a *Agent) AllowWithheld(ctx context.Context, text contextsrc.Withheld) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	return a.Screen.Allow(a.state(), text)
}

// DismissWithheld keeps a withheld text from the model for good, and takes it off the list. It is a person's decision.
func (a *Agent) DismissWithheld(ctx context.Context, text contextsrc.Withheld) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	return a.Screen.Dismiss(a.state(), text)
}
