package gitrepair

import (
	"os"
	"slices"
	"strings"
)

// A logEntry is a line of a reflog.
type logEntry struct {
	// from and to are the ref's values before and after. Either may be all zeros.
	from, to string
	message  string
	line     string
}

// readLog returns the entries of a reflog that can still be read, newest first.
func readLog(path string) []logEntry {
	content, _ := os.ReadFile(path) // many refs have no log
	var entries []logEntry
	for line := range strings.Lines(string(content)) {
		// Git may have appended an entry to the zeros that a power cut left.
		line = strings.TrimRight(line, "\x00\n")
		line = line[strings.LastIndexByte(line, 0)+1:]
		header, message, _ := strings.Cut(line, "\t")
		fields := strings.Fields(header)
		if len(fields) < 2 || !isHash(fields[0]) || len(fields[1]) != len(fields[0]) || !isHash(fields[1]) {
			continue
		}
		entries = append(entries, logEntry{from: fields[0], to: fields[1], message: message, line: line})
	}
	slices.Reverse(entries)
	return entries
}

// values returns what a ref has pointed at according to its log, newest first.
func values(entries []logEntry) []string {
	var hashes []string
	for _, entry := range entries {
		hashes = append(hashes, entry.to, entry.from)
	}
	return slices.Compact(slices.DeleteFunc(hashes, isNull))
}

// movedTo returns what HEAD was moved to, if the entry is one for such a move.
func (e logEntry) movedTo() (target string, moved bool) {
	for _, start := range []string{"checkout: moving from ", "Branch: renamed "} {
		if strings.HasPrefix(e.message, start) {
			return e.message[strings.LastIndexByte(e.message, ' ')+1:], true
		}
	}
	if !strings.HasPrefix(e.message, "rebase") && !strings.HasPrefix(e.message, "pull") {
		return "", false
	}
	if _, branch, ok := strings.Cut(e.message, "): returning to "); ok {
		return branch, true
	}
	return e.to, strings.Contains(e.message, "(start): checkout ")
}

// sinceLastMove returns the entries of HEAD's log that belong to what is checked out now.
func sinceLastMove(entries []logEntry) []logEntry {
	for i, entry := range entries {
		if _, moved := entry.movedTo(); moved {
			entry.from = entry.to // where it came from is another branch
			return append(entries[:i:i], entry)
		}
	}
	return entries
}

// dropFromLog takes the entries that name a lost commit out of a reflog, since
// git's clean-up fails on them.
func (f *fixer) dropFromLog(path string, lost []string) error {
	entries := readLog(path)
	var kept strings.Builder
	dropped := false
	for _, entry := range slices.Backward(entries) {
		if slices.Contains(lost, entry.from) || slices.Contains(lost, entry.to) {
			dropped = true
			continue
		}
		kept.WriteString(entry.line + "\n")
	}
	if !dropped {
		return nil
	}
	return f.replace(path, kept.String())
}

// The lengths of an object's name, in hexadecimal digits.
const (
	sha1Digits   = 40
	sha256Digits = 64
)

func isHash(s string) bool {
	return (len(s) == sha1Digits || len(s) == sha256Digits) && strings.Trim(s, "0123456789abcdef") == ""
}

// isNull reports whether hash stands for no object.
func isNull(hash string) bool { return strings.Trim(hash, "0") == "" }
