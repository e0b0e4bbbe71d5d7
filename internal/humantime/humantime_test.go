package humantime_test

import (
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestParseDuration(t *testing.T) {
	for words, want := range map[string]time.Duration{
		"15m":          15 * time.Minute,
		"1h30m":        90 * time.Minute,
		" 90 Minutes ": 90 * time.Minute,
		"1.5 days":     36 * time.Hour,
		"1w 2d":        9 * 24 * time.Hour,
	} {
		got, err := humantime.ParseDuration(words)
		testenv.Must(t, err)
		testenv.Equal(t, words, got, want)
	}
	for _, words := range []string{"", "15", "0m", "-5m", "2 fortnights", "1h and a bit", "99999999 weeks"} {
		_, err := humantime.ParseDuration(words)
		testenv.Fails(t, err, "is not a length of time")
	}
}

func TestDurationHasTwoNeighbouringUnitsAtMost(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0:                              "0s",
		250 * time.Millisecond:         "250ms",
		90 * time.Minute:               "1h30m",
		-90 * time.Second:              "1m30s",
		time.Hour + 5*time.Second:      "1h",
		49*time.Hour + 61*time.Second:  "2d1h",
		24*time.Hour + 30*time.Minute:  "1d",
		time.Minute - time.Millisecond: "1m",
	} {
		testenv.Equal(t, d.String(), humantime.Duration(d), want)
	}
}
