package broca

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// linkType is the type of the relation that a link in a note makes.
const linkType = "links_to"

// A linkResolver finds the notes that links lead to. Its keys are folded, since an
// editor such as Obsidian follows a link in any letter case.
type linkResolver struct {
	folder folder
	// byBase has the notes by their file's name, without its folder and its extension.
	byBase map[string][]*note.Note
	// byOtherName has them by their aliases, titles and ids.
	byOtherName map[string][]*note.Note
}

// followLinks returns a relation for each link of the live notes that leads to another
// entry, and a problem for each that leads nowhere.
func (f folder) followLinks(live, archived []note.Note) ([]Relation, []Problem) {
	r := linkResolver{folder: f, byBase: map[string][]*note.Note{}, byOtherName: map[string][]*note.Note{}}
	for _, notes := range [][]note.Note{live, archived} {
		for i := range notes {
			r.add(&notes[i])
		}
	}

	var relations []Relation
	var broken []Problem
	for _, from := range live {
		seen := map[markdown.Link]bool{}
		for _, link := range from.WrittenLinks() {
			if seen[link] {
				continue
			}
			seen[link] = true
			to := r.resolve(from, link)
			if to != nil && to.File != from.File {
				relation := Relation{From: nameInRelations(from), To: nameInRelations(*to), Type: linkType}
				relations = append(relations, relation)
			}
			if to == nil && r.isBroken(from, link) {
				text := fmt.Sprintf("its link to %q leads to no entry: fix it, or write that note", link.Target)
				broken = append(broken, Problem{File: from.File, Text: text})
			}
		}
	}
	return relations, broken
}

func (r linkResolver) add(n *note.Note) {
	base := path.Base(linkKey(n.Name))
	r.byBase[base] = append(r.byBase[base], n)
	for _, name := range append(n.Aliases(), n.Title, n.ID) {
		r.byOtherName[terms.Fold(name)] = append(r.byOtherName[terms.Fold(name)], n)
	}
}

// linkKey returns a path as links are compared: folded, and without ".md".
func linkKey(name string) string {
	return strings.TrimSuffix(terms.Fold(path.Clean(name)), ".md")
}

// resolve returns the note that a link in from leads to, or nil. It tries the target
// as a path from that note, then from the top, then as the end of a path and as a name.
func (r linkResolver) resolve(from note.Note, link markdown.Link) *note.Note {
	target := linkKey(link.Target)
	sameBase := r.byBase[path.Base(target)]
	fromNote := linkKey(path.Join(path.Dir(from.Name), link.Target))
	for _, whole := range []string{fromNote, strings.TrimPrefix(target, "/")} {
		if i := slices.IndexFunc(sameBase, func(n *note.Note) bool { return linkKey(n.Name) == whole }); i >= 0 {
			return sameBase[i]
		}
	}
	if !link.IsWikilink && strings.Contains(link.Target, "/") {
		return nil // only a bare name may be anywhere
	}

	found := slices.DeleteFunc(slices.Clone(sameBase), func(n *note.Note) bool {
		return !strings.HasSuffix(linkKey(n.Name), "/"+target)
	})
	if len(found) == 0 && link.IsWikilink {
		found = r.byOtherName[terms.Fold(link.Target)]
	}
	if len(found) == 0 {
		return nil
	}
	return slices.MinFunc(found, func(a, b *note.Note) int {
		return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name))
	})
}

// isBroken reports whether a link that leads to no entry was meant to. One to a
// picture was not, nor one to a file that is left out or lies outside the folder.
func (r linkResolver) isBroken(from note.Note, link markdown.Link) bool {
	extension := strings.ToLower(path.Ext(link.Target))
	if extension != ".md" && (!link.IsWikilink || isFileExtension(extension)) {
		return false
	}
	target := link.Target
	if extension != ".md" {
		target += ".md"
	}
	relative := r.folder.fileIn(knowledgeDir, path.Join(path.Dir(from.Name), target))
	if strings.HasPrefix(relative, "../") {
		return false
	}
	return !r.folder.has(relative) && !r.folder.has(r.folder.fileIn(knowledgeDir, target))
}

// isFileExtension tells the end of "plan.pdf" from that of "Release 1.2".
func isFileExtension(extension string) bool {
	return extension != "" && regexp.MustCompile(`^\.[a-z][a-z0-9]{1,9}$`).MatchString(extension)
}
