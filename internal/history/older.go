package history

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	// olderNameLayout is the start time, by which both older programs name a log.
	olderNameLayout = "2006-01-02_15-04-05"
	// maxAnswerBytes is how much of the end of the model's words a record keeps.
	maxAnswerBytes = 6000
)

// readOlderLog reads a STAMP.md of the bash program's, or a STAMP.log of the
// Rust one's. It reports false for any other file, for one that cannot be read,
// and for the log of a dry run.
func readOlderLog(path string) (boucle.Record, bool) {
	extension := filepath.Ext(path)
	id := strings.TrimSuffix(filepath.Base(path), extension)
	fromBash := extension == ".md"
	zone := time.UTC
	if fromBash {
		zone = time.Local
	}
	started, err := time.ParseInLocation(olderNameLayout, id, zone)
	if err != nil {
		return boucle.Record{}, false
	}
	log, err := textfile.Read(path)
	if err != nil {
		return boucle.Record{}, false
	}
	log = strings.TrimSpace(log)

	var rec boucle.Record
	switch {
	case fromBash:
		rec = parseBashLog(log)
	case isRustDryRun(log):
		return boucle.Record{}, false
	default:
		rec = parseRustLog(log)
	}
	rec.ID = id
	rec.Started = started.UTC()
	return rec, true
}

// parseBashLog reads the model's output, whose last line says if it went wrong.
func parseBashLog(log string) boucle.Record {
	lastLine := log[strings.LastIndexByte(log, '\n')+1:]
	switch {
	case strings.HasPrefix(lastLine, "QUOTA HIT"):
		return boucle.Record{Outcome: boucle.OutcomeSkipped, Reason: boucle.ReasonQuota}
	case strings.HasPrefix(lastLine, "LLM exited with code"):
		return failedRecord(lastLine)
	default:
		return okRecord(log)
	}
}

// The Rust program's log has its own lines first, with the model's exit code
// among them, and then the model's output. Only the part before the output is
// searched for its lines, since the model's words may imitate them.
const (
	rustExitCodeMark = "\nLLM exit code: "
	rustOutputMark   = "\n--- stdout ---\n"
)

func isRustDryRun(log string) bool {
	head, _, _ := strings.Cut(log, rustOutputMark)
	return !strings.Contains(head, rustExitCodeMark) && strings.Contains(head, "Dry run complete")
}

func parseRustLog(log string) boucle.Record {
	head, output, _ := strings.Cut(log, rustOutputMark)
	_, afterMark, _ := strings.Cut(head, rustExitCodeMark)
	exitCode, _, _ := strings.Cut(afterMark, "\n")
	if exitCode != "0" {
		return failedRecord("exit code " + cmp.Or(exitCode, "unknown"))
	}
	// Any of these may follow the output.
	output, _, _ = strings.Cut(output, "\n--- stderr ---")
	output, _, _ = strings.Cut(output, "\nChanges detected")
	output = strings.TrimSuffix(output, "=== Loop complete ===")
	return okRecord(strings.TrimSpace(output))
}

func okRecord(answer string) boucle.Record {
	return boucle.Record{Outcome: boucle.OutcomeOK, Answer: text.Tail(answer, maxAnswerBytes)}
}

func failedRecord(detail string) boucle.Record {
	return boucle.Record{Outcome: boucle.OutcomeFailed, Reason: boucle.ReasonModel, Detail: detail}
}
