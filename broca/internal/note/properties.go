package note

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/boucle-go/boucle/broca/internal/markdown"
)

// nameKeys hold other names of a note.
var nameKeys = []string{"aliases", "alias", "name"}

// ownKeys have a meaning to Broca, or say only how a note looks.
var ownKeys = strings.Fields(`id title type tags tag iteration superseded_by confidence created learned date created_at
	valid_until expires ttl ttl_days cssclass cssclasses`)

// Aliases returns the other names that the frontmatter gives n.
func (n Note) Aliases() []string {
	var aliases []string
	for _, f := range n.fields {
		switch f.key {
		case "name":
			aliases = append(aliases, f.texts()...)
		case "aliases", "alias":
			aliases = append(aliases, f.list()...)
		}
	}
	return Words(aliases)
}

// Properties returns the text under the frontmatter's remaining keys, such as a description.
func (n Note) Properties() []string {
	var texts []string
	for _, f := range n.fields {
		if !slices.Contains(ownKeys, f.key) && !slices.Contains(nameKeys, f.key) {
			texts = append(texts, f.texts()...)
		}
	}
	return texts
}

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
			n.InlineTags = append(n.InlineTags, tag)
		}
	}
	n.Tags = append(n.Tags, n.InlineTags...)
}

// texts returns the strings in the value, however deep. Booleans and dates are no text.
func (f field) texts() []string {
	n := f.node()
	if n == nil || n.Kind == yaml.AliasNode || n.Anchor != "" {
		return []string{f.text()}
	}
	return textsIn(n)
}

func textsIn(n *yaml.Node) []string {
	if n.Kind == yaml.ScalarNode {
		if slices.Contains([]string{"!!bool", "!!null", "!!timestamp"}, n.Tag) {
			return nil
		}
		return []string{n.Value}
	}
	var texts []string
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		if !isKey {
			texts = append(texts, textsIn(child)...)
		}
	}
	return texts
}
