package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/boucle-go/boucle/internal/textfile"
)

const readHelp = "Read a text file. Each line is shown after its number and a tab, which are not part of the file."

type readArgs struct {
	FilePath string `json:"file_path"`
	Offset   int    `json:"offset,omitempty" minimum:"0" jsonschema:"the number of the first line to read"`
	Limit    int    `json:"limit,omitempty" minimum:"0" jsonschema:"how many lines to read"`
}

func (s *session) read(ctx context.Context, args readArgs) (string, error) {
	file, err := s.trees.find(args.FilePath)
	if err != nil {
		return "", err
	}
	defer file.root.Close()
	content, err := readText(file.root, file.name)
	if err != nil {
		return "", explain(args.FilePath, err)
	}
	numbered := func(yield func(string) bool) {
		for i, line := range linesOf(s.redact(ctx, content)) {
			if !yield(fmt.Sprintf("%d\t%s", i+1, line)) {
				return
			}
		}
	}
	wanted := page{skip: max(args.Offset-1, 0), limit: args.Limit, firstOffset: 1, maxBytes: s.box.MaxResultBytes}
	return cmp.Or(wanted.of(numbered), "[The file is empty.]"), nil
}

// readText returns the decoded text of a file.
func readText(root *os.Root, name string) (string, error) {
	data, err := readBytes(root, name)
	if err != nil {
		return "", err
	}
	content := textfile.Decode(data)
	if strings.Contains(content, "\x00") {
		return "", errors.New("it is a binary file, which cannot be shown")
	}
	return content, nil
}

// readBytes reads a regular file. It opens nothing else, since a pipe could block for ever.
func readBytes(root *os.Root, name string) ([]byte, error) {
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if err := checkIsFile(info); err != nil {
		return nil, err
	}
	if info.Size() > textfile.MaxSize {
		return nil, fmt.Errorf("it is over %d MiB, which only a command can handle", textfile.MaxSize>>20)
	}
	return root.ReadFile(name)
}

func checkIsFile(info fs.FileInfo) error {
	if info.IsDir() {
		return errors.New("it is a folder: name a file, or list its files with Glob")
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return nil
}

// explain says what went wrong with a path, as the model wrote it.
func explain(written string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist: look for it with Glob", written)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", written, err)
}
