package note

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// anyLine draws one trimmed line, often dense with characters that mean something in YAML.
var anyLine = rapid.Custom(func(t *rapid.T) string {
	yamlSyntax := rapid.StringOf(rapid.RuneFrom([]rune(`a1 :#-'"\[],{}*&|>~.`)))
	s := rapid.OneOf(rapid.String(), yamlSyntax).Draw(t, "text")
	return strings.TrimSpace(Line(s))
})

func TestFormatReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The content starts with what looks like more frontmatter.
		content := "x\n---\ntitle: no\n" + strings.Join(rapid.SliceOf(anyLine).Draw(t, "body"), "\n")
		wrote := boucle.Entry{
			ID:         "id",
			Title:      cmp.Or(anyLine.Draw(t, "title"), "t"),
			Type:       cmp.Or(anyLine.Draw(t, "type"), "t"),
			Tags:       Words(rapid.SliceOf(anyLine).Draw(t, "tags")),
			Confidence: rapid.Float64Range(0, 1).Draw(t, "confidence"),
			Created:    time.Unix(rapid.Int64Range(0, 4e9).Draw(t, "created"), 0).UTC(),
			Content:    Trim(content),
		}
		read, err := Parse("id.md", Format(wrote))
		if err != nil {
			t.Fatalf("wrote %+v: %v", wrote, err)
		}
		same := read.Title == wrote.Title &&
			read.Type == wrote.Type &&
			slices.Equal(read.Stated().Tags, wrote.Tags) &&
			read.Confidence == wrote.Confidence &&
			read.Created.Equal(wrote.Created) &&
			read.Created.Location() == time.UTC &&
			read.Content == wrote.Content
		if !same {
			t.Fatalf("wrote %+v\nread %+v", wrote, read)
		}
	})
}

// FuzzParse checks that whatever can be read can be edited, without harm to the rest.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"plain",
		"# Head\n\nbody\n\n_related: a.md_\n",
		"---\nid: a\ntags:\n  - b # c\nconfidence: 0.5\n---\nbody",
		"---\ntype: fact\ntitle: \"Say \"hi\"\n--- twice\"\ncreated: 20260304-055859\ntags: [a], b]\n---\n\nbody",
		"\ufeff---\r\nttl: 3\r\n---\r\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before, err := Parse("a.md", data)
		if err != nil {
			return
		}
		inRange := before.Confidence >= 0 && before.Confidence <= 1 // false for NaN too
		if !inRange {
			t.Fatalf("confidence %v", before.Confidence)
		}

		changed := before.Entry
		changed.Confidence = 0.123
		edited, err := Edit(data, before.Entry, changed)
		testenv.Must(t, err)
		t.Logf("the edited file: %q", edited)

		after, err := Parse("a.md", edited)
		testenv.Must(t, err)
		testenv.Equal(t, "confidence", after.Confidence, changed.Confidence)
		testenv.Equal(t, "content", after.Content, before.Content)
		testenv.Equal(t, "title", after.Title, before.Title)
		if !slices.Equal(after.Tags, before.Tags) {
			t.Errorf("tags = %q, want %q", after.Tags, before.Tags)
		}
	})
}
