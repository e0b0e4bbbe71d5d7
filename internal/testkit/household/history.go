package household

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// Interval is the time between two iterations of a made-up history.
const Interval = 15 * time.Minute

// History returns n made-up iterations before end, newest first, with outages, usage limits,
// idle hours and failures among them.
func History(n int, end time.Time) []boucle.Record {
	random := rand.New(rand.NewPCG(1, 1))
	var records []boucle.Record
	for slot := 0; len(records) < n; slot++ {
		started := end.Add(-5*time.Minute - time.Duration(slot)*Interval).UTC()
		rec := workingRecord(started, slot, random)
		machineIsDown := slot%600 >= 230 && slot%600 < 270
		switch {
		case machineIsDown:
			continue
		case slot%400 >= 100 && slot%400 < 118:
			rec = skippedRecord(rec, boucle.ReasonQuota, "usage limit")
		case slot%130 >= 40 && slot%130 < 60:
			rec = skippedRecord(rec, boucle.ReasonIdle, "there is no task to work on")
		case slot%170 == 3 || slot%170 == 4:
			rec.Outcome = boucle.OutcomeFailed
			rec.Reason = boucle.ReasonVerify
			rec.Detail = `the check "go vet ./..." failed`
		}
		records = append(records, rec)
	}
	return records
}

func skippedRecord(like boucle.Record, reason boucle.Reason, detail string) boucle.Record {
	return boucle.Record{
		ID:      like.ID,
		Started: like.Started,
		Ended:   like.Started.Add(time.Second),
		Outcome: boucle.OutcomeSkipped,
		Reason:  reason,
		Detail:  detail,
	}
}

func workingRecord(started time.Time, slot int, random *rand.Rand) boucle.Record {
	deeds := []string{"Fixed a flaky test of", "Documented", "Split", "Added two cases to", "Sped up"}
	parts := []string{"upload", "parser", "changelog", "login", "search", "export", "billing"}
	part := parts[slot/6%len(parts)]
	commit := fmt.Sprintf("%016x%016x%08x", random.Uint64(), random.Uint64(), random.Uint32())
	const more = "\n\nThe checks pass. I left the older callers as they are, since the task does not cover them, " +
		"and noted in my memory where they are. Next I will look at the remaining warnings in that package, " +
		"and then at the docs, which still describe the earlier behaviour in two places."
	return boucle.Record{
		ID:           started.Format("20060102-150405-madeupid"),
		Started:      started,
		Ended:        started.Add(94 * time.Second),
		Outcome:      boucle.OutcomeOK,
		Task:         fmt.Sprintf("%s-%d", part, slot/42+1),
		Model:        "sonnet",
		PromptTokens: 2260,
		Answer:       deeds[random.IntN(len(deeds))] + " the " + part + " code." + more,
		Commit:       commit,
		Changes:      []boucle.Change{{Tree: boucle.AgentTree, Commit: commit, Paths: []string{part + ".go"}}},
		Usage:        boucle.Usage{CostUSD: random.Float64() / 6, InputTokens: 52_000, OutputTokens: 1800},
		Sizes: []boucle.SectionSize{
			{Source: "goals", Title: "Goals: goals/release.md", Tokens: 420},
			{Source: "memory", Title: "Memory state: memory/HOT.md", Tokens: 1100},
			{Source: "tasks", Title: "Your task", Tokens: 560},
			{Source: "loop", Title: "Last iteration", Tokens: 180},
		},
	}
}

// AddHistory gives an agent that has not run yet a log of n made-up iterations.
func (a *Agent) AddHistory(n int) {
	t := a.home.t
	t.Helper()
	days := map[string][]byte{}
	for _, rec := range slices.Backward(History(n, time.Now())) {
		line, err := json.Marshal(rec)
		testenv.Must(t, err)
		day := rec.Started.Format(time.DateOnly)
		days[day] = append(append(days[day], line...), '\n')
	}
	dir := filepath.Join(a.Dir, "logs", "records")
	testenv.Must(t, os.MkdirAll(dir, 0o755))
	for day, lines := range days {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, day+".jsonl"), lines, 0o600))
	}
}
