package similar_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/similar"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// groups spells the groups among entries by their positions, as in "0+2 1+3".
func groups(threshold float64, entries ...boucle.Entry) string {
	var notes []note.Note
	for i, e := range entries {
		e.ID = strconv.Itoa(i)
		notes = append(notes, note.Note{Entry: e})
	}
	var spelt []string
	for _, group := range similar.Groups(notes, threshold) {
		var ids []string
		for _, n := range group {
			ids = append(ids, n.ID)
		}
		spelt = append(spelt, strings.Join(ids, "+"))
	}
	return strings.Join(spelt, " ")
}

func saying(content string) boucle.Entry {
	return boucle.Entry{Content: content}
}

func TestGroupsKeepTheOrderOfNotes(t *testing.T) {
	got := groups(1, saying("cat"), saying("dog"), saying("fox"), saying("the dogs"), saying("Cat, cat"))
	testenv.Equal(t, "groups", got, "0+4 1+3")
	testenv.Equal(t, "groups of nothing", groups(1), "")
	testenv.Equal(t, "groups without words", groups(0, saying("the"), saying("the")), "")
}

func TestPairsDoNotChain(t *testing.T) {
	left := saying("cat dog")
	right := saying("fox owl")
	testenv.Equal(t, "groups", groups(0.5, left, right, saying("cat dog fox owl")), "0+2")
}

func TestWeightsOfTheFields(t *testing.T) {
	// These words are light, so that only their overlap decides.
	base := boucle.Entry{Content: "use", Title: "need", Tags: []string{"keep"}}
	for overlap, other := range map[float64]boucle.Entry{
		0.5:  {Content: "use", Title: "want", Tags: []string{"want"}},
		0.35: {Content: "want", Title: "need", Tags: []string{"want"}},
		0.15: {Content: "need", Title: "use", Tags: []string{"keep"}},
	} {
		testenv.Equal(t, "at the threshold", groups(overlap, base, other), "0+1")
		testenv.Equal(t, "under the threshold", groups(overlap+0.01, base, other), "")
	}
}

func TestNotesAboutDifferentThingsAreNeverGrouped(t *testing.T) {
	const shared = "The customer wants invoices and renewal reminders "
	for first, second := range map[string]string{
		"for Alice":    "for Zack",
		"for alice":    "for zack",
		"by email":     "by post",
		"sent":         "sent to Alice",
		"sent on":      "sent on to Will",
		"from db_main": "from db main",
		"在北京":          "在上海",
	} {
		testenv.Equal(t, first+" and "+second, groups(0.1, saying(shared+first), saying(shared+second)), "")
	}
	got := groups(0.3, saying("Always run the tests before pushing."), saying("Before you push, make sure to test."))
	testenv.Equal(t, "other words for the same", got, "0+1")
}

func TestAWordIsRareInALargeStore(t *testing.T) {
	entries := []boucle.Entry{saying("rinse the filter"), saying("rinse the filter mesh")}
	testenv.Equal(t, "among two", groups(0.4, entries...), "0+1")
	for i := range 18 {
		entries = append(entries, saying(strconv.Itoa(i)))
	}
	testenv.Equal(t, "among twenty", groups(0.4, entries...), "")
	entries[2] = saying("a mesh of wire")
	testenv.Equal(t, "once it is less rare", groups(0.4, entries...), "0+1")
}

func TestDifferentClaimsAreNeverGrouped(t *testing.T) {
	const shared = "The deploy script of the staging server: "
	for first, second := range map[string]string{
		"port 8080":             "port 8081",
		"at 5 degrees":          "at -5 degrees",
		"version 1.2":           "version 1,2",
		"from 1 to 2":           "from 2 to 1",
		"three tries":           "thirteen tries",
		"三回":                    "四回",
		"use sudo":              "never use sudo",
		"it does work":          "it doesn't work",
		"cache enabled":         "cache disabled",
		"it is safe":            "it is unsafe",
		"not Monday, but later": "not Friday, but later",
		"geht":                  "geht nicht",
		"可以":                    "不可以",
	} {
		testenv.Equal(t, first+" and "+second, groups(0.1, saying(shared+first), saying(shared+second)), "")
		testenv.Equal(t, second+", twice", groups(0.1, saying(shared+second), saying("Note. "+shared+second)), "0+1")
	}
}

func TestTypeAndExpiryMustAgree(t *testing.T) {
	fact := boucle.Entry{Content: "cat", Type: "fact"}
	decision := boucle.Entry{Content: "cat", Type: "decision"}
	expiring := boucle.Entry{Content: "cat", Type: "fact", ValidUntil: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	capitalised := boucle.Entry{Content: "cat", Type: "Fact"}
	testenv.Equal(t, "groups", groups(1, fact, decision, expiring, capitalised), "0+3")
}

func TestOppositesInTheSameWordsAreNeverGrouped(t *testing.T) {
	for first, second := range map[string]string{
		"Ada owes Bo for the tickets":      "Bo owes Ada for the tickets",
		"copy from staging to production":  "copy from production to staging",
		"money goes to the savings":        "money goes from the savings",
		"migrate before the deploy":        "after the deploy, migrate",
		"alert when load > 5":              "alert when load < 5",
		"- [ ] renew the passport":         "- [x] renew the passport",
		"the backup of the laptop: ✅ done": "the backup of the laptop: ❌ done",
	} {
		testenv.Equal(t, first+" and "+second, groups(0.1, saying(first), saying(second)), "")
		testenv.Equal(t, second+", twice", groups(0.1, saying(second), saying("Note: "+second)), "0+1")
	}
}
