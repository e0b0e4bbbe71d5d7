package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The tests in this file need no Temporal server.

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestOnlyThePublicAPIIsUsed(t *testing.T) {
	imports := testenv.Go(t, ".", "list", "-f", "{{.Imports}}", ".")
	testenv.Contains(t, imports, "github.com/boucle-go/boucle/loop")
	testenv.Lacks(t, imports, "/internal")
}

func TestCommandsTakeTheirArguments(t *testing.T) {
	valid := map[string]bool{
		"":                 false,
		"launch scout":     false,
		"add scout":        false,
		"add scout url":    true,
		"list":             true,
		"list scout":       true,
		"list scout other": false,
		"approve scout":    false,
		"approve scout id": true,
		"pause":            false,
		"pause scout":      true,
		"worker":           true,
		"worker scout":     false,
	}
	for line, want := range valid {
		_, ok := findCommand(strings.Fields(line))
		testenv.Equal(t, "whether this is valid: fleet "+line, ok, want)
	}
}

func TestAddRefusesBadNamesAndLogins(t *testing.T) {
	testenv.Must(t, checkName("scout-2.b"))
	testenv.Fails(t, checkName("../scout"), "cannot name a folder")

	testenv.Must(t, checkURL("git@example.com:you/scout.git"))
	testenv.Must(t, checkURL("ssh://git@example.com/scout.git"))
	testenv.Must(t, checkURL("https://example.com/scout.git"))
	testenv.Fails(t, checkURL("https://token@example.com/scout.git"), "holds a login")
	testenv.Fails(t, checkURL("https://you:odd/password@example.com/scout.git"), "holds a login")
}

func TestDecisionsStayInOrderAndBounded(t *testing.T) {
	noon := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	var decisions []Decision
	for range maxDecisions {
		decisions = appendDecision(decisions, Decision{Digest: "earlier"}, noon)
	}
	slowClock := noon.Add(-time.Hour)
	decisions = appendDecision(decisions, Decision{Digest: "newest"}, slowClock)

	testenv.Equal(t, "decisions", len(decisions), maxDecisions)
	testenv.Equal(t, "the last decision", decisions[len(decisions)-1].Digest, "newest")
	for i := 1; i < len(decisions); i++ {
		if !decisions[i].Made.After(decisions[i-1].Made) {
			t.Fatalf("decision %d is no later than the one before it", i)
		}
	}
}
