package boucle_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestACredentialNeverShows(t *testing.T) {
	c := boucle.NewCredential("the-secret", time.Now())
	type holder struct{ Public, private boucle.Credential }
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+[1]v %#[1]v %[2]s %[2]q %[2]x", holder{c, c}, c)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "c", c, "holder", holder{c, c})
	testenv.Lacks(t, out.String(), "the-secret", fmt.Sprintf("%x", "the-secret"))
	testenv.Equal(t, "secret", c.Secret(), "the-secret")
}

func TestStateLosesNoUpdate(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() {
			var n int
			if err := boucle.NewState(dir).Update("n", &n, func() error { n++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	var n int
	testenv.Fails(t, boucle.NewState(dir).Update("n", &n, func() error { n = 0; return errors.New("no") }))
	testenv.Must(t, boucle.NewState(dir).Load("n", &n))
	testenv.Equal(t, "n", n, 50)

	testenv.Write(t, dir, "n.json", "{")
	testenv.Fails(t, boucle.NewState(dir).Load("n", &n), "n.json is damaged")
}

func TestStateMovesWhole(t *testing.T) {
	from, to := boucle.NewState(t.TempDir()), boucle.NewState(t.TempDir())
	want := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.StringMatching(`[a-c./% é]{1,4}`).Draw(rt, "name")
		err := from.Delete(name)
		if delete(want, name); len(want) < 5 {
			want[name] = rapid.Int().Draw(rt, "value")
			err = from.Save(name, want[name])
		} else {
			clear(want)
			err = errors.Join(err, from.Import(nil))
		}
		values, exportErr := from.Export()
		testenv.Must(t, errors.Join(err, exportErr, to.Import(values)))
		got, err := to.Export()
		if err != nil || !maps.EqualFunc(got, want, func(raw json.RawMessage, n int) bool { return string(raw) == fmt.Sprint(n) }) {
			rt.Fatalf("%s, want %v (%v)", got, want, err)
		}
	})
}
