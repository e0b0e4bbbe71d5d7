package gitrepair

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// The limits of a glance. What lies beyond them waits for the thorough look, or for git to complain.
const (
	glanceRefs       = 32
	glanceObjects    = 12
	glanceIndexBytes = 256 << 10
)

// unlimited stands for no limit in a thorough look.
const unlimited = 1<<31 - 1

// look describes the damaged files that it finds, and starts no process. A file
// that cannot be read for another reason is left for git to report.
func (r *repository) look(thorough bool) []string {
	maxRefs, maxIndexBytes := glanceRefs, glanceIndexBytes
	if thorough {
		maxRefs, maxIndexBytes = unlimited, unlimited
	}
	var paths []string
	if r.configDamaged() {
		paths = append(paths, r.common("config"))
	}
	if r.packedRefsDamaged() {
		paths = append(paths, r.common(packedRefsFile))
	}
	branch, commit, ok := r.readHead()
	if !ok {
		paths = append(paths, r.own("HEAD"))
	}
	for _, name := range r.refsToLookAt(branch, maxRefs) {
		if r.refDamaged(name) {
			paths = append(paths, r.common(name))
		}
	}
	if r.indexDamaged(int64(maxIndexBytes)) || commit != "" && !exists(r.own("index")) {
		paths = append(paths, r.own("index"))
	}
	paths = append(paths, r.damagedPacks()...)
	if thorough {
		paths = append(paths, r.damagedObjects()...)
	} else {
		paths = append(paths, r.damagedNewObjects()...)
		if commit != "" && objectDamaged(r.objectPath(commit)) {
			paths = append(paths, r.objectPath(commit))
		}
	}
	if commit != "" && r.surelyMissing(commit) {
		paths = append(paths, r.objectPath(commit))
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for i, path := range paths {
		paths[i] = describe(path)
	}
	return paths
}

// damagedNewObjects returns those of the newest loose objects that are damaged at
// their start. A power cut strikes what was written just before it.
func (r *repository) damagedNewObjects() []string {
	// zlibStart is the first byte of an object as git writes it.
	const zlibStart = "\x78"
	dirs := slices.DeleteFunc(listDir(r.common("objects")), func(dir dirEntry) bool { return len(dir.Name()) != 2 })
	var files []dirEntry
	for _, dir := range newest(dirs) {
		files = append(files, listDir(dir.path)...)
	}
	var damaged []string
	for _, file := range newest(files) {
		start, err := readAt(file.path, 0, len(zlibStart))
		if err == nil && string(start) != zlibStart && isHash(objectName(file.path)) && objectDamaged(file.path) {
			damaged = append(damaged, file.path)
		}
	}
	return damaged
}

// A dirEntry is a file or a folder with its path.
type dirEntry struct {
	fs.FileInfo
	path string
}

// newest returns as many of the entries as a glance takes in, the last changed first.
func newest(entries []dirEntry) []dirEntry {
	slices.SortFunc(entries, func(a, b dirEntry) int { return b.ModTime().Compare(a.ModTime()) })
	return entries[:min(len(entries), glanceObjects)]
}

// listDir returns as much of a folder as can be read.
func listDir(path string) []dirEntry {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	files, _ := dir.Readdir(0)
	var entries []dirEntry
	for _, file := range files {
		entries = append(entries, dirEntry{FileInfo: file, path: filepath.Join(path, file.Name())})
	}
	return entries
}

// configDamaged reports whether the configuration has zeros in it, or has no section.
// Git accepts an empty one, and would then commit without the repository's filters.
func (r *repository) configDamaged() bool {
	config, err := os.ReadFile(r.common("config"))
	return err == nil && (bytes.IndexByte(config, 0) >= 0 || bytes.IndexByte(config, '[') < 0)
}

// surelyMissing reports whether an object is not loose, in a repository that has no other place for it.
func (r *repository) surelyMissing(object string) bool {
	if exists(r.objectPath(object)) || exists(r.common("objects", "info", "alternates")) {
		return false
	}
	return len(r.packs()) == 0
}

// packs returns the paths of the pack files.
func (r *repository) packs() []string {
	entries, _ := os.ReadDir(r.common("objects", "pack")) // a new repository may lack the folder
	var packs []string
	for _, entry := range entries {
		if isPack, _ := filepath.Match("pack-*.pack", entry.Name()); isPack {
			packs = append(packs, r.common("objects", "pack", entry.Name()))
		}
	}
	return packs
}
