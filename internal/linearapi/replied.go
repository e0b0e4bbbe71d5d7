package linearapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// DefaultRepliedFile is where answered comments are listed, in an agent folder.
const DefaultRepliedFile = "memory/replied-comments.json"

const (
	// repliedWorkDir is a folder beside the replied file, which git ignores.
	// Writers lock it, and keep their temporary file in it.
	repliedWorkDir  = ".broca/replied"
	repliedTempFile = repliedWorkDir + "/new.tmp"

	// maxQuotedBytes is how much of a malformed id a message shows.
	maxQuotedBytes = 60
)

// CommentID returns the usual spelling of a comment's id.
func CommentID(s string) (string, error) {
	id, err := uuid.Parse(strings.TrimSpace(s))
	if err != nil {
		return "", fmt.Errorf("%q is not a comment's id: give the whole UUID", text.Line(s, maxQuotedBytes))
	}
	return id.String(), nil
}

// Replied is the list of answered comments.
type Replied struct {
	// IDs holds each id as CommentID spells it.
	IDs map[string]bool
	// Malformed holds the items that are no ids. They stay in the file.
	Malformed []string
}

// ReadReplied reads a bare list of ids, or an object that holds one. A missing
// file is an empty list, and one that cannot be read is an error.
func ReadReplied(path string) (Replied, error) {
	file, err := readRepliedFile(path)
	if err != nil {
		return Replied{}, err
	}
	return file.replied(), nil
}

// RepliedLock returns the folder that a writer of the replied file at path has
// to lock. It makes the folder, and has git ignore it.
func RepliedLock(path string) (string, error) {
	dir := filepath.Join(filepath.Dir(path), repliedWorkDir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return "", err
	}
	return dir, nil
}

// MarkReplied adds id to the file, in whichever form that has. The caller holds
// the lock on [RepliedLock], or one writer could undo another's change.
func MarkReplied(path, id string) error {
	id, err := CommentID(id)
	if err != nil {
		return err
	}
	file, err := readRepliedFile(path)
	if err != nil {
		return err
	}
	if file.replied().IDs[id] {
		return nil
	}
	file.items = append(file.items, json.RawMessage(`"`+id+`"`))
	data, err := file.encode()
	if err != nil {
		return err
	}
	opts := atomicfile.Options{Mode: 0o666, KeepMode: true, Temp: repliedTempFile}
	return atomicfile.WriteFile(path, append(data, '\n'), opts)
}

// A repliedFile is all that the file holds. People and models edit it too, so
// a write keeps its form, its other fields and its malformed items.
type repliedFile struct {
	items []json.RawMessage
	// object holds the list under listKey. It is nil for a bare list.
	object  map[string]json.RawMessage
	listKey string
}

func readRepliedFile(path string) (repliedFile, error) {
	source, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return repliedFile{}, nil
	}
	if err != nil {
		return repliedFile{}, err
	}
	file, err := parseRepliedFile(source)
	if err != nil {
		const advice = `fix it, or restore it from git; it should be like ["ID", "ID"]`
		return repliedFile{}, fmt.Errorf("%s cannot be read (%w): %s", path, err, advice)
	}
	return file, nil
}

func parseRepliedFile(source string) (repliedFile, error) {
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		return parseRepliedObject(source)
	}
	var file repliedFile
	if err := json.Unmarshal([]byte(source), &file.items); err != nil {
		return repliedFile{}, err
	}
	if file.items == nil { // the file says null
		return repliedFile{}, errors.New("it holds 0 lists")
	}
	return file, nil
}

// parseRepliedObject reads an object in which one field, of any name, is a list.
func parseRepliedObject(source string) (repliedFile, error) {
	var file repliedFile
	if err := json.Unmarshal([]byte(source), &file.object); err != nil {
		return repliedFile{}, err
	}
	lists := 0
	for key, value := range file.object {
		var items []json.RawMessage
		if err := json.Unmarshal(value, &items); err != nil || items == nil {
			continue
		}
		lists++
		file.listKey = key
		file.items = items
	}
	if lists != 1 {
		return repliedFile{}, fmt.Errorf("it holds %d lists", lists)
	}
	return file, nil
}

// replied sorts the items into ids and the rest.
func (f repliedFile) replied() Replied {
	replied := Replied{IDs: map[string]bool{}}
	for _, item := range f.items {
		id, err := CommentID(strings.Trim(string(item), `"`))
		if err != nil {
			replied.Malformed = append(replied.Malformed, text.Line(string(item), maxQuotedBytes))
			continue
		}
		replied.IDs[id] = true
	}
	return replied
}

func (f repliedFile) encode() ([]byte, error) {
	list, err := json.MarshalIndent(f.items, "", "  ")
	if err != nil {
		return nil, err
	}
	if f.object == nil {
		return list, nil
	}
	f.object[f.listKey] = list
	return json.MarshalIndent(f.object, "", "  ")
}
