package boucle_test

import (
	"context"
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
			increment := func() error {
				n++
				return nil
			}
			if err := boucle.NewState(dir).Update("n", &n, increment); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	var n int
	changeAndFail := func() error {
		n = 0
		return errors.New("changed my mind")
	}
	testenv.Fails(t, boucle.NewState(dir).Update("n", &n, changeAndFail), "changed my mind")
	testenv.Must(t, boucle.NewState(dir).Load("n", &n))
	testenv.Equal(t, "n", n, 50)

	testenv.Write(t, dir, "n.json", "{")
	testenv.Fails(t, boucle.NewState(dir).Load("n", &n), "n.json is damaged")
}

func TestStateMovesWhole(t *testing.T) {
	const maxValues = 5
	from := boucle.NewState(t.TempDir())
	to := boucle.NewState(t.TempDir())
	want := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.StringMatching(`[a-c./% é]{1,4}`).Draw(rt, "name")
		testenv.Must(t, from.Delete(name))
		delete(want, name)
		if len(want) < maxValues {
			want[name] = rapid.Int().Draw(rt, "value")
			testenv.Must(t, from.Save(name, want[name]))
		} else {
			clear(want)
			testenv.Must(t, from.Import(nil))
		}

		values, err := from.Export()
		testenv.Must(t, err)
		testenv.Must(t, to.Import(values))

		got, err := to.Export()
		testenv.Must(t, err)
		if !maps.EqualFunc(got, want, func(raw json.RawMessage, n int) bool { return string(raw) == fmt.Sprint(n) }) {
			rt.Fatalf("got %s, want %v", got, want)
		}
	})
}

func TestACredentialFuncTellsTheIterationOfItsSecret(t *testing.T) {
	provider := boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential("the-secret", time.Time{}), nil
	})
	it := &boucle.Iteration{}

	_, err := provider.Credential(boucle.NewContext(t.Context(), it))

	testenv.Must(t, err)
	testenv.Equal(t, "secrets", fmt.Sprint(it.Secrets()), "[the-secret]")
}

func TestWordingNamesGoUnlessToldOtherwise(t *testing.T) {
	var library boucle.Wording
	testenv.Equal(t, "setting", library.Setting("hooks.Budget.DailyUSD"), "hooks.Budget.DailyUSD")
	testenv.Equal(t, "command", library.Command("guard show", "hooks.Guard.Undone"), "hooks.Guard.Undone")

	program := boucle.Wording{Program: "keeper", Settings: map[string]string{"hooks.Budget.DailyUSD": "spend"}}
	testenv.Equal(t, "setting", program.Setting("hooks.Budget.DailyUSD"), "spend")
	testenv.Equal(t, "command", program.Command("guard show", "hooks.Guard.Undone"), `"keeper guard show"`)
}
