package xtext_test

import (
	"slices"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/xtext"
)

func TestLength(t *testing.T) {
	for text, want := range map[string]int{
		"HOT.md":                   23,
		"push-repos.py":            23,
		"main.go":                  7,
		"boucle.toml":              11,
		"ada@example.com":          15,
		"docs/HOT.md":              11,
		"example.com.Then":         28,
		"(https://example.com/a).": 26,
		"e\u0301…漢":                5,
		"👩‍👩‍👧":                    2,
	} {
		testenv.Equal(t, text, xtext.Length(text), want)
	}
}

// A conformanceCase is one test in validate.yml of X's twitter-text library.
type conformanceCase struct {
	Description string
	Text        string
	Expected    struct {
		Length int `yaml:"weightedLength"`
		Valid  bool
	}
}

func TestTwitterTextConformance(t *testing.T) {
	var file struct {
		Tests struct {
			Weighted    []conformanceCase `yaml:"WeightedTweetsWithDiscountedEmojiCounterTest"`
			Directional []conformanceCase `yaml:"UnicodeDirectionalMarkerCounterTest"`
		}
	}
	source := testenv.Read(t, testenv.Data(t, "twitter-text/validate.yml"))
	testenv.Must(t, yaml.Unmarshal([]byte(source), &file))
	cases := slices.Concat(file.Tests.Weighted, file.Tests.Directional)
	testenv.Equal(t, "cases", len(cases), 24)

	for _, c := range cases {
		length, err := xtext.Check(c.Text)
		valid := err == nil
		if length != c.Expected.Length || valid != c.Expected.Valid {
			t.Errorf("%s: %d, %v; want %+v", c.Description, length, err, c.Expected)
		}
	}
}
