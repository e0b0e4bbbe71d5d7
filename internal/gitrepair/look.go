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
	glanceObjectDirs = 12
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
		paths = append(paths, r.emptyNewObjects()...)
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

// emptyNewObjects returns the empty files in those folders of loose objects that
// were last added to. A power cut strikes what was written just before it.
func (r *repository) emptyNewObjects() []string {
	dirs := slices.DeleteFunc(listDir(r.common("objects")), func(dir fs.FileInfo) bool { return len(dir.Name()) != 2 })
	slices.SortFunc(dirs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var empty []string
	for _, dir := range dirs[:min(len(dirs), glanceObjectDirs)] {
		for _, file := range listDir(r.common("objects", dir.Name())) {
			if file.Size() == 0 && isHash(dir.Name()+file.Name()) {
				empty = append(empty, r.common("objects", dir.Name(), file.Name()))
			}
		}
	}
	return empty
}

// listDir returns as much of a folder as can be read.
func listDir(path string) []fs.FileInfo {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	files, _ := dir.Readdir(0)
	return files
}

func (r *repository) configDamaged() bool {
	config, _ := os.ReadFile(r.common("config"))
	return bytes.IndexByte(config, 0) >= 0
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
