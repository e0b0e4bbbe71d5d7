package gitrepair

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (r *repository) objectPath(object string) string {
	return r.common("objects", object[:2], object[2:])
}

// objectName is the reverse of objectPath.
func objectName(path string) string {
	return filepath.Base(filepath.Dir(path)) + filepath.Base(path)
}

// newHash returns the hash that gives names of so many digits.
func newHash(digits int) hash.Hash {
	if digits == sha256Digits {
		return sha256.New()
	}
	return sha1.New()
}

// objectDamaged reports whether a loose object is there, and does not hold what its name says.
func objectDamaged(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	name := objectName(path)
	sum := newHash(len(name))
	content, err := zlib.NewReader(file)
	if err == nil {
		_, err = io.Copy(sum, content)
	}
	if _, cannotRead := errors.AsType[*fs.PathError](err); cannotRead {
		return false // that says nothing of the content
	}
	return err != nil || hex.EncodeToString(sum.Sum(nil)) != name
}

// damagedObjects returns the paths of the loose objects that are damaged.
func (r *repository) damagedObjects() []string {
	names, _ := fs.Glob(os.DirFS(r.common("objects")), "??/*") // the pattern is valid
	var damaged []string
	for _, name := range names {
		path := r.common("objects", name)
		if isHash(objectName(path)) && objectDamaged(path) {
			damaged = append(damaged, path)
		}
	}
	return damaged
}

// damagedPacks returns the paths of the pack indexes that are damaged or do not
// match their packs. An index ends with the pack's checksum and then its own.
func (r *repository) damagedPacks() []string {
	var damaged []string
	for _, pack := range r.packs() {
		index := strings.TrimSuffix(pack, ".pack") + ".idx"
		indexEnd, err := readAt(index, -2*sha256.Size, 2*sha256.Size)
		if err != nil {
			continue // git may be writing the pack, and does not use it until it has an index
		}
		packEnd, err := readAt(pack, -sha1.Size, sha1.Size)
		if err != nil {
			continue
		}
		if !packIsFinished(packEnd) {
			damaged = append(damaged, pack)
		} else if !bytes.Contains(indexEnd, packEnd) {
			damaged = append(damaged, index)
		}
	}
	return damaged
}

// packIsFinished reports whether the end of a pack could be a checksum.
func packIsFinished(end []byte) bool {
	return len(end) == sha1.Size && len(bytes.Trim(end, "\x00")) > 0
}

// fixPacks makes a new index for each pack that needs one. A pack that is itself
// damaged may hold most of the history, so that is left to a person.
func (f *fixer) fixPacks(ctx context.Context) error {
	for _, path := range f.damagedPacks() {
		damage := describe(path)
		stem := strings.TrimSuffix(path, filepath.Ext(path))
		temp := f.common(tempFile + ".idx")
		if err := os.RemoveAll(temp); err != nil {
			return err
		}
		_, err := f.Run(ctx, "index-pack", "--no-rev-index", "-o", temp, stem+".pack")
		if err != nil {
			return fmt.Errorf("%s cannot be rebuilt (%w). If a remote or a backup has the history, clone that, and "+
				"copy the files in the clone's .git/objects/pack into %s, after you have run: %s",
				describe(stem+".pack"), err, filepath.Dir(path), moveCommand(stem+".pack", stem+".damaged"))
		}
		if err := os.Rename(temp, stem+".idx"); err != nil {
			return err
		}
		f.reportf("%s was rebuilt from its pack", damage)
	}
	return nil
}

// fixObjects sets the damaged loose objects aside, since git never writes an
// object whose file exists. It then writes again those that the work tree and
// the index can give.
func (f *fixer) fixObjects(ctx context.Context) error {
	damaged := f.damagedObjects()
	if len(damaged) > 0 {
		first := describe(damaged[0])
		for _, path := range damaged {
			if err := f.remove(path); err != nil {
				return err
			}
		}
		f.reportf("damaged objects were set aside, and are written again as far as the work tree holds their "+
			"content: %d in all, such as %s", len(damaged), first)
	}
	// This does not depend on what was found above, which a killed repair may have removed.
	entries, err := f.indexEntries(ctx)
	if err != nil {
		return err
	}
	if err := f.rewriteBlobs(ctx, entries); err != nil {
		return err
	}
	return f.rewriteTrees(ctx, entries)
}

// An entry is a file as the index or a commit lists it.
type entry struct{ mode, object, path string }

// The modes of the entries that are not plain files.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// indexEntries lists the files in the index or, if that is damaged, as many as
// can be read of the last commit.
func (f *fixer) indexEntries(ctx context.Context) ([]entry, error) {
	usable, err := f.indexUsable(ctx)
	if err != nil {
		return nil, err
	}
	args, objectField := []string{"ls-files", "--stage", "-z"}, 1
	if !usable {
		args, objectField = []string{"ls-tree", "-r", "-z", f.lastKnownCommit()}, 2
	}
	lines, _ := f.Names(ctx, args...) // the commit may be damaged too, and what was listed is of use all the same
	var entries []entry
	for _, line := range lines {
		header, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(header); len(fields) > objectField {
			entries = append(entries, entry{mode: fields[0], object: fields[objectField], path: path})
		}
	}
	return entries, ctx.Err()
}

// lastKnownCommit returns the commit that is checked out, also if its ref is damaged.
func (r *repository) lastKnownCommit() string {
	if _, commit, _ := r.readHead(); commit != "" {
		return commit
	}
	if entries := readLog(r.own("logs", "HEAD")); len(entries) > 0 {
		return entries[0].to
	}
	return "HEAD"
}

// rewriteBlobs stores the work tree's file for each entry whose object is gone.
func (f *fixer) rewriteBlobs(ctx context.Context, entries []entry) error {
	var objects strings.Builder
	for _, e := range entries {
		objects.WriteString(e.object + "\n")
	}
	answers, err := f.Feed(ctx, objects.String(), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return err
	}
	for i, answer := range slices.Collect(strings.Lines(answers)) {
		if strings.HasSuffix(answer, " missing\n") && entries[i].mode != submoduleMode {
			if err := f.rewriteBlob(ctx, entries[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewriteBlob stores the work tree's file for e, if that still has e's content.
func (f *fixer) rewriteBlob(ctx context.Context, e entry) error {
	path := filepath.Join(f.Top, e.path)
	input, source := "", []string{"--", e.path}
	if e.mode == linkMode {
		input, _ = os.Readlink(path) // if it is no longer a link, the hash will not match
		source = []string{"--stdin"}
	} else if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	// A file that has changed since is not stored, for it may be unfinished or hold a secret.
	object, err := f.Feed(ctx, input, append([]string{"hash-object"}, source...)...)
	if err != nil || strings.TrimSpace(object) != e.object {
		return ctx.Err()
	}
	_, err = f.Feed(ctx, input, append([]string{"hash-object", "-w"}, source...)...)
	return err
}

// rewriteTrees stores the folders that the entries make up. It uses a new index,
// since the real one remembers those folders as stored.
func (f *fixer) rewriteTrees(ctx context.Context, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	var listing strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&listing, "%s %s\t%s\x00", e.mode, e.object, e.path)
	}
	temp, path, err := f.withTempIndex()
	if err != nil {
		return err
	}
	defer os.Remove(path)
	if _, err := temp.Feed(ctx, listing.String(), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	_, err = temp.Run(ctx, "write-tree", "--missing-ok")
	return err
}
