package broca_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const (
	// writerDirVariable makes the test binary a writer, and names its store.
	writerDirVariable = "WRITE_TO"
	roundsPerWriter   = 100
)

// longText takes long enough to write that a kill or a full disk can cut it short.
var longText = strings.Repeat("long ", 4000)

// writerProcess returns a child process that does what runWriter does.
func writerProcess(s *broca.Store, content string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], content)
	cmd.Env = append(os.Environ(), writerDirVariable+"="+s.Dir())
	cmd.Stderr = os.Stderr
	return cmd
}

// runWriter writes round after round, and prints each entry's id once all the
// writes of its round have returned. Every text ends in " end".
func runWriter(dir, content string) error {
	s, err := broca.Open(dir)
	if err != nil {
		return err
	}
	for i := range roundsPerWriter {
		id, err := writeRound(context.Background(), s, fmt.Sprint(content, i, " end"))
		if err != nil {
			return err
		}
		fmt.Println(id)
	}
	return nil
}

// writeRound writes an entry, a journal item and a relation to the entry "hub".
// It returns the new entry's id.
func writeRound(ctx context.Context, s *broca.Store, content string) (string, error) {
	e, err := s.Remember(ctx, boucle.Entry{Title: "Same title", Content: content})
	if err != nil {
		return "", err
	}
	if err := s.Journal(ctx, content); err != nil {
		return "", err
	}
	if _, err := s.Relate(ctx, broca.Relation{From: e.ID, To: "hub"}); err != nil {
		return "", err
	}
	return e.ID, nil
}

func TestEightProcessesLoseNothing(t *testing.T) {
	t.Parallel()
	s := open(t, "hub.md", "hub")
	var writers []*exec.Cmd
	for i := range 8 {
		writer := writerProcess(s, fmt.Sprint("writer ", i, " entry "))
		testenv.Must(t, writer.Start())
		writers = append(writers, writer)
	}
	for _, writer := range writers {
		testenv.Must(t, writer.Wait())
	}
	wantCounts(t, s, counts{entries: 801, journal: 800, relations: 800})
}

func TestKillTearsNothing(t *testing.T) {
	t.Parallel()
	s := open(t, "hub.md", "hub end")
	for round := range 25 {
		delay := time.Duration(round) * 400 * time.Microsecond
		for _, id := range killWriterAfter(t, s, delay) {
			related, err := s.Related(t.Context(), id)
			testenv.Must(t, err)
			testenv.Equal(t, "relations of the acknowledged entry "+id, len(related), 1)
		}
	}
	wantValid(t, s)
	entries, err := s.List(t.Context())
	testenv.Must(t, err)
	for _, e := range entries {
		testenv.Equal(t, e.File+" is whole", strings.HasSuffix(e.Content, " end"), true)
	}
}

// killWriterAfter kills a writer that long after its first round, and returns
// the ids that it had acknowledged.
func killWriterAfter(t *testing.T, s *broca.Store, delay time.Duration) []string {
	t.Helper()
	writer := writerProcess(s, longText)
	out, err := writer.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, writer.Start())
	lines := bufio.NewScanner(out)
	if !lines.Scan() {
		t.Fatalf("the writer acknowledged nothing: %v", writer.Wait())
	}
	ids := []string{lines.Text()}

	time.Sleep(delay)
	testenv.Must(t, writer.Process.Kill())
	for lines.Scan() {
		ids = append(ids, lines.Text())
	}
	_ = writer.Wait() // its error is the kill
	return ids
}

func TestFullDiskTearsNothing(t *testing.T) {
	s := open(t, "hub.md", "hub")
	relations := "# Broca Relations\n\n" + strings.Repeat("A line of prose.\n", 1000)
	testenv.Write(t, s.Dir(), "RELATIONS.md", relations)

	testenv.Contains(t, writeOnFullDisk(t, s, longText), "knowledge/", "file too large")
	testenv.Contains(t, writeOnFullDisk(t, s, "short"), "RELATIONS.md", "file too large")

	testenv.Equal(t, "relations", testenv.Read(t, s.Dir(), "RELATIONS.md"), relations)
	wantCounts(t, s, counts{entries: 2, journal: 1})
}

// writeOnFullDisk returns the output of a writer that can write only small
// files. Like a full disk, that limit cuts a write short.
func writeOnFullDisk(t *testing.T, s *broca.Store, content string) string {
	t.Helper()
	const limitFileSize = `trap '' XFSZ; ulimit -f 8; exec "$@"`
	writer := writerProcess(s, content)
	limited := exec.Command("/bin/sh", append([]string{"-c", limitFileSize, "sh"}, writer.Args...)...)
	limited.Env = writer.Env
	out, err := limited.CombinedOutput()
	testenv.Fails(t, err)
	return string(out)
}

func TestTemporaryFileIsInTheIgnoredFolder(t *testing.T) {
	s := open(t)
	// Only a write that goes by way of this name clears away what a killed writer left.
	testenv.Write(t, s.Dir(), ".broca/write.tmp", "Half an ent")
	remember(t, s, boucle.Entry{ID: "a", Content: "Whole."})
	testenv.Absent(t, s.Dir(), ".broca/write.tmp")
	testenv.Equal(t, "content", get(t, s, "a").Content, "Whole.")
}

func TestEditKeepsPermissions(t *testing.T) {
	s := open(t, "a.md", "Private.")
	file := s.Dir() + "/knowledge/a.md"
	testenv.Must(t, os.Chmod(file, 0o600))
	_, err := s.SetConfidence(t.Context(), "a", 0.5)
	testenv.Must(t, err)
	info, err := os.Stat(file)
	testenv.Must(t, err)
	testenv.Equal(t, "permissions", info.Mode().Perm(), 0o600)
}

func TestClonesMergeWithoutConflict(t *testing.T) {
	first := testenv.Repo(t, "memory/knowledge/hub.md", "hub")
	second := testenv.Dir(t)
	testenv.Git(t, second, "clone", "-q", first, ".")
	written := 0
	for range 2 {
		for _, clone := range []string{first, second} {
			_, err := writeRound(t.Context(), openDir(t, clone+"/memory"), "From "+clone)
			testenv.Must(t, err)
			testenv.Git(t, clone, "add", "-A")
			testenv.Git(t, clone, "commit", "-qm", "Work")
			written++
		}
		testenv.Git(t, second, "pull", "--no-rebase", "--no-edit")
		wantCounts(t, openDir(t, second+"/memory"), counts{entries: written + 1, journal: written, relations: written})
	}
}
