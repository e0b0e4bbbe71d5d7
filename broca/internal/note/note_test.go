package note

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

func TestFormatReadsBack(t *testing.T) {
	line := rapid.Map(rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`a1 :#-'"\[],{}*&|>~.`)))), func(s string) string { return strings.TrimSpace(Line(s)) })
	rapid.Check(t, func(t *rapid.T) {
		e := boucle.Entry{
			ID: "id", Title: first(line.Draw(t, "title"), "t"), Type: first(line.Draw(t, "type"), "t"), Tags: Words(rapid.SliceOf(line).Draw(t, "tags")),
			Confidence: rapid.Float64Range(0, 1).Draw(t, "confidence"), Created: time.Unix(rapid.Int64Range(0, 4e9).Draw(t, "created"), 0).UTC(),
			Content: Trim("x\n---\ntitle: no\n" + strings.Join(rapid.SliceOf(line).Draw(t, "body"), "\n")),
		}
		n, err := Parse("id.md", Format(e))
		if err != nil || n.Title != e.Title || n.Type != e.Type || !slices.Equal(n.Tags, e.Tags) || n.Confidence != e.Confidence || n.Created != e.Created || n.Content != e.Content {
			t.Fatalf("wrote %+v\nread %+v, %v", e, n, err)
		}
	})
}

// FuzzParse checks that whatever can be read can be edited, without harm to the rest.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"plain", "# Head\n\nbody\n\n_related: a.md_\n", "---\nid: a\ntags:\n  - b # c\nconfidence: 0.5\n---\nbody",
		"---\ntype: fact\ntitle: \"Say \"hi\"\n--- twice\"\ncreated: 20260304-055859\ntags: [a], b]\n---\n\nbody", "\ufeff---\r\nttl: 3\r\n---\r\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		old, err := Parse("a.md", data)
		if err != nil {
			return
		}
		if !(old.Confidence >= 0 && old.Confidence <= 1) {
			t.Fatalf("confidence %v", old.Confidence)
		}
		e := old.Entry
		e.Confidence = 0.123
		edited, err := Edit(data, old.Entry, e)
		if err != nil {
			t.Fatal(err)
		}
		n, err := Parse("a.md", edited)
		if err != nil || n.Confidence != 0.123 || n.Content != old.Content || n.Title != old.Title || !slices.Equal(n.Tags, old.Tags) {
			t.Fatalf("%q\nread as %+v, %v", textfile.Decode(edited), n, err)
		}
	})
}
