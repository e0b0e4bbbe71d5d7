package toolbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/boucle-go/boucle/internal/atomicfile"
)

const (
	deleteHelp = "Delete one file."
	moveHelp   = "Move or rename one file. It replaces no other."
)

type deleteArgs struct {
	FilePath string `json:"file_path"`
}

type moveArgs struct {
	FilePath string `json:"file_path"`
	NewPath  string `json:"new_path" jsonschema:"the file's whole new path"`
}

func (s *session) delete(_ context.Context, args deleteArgs) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.trees.findEntry(args.FilePath)
	if err != nil {
		return "", err
	}
	defer file.root.Close()
	if err := s.checkMayTake(args.FilePath, file); err != nil {
		return "", err
	}
	if err := file.root.Remove(file.name); err != nil {
		return "", explain(args.FilePath, err)
	}
	return "Deleted " + args.FilePath + ".", nil
}

func (s *session) move(_ context.Context, args moveArgs) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from, err := s.trees.findEntry(args.FilePath)
	if err != nil {
		return "", err
	}
	defer from.root.Close()
	to, err := s.trees.findEntry(args.NewPath)
	if err != nil {
		return "", err
	}
	defer to.root.Close()
	if err := s.checkMayTake(args.FilePath, from); err != nil {
		return "", err
	}
	if err := s.checkMayChange(args.NewPath, to); err != nil {
		return "", err
	}
	if _, err := to.root.Lstat(to.name); err == nil {
		return "", fmt.Errorf("%s exists: give the file's whole new path, or Delete that one first", args.NewPath)
	}
	if err := relocate(from, to); err != nil {
		return "", explain(args.NewPath, err)
	}
	return fmt.Sprintf("Moved %s to %s.", args.FilePath, args.NewPath), nil
}

// checkMayTake refuses a folder, since the rules are about files and it may hold a repository.
func (s *session) checkMayTake(written string, p place) error {
	if err := s.checkMayChange(written, p); err != nil {
		return err
	}
	info, err := p.root.Lstat(p.name)
	if err != nil {
		return explain(written, err)
	}
	if info.IsDir() {
		return explain(written, errors.New("it is a folder: take its files one by one, which Glob lists"))
	}
	return nil
}

// relocate renames a file, or copies and removes it if it goes to another work tree.
func relocate(from, to place) error {
	if err := to.root.MkdirAll(filepath.Dir(to.name), 0o777); err != nil {
		return err
	}
	if from.root.Name() == to.root.Name() {
		return atomicfile.Rename(from.root, from.name, to.name)
	}
	info, err := from.root.Lstat(from.name)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return errors.New("a link cannot move to another work tree")
	}
	data, err := readBytes(from.root, from.name)
	if err != nil {
		return err
	}
	err = atomicfile.Write(to.root, to.name, bytes.NewReader(data), atomicfile.Options{Mode: info.Mode().Perm()})
	if err != nil {
		return err
	}
	return from.root.Remove(from.name)
}
