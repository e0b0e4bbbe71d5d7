package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/textfile"
)

// records returns up to limit of the iterations since then, newest first.
func (a *app) records(limit int, since time.Time) (records []boucle.Record) {
	for rec, err := range history.All(a.loop.Records(), a.Config.LogDir) {
		if err != nil {
			a.log.Warn(err.Error())
			continue
		}
		if len(records) == limit || rec.Started.Before(since) {
			break
		}
		records = append(records, rec)
	}
	return records
}

const all = -1

func (a *app) logCmd() *cobra.Command {
	var count uint16
	var follow, transcript bool
	c := a.onAnyAgent("log [N | ID | last]", "List iterations, show one in full, or follow a live one",
		"boucle log\nboucle log last --transcript\nboucle log --follow", cobra.MaximumNArgs(1), func(args []string) error {
			ref := arg(args, 0, "")
			if n, err := strconv.ParseUint(ref, 10, 16); err == nil {
				count, ref = uint16(n), ""
			}
			if count == 0 {
				return usage("the count is 0: give 1 or more")
			}
			if follow {
				return a.follow()
			}
			if ref != "" || transcript {
				return a.showIteration(cmp.Or(ref, "last"), transcript)
			}
			records := a.records(int(count), time.Time{})
			if !a.json {
				slices.Reverse(records) // the newest ends up next to the prompt
			}
			return list(a, records, "No iterations yet.", "ID OUTCOME TOOK COST COMMIT WHAT", func(rec boucle.Record) []string {
				return []string{rec.ID, history.Outcome(rec), short(history.Took(rec)), history.Cost(rec.Usage), fmt.Sprintf("%.7s", cmp.Or(rec.Commit, "-")), history.Gist(rec, 70)}
			})
		})
	c.Aliases = []string{"logs"}
	c.Flags().Uint16VarP(&count, "count", "c", 10, "how many to list")
	c.Flags().BoolVarP(&follow, "follow", "f", false, "follow the iteration in progress, or wait for the next")
	c.Flags().BoolVar(&transcript, "transcript", false, "print the iteration's prompt and raw exchange")
	return c
}

func (a *app) showIteration(ref string, transcript bool) error {
	records := a.records(1, time.Time{})
	if ref == "last" && len(records) > 0 {
		ref = records[0].ID
	} else {
		records = a.records(all, time.Time{})
	}
	rec, err := pick(records, func(rec boucle.Record) string { return rec.ID }, ref, "iteration")
	if err != nil {
		return fmt.Errorf(`%w: see "boucle log"`, err)
	}
	if transcript {
		source, err := textfile.Read(a.loop.TranscriptFile(rec.ID))
		if os.IsNotExist(err) {
			return errors.New("that iteration has no transcript: it called no model, or is not among the last 200")
		}
		return cmp.Or(err, say(a, source, "%s", source))
	}
	return a.showRecord(rec)
}

func (a *app) showRecord(rec boucle.Record) error {
	return show(a, rec, func() {
		rows := [][]string{{"Iteration:", rec.ID}, {"Started:", when(rec.Started) + ", took " + short(history.Took(rec))}, {"Outcome:", history.Outcome(rec)}}
		row := func(label, format string, args ...any) {
			rows = append(rows, []string{label + ":", fmt.Sprintf(format, args...)})
		}
		if rec.Model != "" {
			row("Model", "%s, %d tokens in, %d out, cost %s", rec.Model, rec.InputTokens, rec.OutputTokens, history.Cost(rec.Usage))
		}
		for _, s := range rec.Sizes {
			row("Section", "%s, %d tokens", s.Title, s.Tokens)
		}
		for _, c := range rec.Changes {
			row("Commit", "%.12s in %s: %s", c.Commit, c.Tree, strings.Join(c.Paths, ", "))
		}
		for _, p := range rec.Pushes {
			row("Push", "%s: %s", p.Name, pushWords(p))
		}
		for _, tool := range rec.DeniedTools {
			row("Denied", "%s", tool)
		}
		for _, p := range rec.Problems {
			row("Problem", "%s: %s", p.Source, p.Text)
		}
		a.printf("%s", table(rows))
		for _, words := range []string{rec.Detail, rec.Answer} {
			if words != "" {
				a.printf("\n%s\n", words)
			}
		}
	})
}

// follow prints what the model does, and then the record.
func (a *app) follow() error {
	var id, line string
	var lines *bufio.Reader
	inPrompt := true
	for waited := false; a.ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		s, err := a.loop.Status()
		if err != nil {
			return err
		}
		if id == "" && s.Running != nil {
			id = s.Running.ID
			a.log.Info("following " + id)
		} else if id == "" && !waited {
			waited = true
			a.log.Info("waiting for an iteration to start")
		}
		if lines == nil && id != "" {
			if f, err := os.Open(a.loop.TranscriptFile(id)); err == nil {
				defer f.Close()
				lines = bufio.NewReader(f)
			}
		}
		for lines != nil {
			more, err := lines.ReadString('\n')
			if line += more; err != nil {
				break
			}
			if !inPrompt && !a.json && !strings.HasPrefix(line, "{") {
				a.printf("%s", line)
			}
			inPrompt, line = inPrompt && line != "--- model ---\n", ""
		}
		switch {
		case id == "" || s.Running != nil && s.Running.ID == id:
		case s.Killed != nil && s.Killed.ID == id:
			return fmt.Errorf("iteration %s was killed: the next run recovers it", id)
		default:
			return a.showIteration(id, false)
		}
	}
	return nil
}
