package broca_test

import (
	"bufio"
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

func writerIn(s *broca.Store, content string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], content)
	cmd.Env, cmd.Stderr = append(os.Environ(), "WRITE_TO="+s.Dir()), os.Stderr
	return cmd
}

func counts(t *testing.T, s *broca.Store) string {
	t.Helper()
	st, err := s.Stats(t.Context())
	testenv.Must(t, err)
	problems, err := s.Validate(t.Context())
	testenv.Must(t, err)
	return fmt.Sprint(st.Entries, st.Journal, st.Relations, problems)
}

func TestEightProcessesLoseNothing(t *testing.T) {
	t.Parallel()
	s := open(t, "hub.md", "hub")
	var writers []*exec.Cmd
	for i := range 8 {
		writers = append(writers, writerIn(s, fmt.Sprint("writer ", i, " entry ")))
		testenv.Must(t, writers[i].Start())
	}
	for _, w := range writers {
		testenv.Must(t, w.Wait())
	}
	testenv.Equal(t, "entries, journal items, relations and problems", counts(t, s), "801 800 800 []")
}

func TestKillTearsNothing(t *testing.T) {
	t.Parallel()
	s := open(t, "hub.md", "hub end")
	for round := range 25 {
		w := writerIn(s, strings.Repeat("long ", 4000))
		out, err := w.StdoutPipe()
		testenv.Must(t, err)
		testenv.Must(t, w.Start())
		lines := bufio.NewScanner(out)
		lines.Scan()
		time.Sleep(time.Duration(round) * 400 * time.Microsecond)
		testenv.Must(t, w.Process.Kill())
		for ok := true; ok; ok = lines.Scan() {
			if related, err := s.Related(t.Context(), lines.Text()); len(related) != 1 {
				t.Fatalf("the acknowledged entry %q has the relations %v, %v", lines.Text(), related, err)
			}
		}
		_ = w.Wait()
	}
	testenv.Contains(t, counts(t, s), "[]")
	entries, _ := s.List(t.Context())
	for _, e := range entries {
		testenv.Equal(t, e.File+" is whole", strings.HasSuffix(e.Content, " end"), true)
	}
}

func TestFullDiskTearsNothing(t *testing.T) {
	s := open(t, "hub.md", "hub")
	relations := "# Broca Relations\n\n" + strings.Repeat("A line of prose.\n", 1000)
	testenv.Write(t, s.Dir(), "RELATIONS.md", relations)
	for content, want := range map[string]string{strings.Repeat("long ", 4000): "knowledge/", "short": "RELATIONS.md"} {
		w := writerIn(s, content)
		// Like a full disk, a limit on the size of files cuts a write short.
		w.Path, w.Args, w.Stderr = "/bin/sh", append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f 8; exec "$@"`, "sh"}, w.Args...), nil
		out, _ := w.CombinedOutput()
		testenv.Contains(t, string(out), want, "file too large")
	}
	testenv.Equal(t, "relations", testenv.Read(t, s.Dir(), "RELATIONS.md"), relations)
	testenv.Equal(t, "entries, journal items, relations and problems", counts(t, s), "2 1 0 []")
}

func TestClonesMergeWithoutConflict(t *testing.T) {
	first, second := testenv.Repo(t, "memory/knowledge/hub.md", "hub"), testenv.Dir(t)
	testenv.Git(t, second, "clone", "-q", first, ".")
	var s *broca.Store
	for round := range 2 {
		for _, dir := range []string{first, second} {
			s, _ = broca.Open(dir + "/memory")
			e, err := s.Remember(t.Context(), boucle.Entry{Title: "Same", Content: "From " + dir})
			testenv.Must(t, err)
			testenv.Must(t, s.Journal(t.Context(), "From "+dir))
			_, err = s.Relate(t.Context(), broca.Relation{From: e.ID, To: "hub"})
			testenv.Must(t, err)
			testenv.Git(t, dir, "add", "-A")
			testenv.Git(t, dir, "commit", "-qm", "Work")
		}
		testenv.Git(t, second, "pull", "--no-rebase", "--no-edit")
		n := 2 * (round + 1)
		testenv.Equal(t, "entries, journal items, relations and problems", counts(t, s), fmt.Sprint(n+1, n, n, " []"))
	}
}
