// Package conflict finds the markers that git leaves in a file when a merge conflicts.
//
// Markers count only if they are new. Those that any file of an earlier commit
// has, with the same line beside them, are taken for an example or a fixture.
// A file whose attribute conflict-marker-size is set is not looked at.
package conflict

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// Advice says what to do about a file that has markers.
const Advice = "Resolve the conflict or, if the markers are an example, " + Exemption

// Exemption says how to let a file keep its markers.
const Exemption = "give the file the attribute conflict-marker-size=32 in .gitattributes"

// The three markers, as git writes them unless an attribute says otherwise.
const (
	opening   = "<<<<<<<"
	separator = "======="
	closing   = ">>>>>>>"
)

// markerPattern is the regular expression with which git finds files to look at.
const markerPattern = "^(" + opening + "|" + closing + ")"

// Find returns the files of the commit tip that have markers which none of the
// earlier commits has. An empty one of those is ignored. The files are relative
// to the top of the repository, which has to come from [git.Open].
func Find(ctx context.Context, repo *git.Repo, tip string, earlier ...string) ([]string, error) {
	atTop := repo.AtTop()
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(commit string) bool { return commit == "" })

	var candidates []string
	var err error
	if len(earlier) == 0 {
		candidates, err = filesWithMarkers(ctx, atTop, tip)
	} else {
		candidates, err = atTop.Names(ctx,
			"diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", "-G"+markerPattern, earlier[0], tip)
	}
	if err != nil {
		return nil, err
	}
	found, err := markersInCommit(ctx, atTop, tip, candidates)
	if err != nil {
		return nil, err
	}
	return withNewMarkers(ctx, atTop, found, earlier)
}

// FindOnDisk is like [Find] for regular files in the work tree, which are
// relative to repo.Dir. A file that cannot be read has no markers.
func FindOnDisk(ctx context.Context, repo *git.Repo, files []string, head string) ([]string, error) {
	found := map[string][]string{}
	for _, file := range files {
		if markers := markersInFile(filepath.Join(repo.Dir, file)); len(markers) > 0 {
			found[file] = markers
		}
	}
	if head == "" {
		return withNewMarkers(ctx, repo, found, nil)
	}
	return withNewMarkers(ctx, repo, found, []string{head})
}

// withNewMarkers returns, in order, those files of found whose markers count.
func withNewMarkers(
	ctx context.Context, repo *git.Repo, found map[string][]string, earlier []string,
) ([]string, error) {
	if len(found) == 0 {
		return nil, nil
	}
	old, err := knownMarkers(ctx, repo, earlier)
	if err != nil {
		return nil, err
	}
	var files []string
	for file, markers := range found {
		if slices.ContainsFunc(markers, func(marker string) bool { return !old[marker] }) {
			files = append(files, file)
		}
	}
	sizes, err := repo.Attribute(ctx, "conflict-marker-size", files)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return sizes[file] != "" })
	slices.Sort(files)
	return files, nil
}

// knownMarkers returns the markers in all the files of the commits.
func knownMarkers(ctx context.Context, repo *git.Repo, commits []string) (map[string]bool, error) {
	known := map[string]bool{}
	for _, commit := range commits {
		files, err := filesWithMarkers(ctx, repo, commit)
		if err != nil {
			return nil, err
		}
		found, err := markersInCommit(ctx, repo, commit, files)
		if err != nil {
			return nil, err
		}
		for _, markers := range found {
			for _, marker := range markers {
				known[marker] = true
			}
		}
	}
	return known, nil
}

// filesWithMarkers lists the text files of a commit that may have markers,
// relative to the top of the repository.
func filesWithMarkers(ctx context.Context, repo *git.Repo, commit string) ([]string, error) {
	files, err := repo.Names(ctx,
		"grep", "-l", "-z", "-I", "--no-color", "--full-name", "-E", markerPattern, commit, "--", ":/")
	if git.ExitCode(err) == 1 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		files[i] = strings.TrimPrefix(file, commit+":")
	}
	return files, nil
}

// markersInCommit returns the markers of each of the files that has any.
func markersInCommit(ctx context.Context, repo *git.Repo, commit string, files []string) (map[string][]string, error) {
	found := map[string][]string{}
	for _, file := range files {
		content, err := repo.Run(ctx, "cat-file", "blob", commit+":"+file)
		if err != nil {
			return nil, fmt.Errorf("look for conflict markers in %s: %w", file, err)
		}
		if markers := markersIn(strings.NewReader(content)); len(markers) > 0 {
			found[file] = markers
		}
	}
	return found, nil
}

func markersInFile(path string) []string {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	return markersIn(f)
}

// markersIn returns each opening and closing marker of a text, joined to the line
// beside it on the inside. It takes two kinds of marker to make a conflict, since
// one alone may be a heading's underline or a quoted e-mail.
func markersIn(content io.Reader) []string {
	var markers []string
	kinds := map[string]bool{}
	previous := ""
	reader := bufio.NewReader(content)
	for {
		line, ok := readLineStart(reader)
		if !ok {
			break
		}
		if strings.ContainsRune(line, 0) {
			return nil // git leaves no markers in a binary file
		}
		kind := markerKind(line)
		if kind != "" {
			kinds[kind] = true
		}
		if kind == closing || markerKind(previous) == opening {
			markers = append(markers, previous+"\n"+line)
		}
		previous = line
	}
	if len(kinds) < 2 {
		return nil
	}
	return markers
}

// readLineStart returns as much of the next line as the reader's buffer holds,
// and skips the rest. It reports false at the end, or after an error.
func readLineStart(reader *bufio.Reader) (string, bool) {
	start, more, err := reader.ReadLine()
	line := string(start)
	for more && err == nil {
		_, more, err = reader.ReadLine()
	}
	return line, err == nil
}

// markerKind returns the marker that line is, or "". Git puts a label after an
// opening or a closing one.
func markerKind(line string) string {
	first, _, _ := strings.Cut(line, " ")
	if first == opening || first == closing || line == separator {
		return first
	}
	return ""
}

// MayBeIn reports whether a part of a text may have markers. It lets a caller that
// reads the text anyway do without [Find] for most commits.
func MayBeIn(text string) bool {
	return strings.Contains(text, opening) || strings.Contains(text, closing)
}
