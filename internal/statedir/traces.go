package statedir

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// maxTraceBytes is how much of a file is searched for a trace of an agent's past.
const maxTraceBytes = 64 << 20

// readTrace returns the text of a regular file, or "". A model may have put
// anything in its place, such as a pipe that never ends.
func readTrace(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxTraceBytes)) // a part may be enough
	return string(data)
}

func markFile(dir string) string { return filepath.Join(dir, layout.MarkDir, layout.MarkFile) }

// readMark returns the name of the state folder that dir is marked with, or "".
func readMark(dir string) string {
	name := strings.TrimSuffix(readTrace(markFile(dir)), "\n")
	if _, _, ok := SplitName(name); !ok || name != filepath.Base(name) {
		return ""
	}
	return name
}

// logDirs returns the folders of records and transcripts in dir. Their name is a
// setting, so they are known by what they hold.
func logDirs(dir string) []string {
	const maxDepth = 2
	var found []string
	level := []string{dir}
	for range maxDepth + 1 {
		var next []string
		for _, folder := range level {
			entries, _ := os.ReadDir(folder) // a folder that cannot be listed holds no trace
			for _, entry := range entries {
				if entry.Name() == "records" {
					found = append(found, folder)
				}
				if entry.Name() != ".git" && entry.IsDir() {
					next = append(next, filepath.Join(folder, entry.Name()))
				}
			}
		}
		level = next
	}
	return found
}

// holdsRecord reports whether one of the log folders has the record of rec.
func holdsRecord(logs []string, rec boucle.Record) bool {
	if rec.ID == "" {
		return false
	}
	return slices.ContainsFunc(logs, func(dir string) bool {
		day := filepath.Join(dir, "records", rec.Started.Format(time.DateOnly)+".jsonl")
		return strings.Contains(readTrace(day), `{"id":"`+rec.ID+`"`)
	})
}

// origin returns the path that s is named after, or "" if no trace of it is left.
// The first release stored that path only in passing, but the hash in the name
// confirms a guess. Dir is a folder that may be the agent's now.
func (s *state) origin(dir string) string {
	if guess := s.guessOrigin(dir); guess != "" {
		return guess
	}
	for _, log := range logDirs(dir) {
		if path := s.originInPrompts(filepath.Join(log, "transcripts")); path != "" {
			return path
		}
	}
	return ""
}

// guessOrigin is [state.origin] by the paths at hand alone: the guard's, the given ones, and those beside and in them.
func (s *state) guessOrigin(places ...string) string {
	name, _, _ := SplitName(s.dir)
	guesses := s.guardedDirs()
	for _, place := range places {
		guesses = append(guesses, place, filepath.Join(filepath.Dir(place), name), filepath.Join(place, name))
	}
	for _, guess := range guesses {
		if IsNamedAfter(s.dir, guess) {
			return guess
		}
	}
	return ""
}

// originInPrompts searches the latest transcripts, whose prompts name the agent folder.
func (s *state) originInPrompts(transcripts string) string {
	const maxTranscripts = 5
	files, _ := os.ReadDir(transcripts) // there may be none
	for _, file := range files[max(0, len(files)-maxTranscripts):] {
		for line := range strings.Lines(readTrace(filepath.Join(transcripts, file.Name()))) {
			slash := strings.Index(line, "/")
			if slash < 0 {
				continue
			}
			if path := strings.TrimSuffix(line[slash:], "\n"); IsNamedAfter(s.dir, path) {
				return path
			}
		}
	}
	return ""
}

// Origin returns the path that stateDir is named after, or "" if that is not
// known. Dir is the folder of its agent.
func Origin(stateDir, dir string) string { return readState(stateDir).origin(dir) }
