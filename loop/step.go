package loop

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

func (l *Loop) stepFile() string { return filepath.Join(l.local.Dir(), layout.StepFile) }

// showSteps lets other processes see the steps that the iteration reports, until
// stop is called.
func (r *run) showSteps() (stop func()) {
	r.it.OnStep = func(step string) { r.setStep(step) }
	return func() { _ = os.Remove(r.stepFile()) } // a file that stays names an iteration that has ended
}

// setStep logs what the iteration is doing, and notes it for [Loop.Status]. The note only
// informs, so it is not synced to the disk and its error is ignored.
func (r *run) setStep(step string, details ...slog.Attr) {
	line := text.Line(r.redact(step), maxLoggedLine)
	r.it.Logger.LogAttrs(context.Background(), slog.LevelInfo, line, details...)
	_ = os.WriteFile(r.stepFile(), []byte(r.it.ID+"\n"+line), 0o600)
}

// stepOf returns what a running iteration is doing, and since when.
func (l *Loop) stepOf(running boucle.Record) (string, time.Time) {
	info, err := os.Stat(l.stepFile())
	if err != nil {
		return layout.FirstStep, running.Started
	}
	note, _ := os.ReadFile(l.stepFile()) // a note that cannot be read names no iteration
	id, step, _ := strings.Cut(string(note), "\n")
	if id != running.ID {
		return layout.FirstStep, running.Started
	}
	return step, info.ModTime().UTC()
}
