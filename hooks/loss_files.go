package hooks

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
)

// A role is what a file is to an agent, which decides how much of it may go unnoticed.
type role int

const (
	unwatched role = iota
	// theState is rewritten all the time, and is meant to be short.
	theState
	// aMainFile is one of a kind, such as COLD.md or the system prompt.
	aMainFile
	// aGoal may be deleted when it is finished.
	aGoal
	// anEntry is in the memory's knowledge folder. One that is out of date may be deleted.
	anEntry
	// aNote is any other text in the memory folder, such as the journal's.
	aNote
	// anAttachment is a file in the memory folder that is no text. It is restored
	// with the rest, and is no loss by itself.
	anAttachment
)

// A watchList holds the absolute paths that a [Loss] watches.
type watchList struct {
	agentDir   string
	memoryDir  string
	stateFiles []string
	files      []string
}

func (h *Loss) watchList(agentDir string) watchList {
	w := watchList{
		agentDir:  agentDir,
		memoryDir: paths.In(agentDir, cmp.Or(h.MemoryDir, "memory")),
		files:     paths.All(agentDir, h.Files),
	}
	// Git knows the files behind a link by their real paths.
	if real, err := filepath.EvalSymlinks(w.memoryDir); err == nil {
		w.memoryDir = real
	}
	names := []string{"HOT.md", "STATE.md"}
	if h.StateFile != "" {
		names = []string{h.StateFile}
	}
	w.stateFiles = slices.Concat(paths.All(w.memoryDir, names), paths.All(agentDir, names))
	return w
}

// roleOf ignores case where the context sources do.
func (w watchList) roleOf(path string) role {
	isPath := func(other string) bool { return strings.EqualFold(path, other) }
	switch {
	case slices.ContainsFunc(w.stateFiles, isPath):
		return theState
	case slices.Contains(w.files, path),
		isPath(filepath.Join(w.agentDir, "COLD.md")),
		isPath(filepath.Join(w.memoryDir, "COLD.md")):
		return aMainFile
	case isPath(filepath.Join(w.agentDir, "GOALS.md")),
		isText(path) && strings.EqualFold(filepath.Dir(path), filepath.Join(w.agentDir, "goals")):
		return aGoal
	}
	return w.roleInMemory(path)
}

func (w watchList) roleInMemory(path string) role {
	inside, ok := strings.CutPrefix(path, w.memoryDir+"/")
	if !ok || inside == "INDEX.md" { // the index is made from the entries
		return unwatched
	}
	top, _, _ := strings.Cut(inside, "/")
	switch {
	case top == "knowledge" && isText(path):
		return anEntry
	case w.memoryDir == w.agentDir && top != "archive" && top != "journal":
		return unwatched
	case isText(path):
		return aNote
	}
	return anAttachment
}

// isText reports whether path is named like a note that a person or a model wrote.
func isText(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.Contains([]string{".md", ".markdown", ".txt"}, extension) && !script.Clutter(filepath.Base(path))
}
