package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/boucle-go/boucle/internal/text"
)

const (
	grepHelp = "Search text files for the lines that match a regular expression, in RE2 syntax. " +
		"What git ignores is searched only if you name it in path."
	// maxMatchBytes bounds a line in the results, so that one of a minified file does not fill them.
	maxMatchBytes = 500
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty" jsonschema:"the file or folder to search"`
	Glob       string `json:"glob,omitempty" jsonschema:"search only files that match, such as *.go"`
	Type       string `json:"type,omitempty" jsonschema:"search only this language or extension"`
	OutputMode string `json:"output_mode,omitempty" enum:"content,files_with_matches,count" default:"content"`
	IgnoreCase bool   `json:"-i,omitempty" jsonschema:"ignore letter case"`
	Numbers    bool   `json:"-n,omitempty" jsonschema:"line numbers are always shown"`
	After      int    `json:"-A,omitempty" minimum:"0" jsonschema:"lines to show after a match"`
	Before     int    `json:"-B,omitempty" minimum:"0" jsonschema:"lines to show before a match"`
	Around     int    `json:"-C,omitempty" minimum:"0" jsonschema:"lines to show before and after a match"`
	HeadLimit  int    `json:"head_limit,omitempty" minimum:"0" jsonschema:"how many lines of results to show"`
	Offset     int    `json:"offset,omitempty" minimum:"0" jsonschema:"how many lines of results to skip"`
}

func (s *session) grep(ctx context.Context, args grepArgs) (string, error) {
	if args.IgnoreCase {
		args.Pattern = "(?i)" + args.Pattern
	}
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		return "", fmt.Errorf(`%w: put "\" before a character that is meant as it is, and use no lookaround`, err)
	}
	if err := checkGlob(args.Glob); err != nil {
		return "", err
	}
	target, err := s.trees.find(args.Path)
	if err != nil {
		return "", err
	}
	defer target.root.Close()
	names, err := candidates(ctx, target, args.Pattern)
	if err != nil {
		return "", explain(cmp.Or(args.Path, "."), err)
	}

	results := func(yield func(string) bool) {
		for _, name := range names {
			shown := s.trees.show(filepath.Join(target.path, name))
			if isNamed := name == ""; ctx.Err() != nil || !isNamed && !args.wants(shown) {
				continue
			}
			content, err := readText(target.root, filepath.Join(target.name, name))
			if err != nil {
				continue // it is binary, too large, or gone
			}
			for _, line := range args.report(shown, linesOf(s.redact(ctx, content)), pattern) {
				if !yield(line) {
					return
				}
			}
		}
	}
	wanted := page{skip: args.Offset, limit: cmp.Or(args.HeadLimit, defaultListLimit), maxBytes: s.box.MaxResultBytes}
	found := wanted.of(results)
	if found == "" && args.Type+args.Glob != "" {
		found = "No matches found in the files that type and glob let through."
	}
	return cmp.Or(found, "No matches found."), ctx.Err()
}

// report returns the lines of results for one file.
func (a grepArgs) report(file string, lines []string, pattern *regexp.Regexp) []string {
	var matches []int
	for i, line := range lines {
		if pattern.MatchString(line) {
			matches = append(matches, i)
		}
	}
	switch {
	case len(matches) == 0:
		return nil
	case a.OutputMode == "files_with_matches":
		return []string{file}
	case a.OutputMode == "count":
		return []string{fmt.Sprintf("%s:%d", file, len(matches))}
	}

	var results []string
	next := 0
	for _, match := range matches {
		first := max(next, match-max(a.Before, a.Around))
		next = match + 1 + min(max(a.After, a.Around), len(lines)-match-1)
		for i := first; i < next; i++ {
			results = append(results, resultLine(file, i+1, lines[i], pattern))
		}
	}
	return results
}

// resultLine marks a match with ":" and its context with "-", as grep does. Of a
// long line it shows the part with the match.
func resultLine(file string, number int, line string, pattern *regexp.Regexp) string {
	mark := "-"
	if span := pattern.FindStringIndex(line); span != nil {
		mark = ":"
		if len(line) > maxMatchBytes {
			line = text.Tail(line[:span[0]], maxMatchBytes/2) + line[span[0]:]
		}
	}
	return fmt.Sprintf("%s%s%d%s%s", file, mark, number, mark, text.Head(line, maxMatchBytes))
}
