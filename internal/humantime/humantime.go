// Package humantime reads and writes times as people do.
package humantime

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// unitByInitial maps the first letter of a unit's name to its length.
var unitByInitial = map[byte]time.Duration{
	's': time.Second,
	'm': time.Minute,
	'h': time.Hour,
	'd': day,
	'w': 7 * day,
}

// amountPattern matches a number and its unit, such as "90 minutes".
const amountPattern = `(\d+(?:\.\d+)?)\s*(seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|[smhdw])\s*`

// ParseDuration reads a positive length of time, such as "15m", "1h30m", "2d"
// or "90 minutes".
func ParseDuration(s string) (time.Duration, error) {
	if d, err := time.ParseDuration(s); err == nil && d > 0 {
		return d, nil
	}
	amount := regexp.MustCompile(amountPattern)
	words := strings.ToLower(strings.TrimSpace(s))
	var total float64
	for _, match := range amount.FindAllStringSubmatch(words, -1) {
		number, _ := strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		total += number * float64(unitByInitial[match[2][0]])
	}
	leftOver := amount.ReplaceAllString(words, "")
	if leftOver != "" || total <= 0 || total >= math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a length of time: give a number and a unit, such as "15m", "2h" or "1d"`, s)
	}
	return time.Duration(total), nil
}

// Duration words a length of time in its two largest units, such as "1h30m".
func Duration(d time.Duration) string {
	rest := d.Abs().Round(time.Second)
	var parts []string
	for _, initial := range []byte("dhms") {
		count := rest / unitByInitial[initial]
		rest %= unitByInitial[initial]
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d%c", count, initial))
		} else if len(parts) > 0 {
			break // the second unit has to be the next smaller one
		}
	}
	if len(parts) == 0 {
		return d.Abs().Round(time.Millisecond).String()
	}
	return strings.Join(parts[:min(len(parts), 2)], "")
}

// Stamp words a time to the minute, in the local zone.
func Stamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Relative words a time, and how far it is from now.
func Relative(t time.Time) string {
	return fmt.Sprintf("%s (%s)", Stamp(t), Distance(t))
}

// Distance words how far a time is from now, such as "5m ago" or "in 2h".
func Distance(t time.Time) string {
	if ahead := time.Until(t); ahead > 0 {
		return "in " + Duration(ahead)
	}
	return Duration(max(time.Since(t), time.Second)) + " ago"
}
