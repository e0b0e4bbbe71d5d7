package boucle_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestLinksLeadSomewhere(t *testing.T) {
	docs, err := filepath.Glob("docs/*.md")
	testenv.Must(t, err)
	examples, err := filepath.Glob("examples/*/README.md")
	testenv.Must(t, err)

	localLink := regexp.MustCompile(`\]\(([^:)#]*)(?:#([\w-]+))?\)`)
	for _, page := range slices.Concat(docs, examples, []string{"README.md"}) {
		for _, link := range localLink.FindAllStringSubmatch(testenv.Read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			anchor := link[2]
			if !testenv.Exists(t, target) {
				t.Errorf("%s: there is no %s", page, target)
			} else if anchor != "" && !hasHeading(testenv.Read(t, target), anchor) {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}

func hasHeading(markdown, anchor string) bool {
	heading := "# " + strings.ReplaceAll(anchor, "-", " ") + "\n"
	return strings.Contains(strings.ToLower(strings.ReplaceAll(markdown, "'", "")), heading)
}
