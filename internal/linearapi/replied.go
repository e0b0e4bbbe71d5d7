package linearapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/google/uuid"

	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/lock"
)

// DefaultRepliedFile is where answered comments are listed, in an agent folder.
const DefaultRepliedFile = "memory/replied-comments.json"

// CommentID returns the usual spelling of a comment's id.
func CommentID(s string) (string, error) {
	id, err := uuid.Parse(strings.TrimSpace(s))
	if err != nil {
		return "", fmt.Errorf("%q is not a comment's id: give the whole UUID", text.Line(s, 60))
	}
	return id.String(), nil
}

// Replied is the list of answered comments.
type Replied struct {
	// IDs holds each id as CommentID spells it.
	IDs map[string]bool
	// Malformed holds the items that are no ids. They stay in the file.
	Malformed []string

	items  []json.RawMessage
	object map[string]json.RawMessage // nil for a bare list
	key    string
}

// ReadReplied reads a bare list of ids, or an object that holds one. A missing
// file is an empty list, and one that cannot be read is an error.
func ReadReplied(path string) (Replied, error) {
	r := Replied{IDs: map[string]bool{}}
	source, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	lists := map[string][]json.RawMessage{}
	if err = json.Unmarshal([]byte(source), &r.items); err == nil && r.items != nil {
		lists[""] = r.items
	} else if strings.HasPrefix(strings.TrimSpace(source), "{") {
		err = json.Unmarshal([]byte(source), &r.object)
		for key, value := range r.object {
			if list := []json.RawMessage(nil); json.Unmarshal(value, &list) == nil && list != nil {
				lists[key] = list
			}
		}
	}
	if len(lists) != 1 {
		return r, fmt.Errorf(`%s cannot be read (%w): mend it, or restore it from git; it should be like ["ID", "ID"]`,
			path, cmp.Or(err, fmt.Errorf("it holds %d lists", len(lists))))
	}
	for r.key, r.items = range lists {
		for _, item := range r.items {
			if id, err := CommentID(strings.Trim(string(item), `"`)); err == nil {
				r.IDs[id] = true
			} else {
				r.Malformed = append(r.Malformed, text.Line(string(item), 60))
			}
		}
	}
	return r, nil
}

// MarkReplied adds id to the file, in whichever form that has.
func MarkReplied(ctx context.Context, path, id string) error {
	id, err := CommentID(id)
	if err != nil {
		return err
	}
	// A folder that git ignores takes the lock and the temporary file.
	private := filepath.Join(filepath.Dir(path), ".broca", "replied")
	if err := errors.Join(os.MkdirAll(private, 0o777), os.WriteFile(private+"/.gitignore", []byte("*\n"), 0o666)); err != nil {
		return err
	}
	held, err := lock.Wait(ctx, private)
	if err != nil {
		return err
	}
	defer held.Release()
	r, err := ReadReplied(path)
	if err != nil || r.IDs[id] {
		return err
	}
	data, err := json.MarshalIndent(slices.Concat(r.items, []json.RawMessage{json.RawMessage(`"` + id + `"`)}), "", "  ")
	if err == nil && r.object != nil {
		r.object[r.key] = data
		data, err = json.MarshalIndent(r.object, "", "  ")
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(data, '\n'), 0o666, renameio.WithTempDir(private))
}
