package schedule

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/lock"
)

// cron runs a job from a line in the user's crontab, which ends in the job's name.
type cron struct{}

// maxCronLine is the longest line that every cron takes.
const maxCronLine = 990

func (cron) line(j Job) string {
	line := fmt.Sprintf("%d-59/%d * * * *", j.Offset, j.Tick)
	for _, arg := range j.Args {
		line += " " + quoteForCron(arg)
	}
	return line + " >>" + quoteForCron(j.Log) + " 2>&1 # " + j.Name + "\n"
}

// quoteForCron quotes s for the shell. A "%" goes outside the quotes, where "\%"
// is "%" whether or not this cron removes the backslash.
func quoteForCron(s string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "%", `'\%'`).Replace(s) + "'"
}

func (c cron) render(j Job) []File { return []File{{Path: "crontab", Content: c.line(j)}} }

func (c cron) load(ctx context.Context, j Job) error {
	line := c.line(j)
	if len(line) > maxCronLine {
		return fmt.Errorf("the line would be %d characters long, and cron takes %d: use shorter paths",
			len(line), maxCronLine)
	}
	return editCrontab(ctx, j.Name, line)
}

func (cron) unload(ctx context.Context, name string) error { return editCrontab(ctx, name, "") }

func (cron) loaded(ctx context.Context, name string) bool {
	table, _ := readCrontab(ctx) // a table that cannot be read shows no job
	for line := range strings.Lines(table) {
		if isJob(line, name) && !strings.HasPrefix(line, "#") {
			return true
		}
	}
	return false
}

func isJob(line, name string) bool { return strings.HasSuffix(strings.TrimSpace(line), " # "+name) }

// readCrontab returns "" for a user who has no table yet. Any other failure is
// an error, since taking it for an empty table would erase the real one.
func readCrontab(ctx context.Context) (string, error) {
	table, err := run(ctx, "", "crontab", "-l")
	if err == nil {
		return table, nil
	}
	if strings.Contains(err.Error(), "no crontab for") || strings.Contains(err.Error(), "No such file") {
		return "", nil
	}
	return "", err
}

// editCrontab gives the named job a new line, or none, and leaves every other as it is.
func editCrontab(ctx context.Context, name, newLine string) error {
	// The lock keeps two agents that are scheduled at once from losing one's line.
	lockDir := paths.Expand("~/.cache/boucle/crontab")
	if err := os.MkdirAll(lockDir, 0o700); err != nil {
		return err
	}
	tableLock, err := lock.Wait(ctx, lockDir)
	if err != nil {
		return err
	}
	defer tableLock.Release()

	old, err := readCrontab(ctx)
	if err != nil {
		return err
	}
	table := replaceJob(old, name, newLine)
	if table == old {
		return nil
	}
	_, err = run(ctx, table, "crontab", "-")
	return err
}

// replaceJob puts newLine where the job's first line was, or else at the end.
func replaceJob(table, name, newLine string) string {
	var b strings.Builder
	for line := range strings.Lines(table) {
		if isJob(line, name) {
			b.WriteString(newLine)
			newLine = ""
			continue
		}
		b.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String() + newLine
}
