package serve

import (
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestThePagesOfATextAreAllOfIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var whole strings.Builder
		anyPiece := rapid.SampledFrom([]string{"a", "\n", "é", "𝄞\n", "𝄞"})
		for _, piece := range rapid.SliceOfN(anyPiece, 0, 6).Draw(t, "pieces") {
			whole.WriteString(strings.Repeat(piece, rapid.IntRange(0, 30_000).Draw(t, "times")))
		}
		pages := splitPages(whole.String())
		if strings.Join(pages, "") != whole.String() {
			t.Fatal("the pages are not the text")
		}
		for _, page := range pages {
			if len(page) > pageBytes || !utf8.ValidString(page) {
				t.Fatalf("a page has %d bytes, or a part of a character", len(page))
			}
		}
	})
}

func TestTheChartsOfAnAgentHaveEachIterationOnce(t *testing.T) {
	const iterations = 7000
	folder := household.New(t).Agent("keeper", "")
	folder.AddHistory(iterations)
	a, err := agent.Open(folder.Dir, nil)
	testenv.Must(t, err)
	v := &visit{member: member{Found: agent.Found{Agent: a}, Key: "keeper"}}

	shown, pages := 0, 0
	for end := (time.Time{}); ; {
		history, earlier := v.chart(end, household.Interval)
		shown += history.Totals.Iterations
		pages++
		if earlier == "" {
			break
		}
		query, err := url.ParseQuery(strings.TrimPrefix(earlier, "?"))
		testenv.Must(t, err)
		end, err = time.Parse(time.RFC3339Nano, query.Get("before"))
		testenv.Must(t, err)
	}
	testenv.Equal(t, "iterations", shown, iterations)
	testenv.Equal(t, "pages of 30 days", pages, 3)
}
