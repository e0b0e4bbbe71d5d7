package script

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/textfile"
)

// headBytes is how much of a script is read to tell how it is run.
const headBytes = 4096

// interpreterByExtension says what runs a script that has no shebang.
var interpreterByExtension = map[string]string{
	".py":  "python3",
	".rb":  "ruby",
	".js":  "node",
	".mjs": "node",
	".pl":  "perl",
}

// noCleanup is the cleanup of a command that leaves nothing behind.
func noCleanup() {}

// Resolve returns the command line for a configured command, whose first word
// is a program on PATH or a script, relative to dir. The cleanup is as for
// [Script.Command].
func Resolve(dir string, args []string) (argv []string, cleanup func(), err error) {
	program := args[0]
	if isOnPath(program) {
		return args, noCleanup, nil
	}
	path := paths.In(dir, program)
	if _, err := os.Stat(path); err != nil {
		return nil, noCleanup, fmt.Errorf("%s was not found: give its path, or fix PATH", program)
	}
	return Script{Path: path}.Command(args[1:]...)
}

// isOnPath reports whether program is the bare name of a program on PATH.
func isOnPath(program string) bool {
	if strings.Contains(program, "/") {
		return false
	}
	_, err := exec.LookPath(program)
	return err == nil
}

// Command returns the command line that runs s with args, and a function to
// call afterwards, which is never nil. A binary file needs its execute bit. A
// text file goes by its shebang, else by its extension, else it is run by bash.
func (s Script) Command(args ...string) (argv []string, cleanup func(), err error) {
	rawHead, err := readHead(s.Path)
	if err != nil {
		return nil, noCleanup, err
	}
	head := textfile.Decode(rawHead)
	if isBinary := strings.ContainsRune(head, 0); isBinary {
		if !isExecutable(s.Path) {
			return nil, noCleanup, fmt.Errorf("%s is not text: if it is a program, run chmod +x on it", s.Path)
		}
		return append([]string{s.Path}, args...), noCleanup, nil
	}

	// Reading the shebang here, and not in the kernel, makes a script behave
	// the same with and without its execute bit, and on Linux and macOS.
	interpreter := parseShebang(head)
	if len(interpreter) == 0 {
		extension := strings.ToLower(filepath.Ext(s.Path))
		if extension == ".md" {
			return []string{"cat", s.Path}, noCleanup, nil // bash would run its examples
		}
		interpreter = []string{interpreterFor(extension)}
	}

	if !needsDecoding(rawHead, head) {
		return slices.Concat(interpreter, []string{s.Path}, args), noCleanup, nil
	}
	copyPath, removeCopy, err := decodedCopy(s.Path)
	if err != nil {
		return nil, noCleanup, err
	}
	return slices.Concat(interpreter, []string{copyPath}, args), removeCopy, nil
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headBytes))
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return info.Mode()&0o111 != 0
}

// parseShebang returns the interpreter and its arguments from the start of a
// script, or nothing if that has no shebang. Blank lines may come before one.
func parseShebang(head string) []string {
	firstLine, _, _ := strings.Cut(strings.TrimLeft(head, "\n"), "\n")
	line, isShebang := strings.CutPrefix(firstLine, "#!")
	if !isShebang {
		return nil
	}
	words := strings.Fields(line)
	if len(words) > 1 && filepath.Base(words[0]) == "env" && strings.HasPrefix(words[1], "-S") {
		// With -S, env splits the rest itself, quotes and all.
		rest := line[strings.Index(line, words[1]):]
		return []string{words[0], strings.TrimSpace(rest)}
	}
	return words
}

func interpreterFor(extension string) string {
	if program, ok := interpreterByExtension[extension]; ok {
		return program
	}
	return "bash"
}

// needsDecoding reports whether decoding changes a script's first line, as it
// does for CRLF and for a byte order mark. Shells choke on both.
func needsDecoding(raw []byte, decoded string) bool {
	firstLine, _, _ := bytes.Cut(raw, []byte("\n"))
	return !strings.HasPrefix(decoded, string(firstLine))
}

// decodedCopy puts the decoded script in a temporary folder, among links to its
// neighbours and to its folder's, so that it still finds them through its own
// path. It returns the copy's path, and a function that removes it all.
func decodedCopy(path string) (string, func(), error) {
	source, err := textfile.Read(path)
	if err != nil {
		return "", nil, err
	}
	tempDir, err := os.MkdirTemp("", "boucle-script")
	if err != nil {
		return "", nil, err
	}
	remove := func() { os.RemoveAll(tempDir) }

	dir := filepath.Dir(path)
	copyDir := filepath.Join(tempDir, filepath.Base(dir))
	copyPath := filepath.Join(copyDir, filepath.Base(path))
	if err := os.Mkdir(copyDir, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	if err := os.WriteFile(copyPath, []byte(source), 0o600); err != nil {
		remove()
		return "", nil, err
	}
	linkEntries(dir, copyDir)
	linkEntries(filepath.Dir(dir), tempDir)
	return copyPath, remove, nil
}

// linkEntries gives the folder "to" a link to each entry of the folder "from".
// It does what it can, since most scripts need none of their neighbours.
func linkEntries(from, to string) {
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		// This fails, as it should, for the copy and its folder.
		_ = os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
	}
}
