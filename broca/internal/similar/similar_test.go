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

func TestAChainOfPairsIsOneGroup(t *testing.T) {
	left := saying("cat dog")
	right := saying("fox owl")
	testenv.Equal(t, "without the link", groups(0.5, left, right), "")
	testenv.Equal(t, "with it", groups(0.5, left, right, saying("cat dog fox owl")), "0+1+2")
}

func TestWeightsOfTheFields(t *testing.T) {
	base := boucle.Entry{Content: "cat", Title: "dog", Tags: []string{"fox"}}
	for overlap, other := range map[float64]boucle.Entry{
		0.5:  {Content: "cat", Title: "owl", Tags: []string{"owl"}},
		0.35: {Content: "owl", Title: "dog", Tags: []string{"owl"}},
		0.15: {Content: "dog", Title: "cat", Tags: []string{"fox"}},
	} {
		testenv.Equal(t, "at the threshold", groups(overlap, base, other), "0+1")
		testenv.Equal(t, "under the threshold", groups(overlap+0.01, base, other), "")
	}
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
