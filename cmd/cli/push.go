package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/secret"
)

func pushWords(p boucle.PushResult) string {
	switch {
	case p.Error != "":
		return "not pushed"
	case p.Sent:
		return strings.TrimSpace(fmt.Sprintf("pushed %.12s %s", p.Commit, p.URL))
	}
	return strings.TrimSpace("nothing to push " + p.URL)
}

func (a *app) pushCmd() *cobra.Command {
	return a.onAgent("push [NAME]", "Verify and push the [[repos]], or one of them", "boucle push\nboucle push framework", cobra.MaximumNArgs(1), func(args []string) (errs error) {
		if mcpserve.InModel() {
			return errors.New("nothing was pushed: the loop checks and pushes your work when the iteration ends")
		}
		var results []boucle.PushResult
		var names []string
		for _, p := range a.Pushers {
			if names = append(names, p.Name); arg(args, 0, p.Name) != p.Name {
				continue
			}
			res, err := p.Push(a.ctx, a.it)
			if errs = errors.Join(errs, err); err != nil {
				res.Error = secret.Redact(err.Error(), a.secrets())
			}
			results = append(results, res)
		}
		if results == nil {
			return fmt.Errorf("there is no such repository: the [[repos]] in boucle.toml are %q", names)
		}
		a.warnOfProblems()
		return errors.Join(errs, list(a, results, "", "REPOSITORY RESULT", func(p boucle.PushResult) []string { return []string{p.Name, pushWords(p)} }))
	})
}

func (a *app) warnOfProblems() {
	for _, p := range a.it.Snapshot().Problems {
		a.it.Logger.Warn(p.Text, "source", p.Source)
	}
}
