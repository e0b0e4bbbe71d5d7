package xtext_test

import (
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/xtext"
)

func TestLength(t *testing.T) {
	for text, want := range map[string]int{
		"HOT.md": 23, "push-repos.py": 23, "main.go": 7, "boucle.toml": 11, "ada@example.com": 15, "(https://example.com/a).": 26, "e\u0301…漢": 5, "👩‍👩‍👧": 2,
	} {
		testenv.Equal(t, text, xtext.Length(text), want)
	}
}

func TestTwitterTextConformance(t *testing.T) {
	type cases []struct {
		Description, Text string
		Expected          struct {
			Length int `yaml:"weightedLength"`
			Valid  bool
		}
	}
	var file struct {
		Tests struct {
			Weighted    cases `yaml:"WeightedTweetsWithDiscountedEmojiCounterTest"`
			Directional cases `yaml:"UnicodeDirectionalMarkerCounterTest"`
		}
	}
	testenv.Must(t, yaml.Unmarshal([]byte(testenv.Read(t, testenv.Data(t, "twitter-text/validate.yml"))), &file))
	all := append(file.Tests.Weighted, file.Tests.Directional...)
	testenv.Equal(t, "cases", len(all), 24)
	for _, c := range all {
		if n, err := xtext.Check(c.Text); n != c.Expected.Length || (err == nil) != c.Expected.Valid {
			t.Errorf("%s: %d, %v; want %+v", c.Description, n, err, c.Expected)
		}
	}
}
