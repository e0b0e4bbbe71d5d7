package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// undone returns the changes to paths that wait for review, or all of them.
func (a *app) undone(paths []string) ([]hooks.Undone, error) {
	changes, err := a.Guard.Undone()
	for _, p := range paths {
		if !slices.ContainsFunc(changes, func(u hooks.Undone) bool { return u.Path == p }) {
			err = errors.Join(err, fmt.Errorf(`no change to %s waits for review: see "boucle guard show"`, p))
		}
	}
	return slices.DeleteFunc(changes, func(u hooks.Undone) bool { return len(paths) > 0 && !slices.Contains(paths, u.Path) }), err
}

func (a *app) showUndone(paths []string) error {
	changes, err := a.undone(paths)
	if err != nil {
		return err
	}
	return show(a, changes, func() {
		if len(changes) == 0 {
			a.printf("No change waits for review.\n")
		}
		for _, u := range changes {
			now := filepath.Join(u.Dir, u.Path)
			if _, err := os.Lstat(now); err != nil {
				now = os.DevNull
			}
			// It exits 1 whenever they differ.
			diff, _ := (&git.Repo{Dir: "/"}).Run(a.ctx, "diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "--", now, cmp.Or(u.Copy, os.DevNull))
			_, hunks, _ := strings.Cut(diff, "\n@@")
			a.printf("%s in %s, changed during iteration %s:\n%s\n", u.Path, u.Tree, u.Iteration, secret.Redact(cmp.Or(map[bool]string{true: "@@" + hunks}[hunks != ""], "(the same text)\n"), a.secrets()))
		}
	})
}

func (a *app) guardCmd() *cobra.Command {
	decide := func(verb, short, done string, f func(hooks.Undone) error) *cobra.Command {
		return a.onAnyAgent(verb+" [PATH...]", short, "boucle guard "+verb+" boucle.toml", cobra.ArbitraryArgs, func(paths []string) error {
			changes, err := a.undone(paths)
			if err := cmp.Or(a.onlyPerson(), err); err != nil {
				return err
			}
			// Of several changes to one file, the latest stands for them all.
			var settled []hooks.Undone
			seen := map[string]error{}
			for _, u := range slices.Backward(changes) {
				key := filepath.Join(u.Dir, u.Path)
				if refusal, ok := seen[key]; !ok {
					if seen[key] = f(u); seen[key] == nil {
						settled = append(settled, u)
					}
					err = errors.Join(err, seen[key])
				} else if refusal == nil {
					err = errors.Join(err, a.Guard.Discard(u))
				}
			}
			if err != nil && settled == nil {
				return err
			}
			return errors.Join(err, list(a, settled, "No change waits for review.", "RESULT TREE PATH", func(u hooks.Undone) []string { return []string{done, u.Tree, u.Path} }))
		})
	}
	return group("guard", "Review the changes to protected files that were undone",
		a.onAnyAgent("show [PATH...]", "Show each as a diff", "boucle guard show", cobra.ArbitraryArgs, a.showUndone),
		decide("accept", "Make them again", "restored", func(u hooks.Undone) error { return a.Guard.Accept(u) }),
		decide("discard", "Forget them", "discarded", func(u hooks.Undone) error { return a.Guard.Discard(u) }))
}

type withheld = contextsrc.Withheld

func (a *app) withheld() ([]withheld, error) {
	if err := a.onlyPerson(); err != nil { // the model is not to read these
		return nil, err
	}
	return a.Screen.Withheld()
}

func (a *app) screenCmd() *cobra.Command {
	one := func(verb, short string, f func(withheld) error) *cobra.Command {
		return a.onAnyAgent(verb+" ID", short, "boucle screen "+verb+" 3fa2c1", cobra.ExactArgs(1), func(args []string) error {
			pieces, err := a.withheld()
			piece, notFound := pick(pieces, func(w withheld) string { return w.ID }, args[0], "withheld text")
			if err := cmp.Or(err, notFound); err != nil {
				return err
			}
			return f(piece)
		})
	}
	return group("screen", "Review the text that was withheld from the model",
		a.onAnyAgent("list", "List it", "boucle screen list", cobra.NoArgs, func([]string) error {
			pieces, err := a.withheld()
			if err != nil {
				return err
			}
			return list(a, pieces, "Nothing has been withheld.", "ID TEXT", func(w withheld) []string { return []string{w.ID, text.Line(w.Text, 100)} })
		}),
		one("show", "Show one piece", func(w withheld) error { return show(a, w, func() { a.printf("%s", w.Text) }) }),
		one("allow", "Let one piece through from now on", func(w withheld) error {
			if err := a.Screen.Allow(a.it.State, w); err != nil {
				return err
			}
			return say(a, w, "Allowed %s.", w.ID)
		}))
}
