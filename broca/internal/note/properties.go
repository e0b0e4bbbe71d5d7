package note

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/markdown"
)

// nameKeys hold other names of a note.
var nameKeys = []string{"aliases", "alias", "name"}

// dateKeys say when a note was written. The first that it has counts.
var dateKeys = []string{"created", "learned", "date", "created_at"}

// ownKeys have a meaning to Broca, or say only how a note looks.
var ownKeys = strings.Fields(`id title type tags tag iteration superseded_by confidence created learned date created_at
	valid_until expires ttl ttl_days cssclass cssclasses`)

// Aliases returns the other names that the frontmatter gives n.
func (n Note) Aliases() []string {
	var aliases []string
	for _, f := range n.fields {
		switch f.key {
		case "name":
			aliases = append(aliases, f.flatText())
		case "aliases", "alias":
			aliases = append(aliases, f.list()...)
		}
	}
	return Words(aliases)
}

// readProperties keeps the text under the keys that mean nothing to Broca, and under those of names.
func (n *Note) readProperties() {
	for _, f := range n.fields {
		if slices.Contains(ownKeys, f.key) {
			continue
		}
		value := Line(f.flatText())
		if value == "" {
			continue
		}
		if n.Properties == nil {
			n.Properties = map[string]string{}
		}
		n.Properties[f.key] = value
	}
}

// PropertyTexts returns each property but the aliases, with its key, in the order of the keys.
func (n Note) PropertyTexts() []string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(n.Properties)) {
		if !slices.Contains(nameKeys, key) {
			texts = append(texts, key+" "+n.Properties[key])
		}
	}
	return texts
}

// NamesItself reports whether the frontmatter has an id or a title, which then says more than the file's name.
func (n Note) NamesItself() bool { return n.hasKey("id", "title") }

// StatesDate reports whether the frontmatter says when n was written, even in a way that was not understood.
func (n Note) StatesDate() bool { return n.hasKey(dateKeys...) }

func (n Note) hasKey(keys ...string) bool { return document{fields: n.fields}.find(keys...).key != "" }

// WrittenLinks returns the links in n's properties and in its text.
func (n Note) WrittenLinks() []markdown.Link {
	var links []markdown.Link
	for _, f := range n.fields {
		if !slices.Contains(ownKeys, f.key) {
			links = append(links, markdown.Wikilinks(f.value)...)
		}
	}
	return append(links, markdown.Links(n.Content)...)
}

// Stated returns the entry without the tags that only its text has, which an edit leaves there.
func (n Note) Stated() boucle.Entry {
	e := n.Entry
	e.Tags = slices.Clone(e.Tags[:len(e.Tags)-n.inlineTags])
	return e
}

// addInlineTags adds to Tags those of the text that the frontmatter lacks.
func (n *Note) addInlineTags() {
	inline := markdown.Tags(n.Content)
	if len(inline) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, tag := range n.Tags {
		seen[strings.ToLower(strings.TrimPrefix(tag, "#"))] = true
	}
	for _, tag := range inline {
		if !seen[strings.ToLower(tag)] {
			seen[strings.ToLower(tag)] = true
			n.Tags = append(n.Tags, tag)
			n.inlineTags++
		}
	}
}

// flatText returns all the text in the value, however deep.
func (f field) flatText() string {
	typed := strings.TrimSpace(f.value)
	if isPlain(typed) {
		return f.text()
	}
	n := f.node()
	// YAML would read a wikilink without quotes as a list in a list.
	if n == nil || n.Kind == yaml.ScalarNode || n.Kind == yaml.AliasNode || strings.HasPrefix(typed, "[[") {
		return f.text()
	}
	return flatten(n)
}

func flatten(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode {
		return n.Value
	}
	var b strings.Builder
	for i, child := range n.Content {
		if isValueOfKey := n.Kind == yaml.MappingNode && i%2 == 1; isValueOfKey {
			b.WriteString(": ")
		} else if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(flatten(child))
	}
	return b.String()
}
