package outbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/schema"
	"github.com/boucle-go/boucle/internal/textfile"
)

// The outbox's files, in the agent folder.
const (
	// queueDir holds a file for each action that is under way.
	queueDir = "actions"
	// doneDir holds a receipt for each action that has ended.
	doneDir = "actions/done"
	// tempFile has a name that git never adds. Files are written under the
	// ledger's lock, so one name serves.
	tempFile = doneDir + "/.git"
)

// actionFile returns the path of an action's file, relative to the agent folder.
func actionFile(dir, id string) string { return dir + "/" + id + ".json" }

// queuedIDs lists the actions in the queue. Files that are not named after an
// id are the agent's notes.
func queuedIDs(agentDir string) ([]string, error) {
	files, err := os.ReadDir(filepath.Join(agentDir, queueDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, f := range files {
		id, isJSON := strings.CutSuffix(f.Name(), ".json")
		if isJSON && isActionID(id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// isActionID reports whether s is a UUID in its usual spelling.
func isActionID(s string) bool {
	id, err := uuid.Parse(s)
	return err == nil && id.String() == s
}

// readAction reads an action's file. Beside an error, it returns the id and
// whatever else could be read, so that the action can still be listed.
func readAction(agentDir, dir, id string) (Action, error) {
	name := actionFile(dir, id)
	a, err := decodeFile(filepath.Join(agentDir, name))
	// With the id from the file's name and one spelling of the arguments, what
	// is shown, approved and sent is one and the same.
	a.ID = id
	a.Args = json.RawMessage(schema.Canonical(a.Args))
	if err != nil {
		return a, fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return a, nil
}

func decodeFile(path string) (Action, error) {
	source, err := textfile.Read(path)
	if err != nil {
		return Action{}, err
	}
	var a Action
	err = json.Unmarshal([]byte(source), &a)
	return a, err
}

// writeQueued puts a in the queue. The file names no state, which would go stale.
func writeQueued(agentDir string, a Action) error {
	a.State = ""
	a.Detail = ""
	return writeAction(agentDir, queueDir, a)
}

// moveToDone replaces the file of an action that has ended with its receipt.
func moveToDone(agentDir string, a Action) error {
	if err := writeAction(agentDir, doneDir, a); err != nil {
		return err
	}
	return os.Remove(filepath.Join(agentDir, actionFile(queueDir, a.ID)))
}

func writeAction(agentDir, dir string, a Action) error {
	a.Args = json.RawMessage(schema.Canonical(a.Args))
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(a); err != nil {
		return err
	}

	root, err := os.OpenRoot(agentDir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(doneDir, 0o777); err != nil {
		return err
	}
	return atomicfile.Write(root, actionFile(dir, a.ID), &content, atomicfile.Options{Mode: 0o666, Temp: tempFile})
}
