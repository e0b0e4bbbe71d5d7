package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Status is what differs from HEAD under a Repo's Dir.
type Status struct {
	// Head is "" on an unborn branch.
	Head string
	// Paths are relative to Dir. Repositories nested in it are left out.
	Paths []string
}

// Status lists the changes, and fails if any of them is a conflict.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	var s Status
	entries, err := r.Names(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty", "--", ".")
	for _, e := range entries {
		if oid, ok := strings.CutPrefix(e, "# branch.oid "); ok && oid != "(initial)" {
			s.Head = oid
		}
		fields := map[byte]int{'?': 2, '1': 9, 'u': 11}[e[0]]
		if fields == 0 || strings.HasSuffix(e, "/") {
			continue
		}
		path := strings.TrimPrefix(strings.SplitN(e, " ", fields)[fields-1], r.Prefix)
		if e[0] == 'u' {
			return s, fmt.Errorf("%s has an unresolved conflict: resolve it and run git add", filepath.Join(r.Dir, path))
		}
		s.Paths = append(s.Paths, path)
	}
	slices.Sort(s.Paths)
	s.Paths = slices.Compact(s.Paths)
	return s, err
}

// Commit commits paths, out of those in s, and returns the new commit, or ""
// if they turn out not to differ from HEAD. Whatever else is staged stays so.
func (r *Repo) Commit(ctx context.Context, s Status, paths []string, message string) (string, error) {
	// Unlike git add, this takes names literally and minds no ignore rule.
	if _, err := r.Feed(ctx, strings.Join(paths, "\x00")+"\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	args := []string{"-c", "core.abbrev=no", "commit", "--no-verify", "--cleanup=whitespace", "-m", message}
	if !strings.HasPrefix(s.Head, "0") { // one commit in 16 is enough to ask whether to repack
		args = append([]string{"-c", "maintenance.auto=false"}, args...)
	}
	spec := ""
	if r.Prefix != "" || len(paths) < len(s.Paths) {
		spec = "."
		sorted := slices.Sorted(slices.Values(paths))
		for _, p := range s.Paths {
			if _, wanted := slices.BinarySearch(sorted, p); !wanted {
				spec += "\x00:(exclude,literal)" + p
			}
		}
		args = append(args, "--only", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	out, err := r.Feed(ctx, spec, args...)
	if exit := ExitCode(err); exit == 1 && (strings.Contains(out, "nothing ") || strings.Contains(out, "no changes added")) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	summary, _, _ := strings.Cut(out, "] ") // "[main 1a2b…] Subject"
	return summary[strings.LastIndexByte(summary, ' ')+1:], nil
}

// Exclude makes git ignore paths, which are relative to Dir, in this clone.
func (r *Repo) Exclude(paths ...string) error {
	file := filepath.Join(r.CommonDir, "info", "exclude")
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	add := ""
	for _, p := range paths {
		if line := "\n/" + escape.Replace(r.Prefix+p); !strings.Contains(string(old), line+"\n") {
			add += line
		}
	}
	if add == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(add + "\n")
	return errors.Join(err, f.Close())
}
