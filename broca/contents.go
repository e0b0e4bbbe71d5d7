package broca

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// contents is every entry and relation in a store, as they were when read.
type contents struct {
	live        []note.Note
	archived    []note.Note
	relations   []Relation
	brokenLinks []Problem
}

// readContents reads the whole store but its journal. With an error, it still
// returns the parts that it could read, so that one bad part hides no other.
func (s *Store) readContents(ctx context.Context) (contents, error) { return s.readShelf(ctx, 0) }

// readShelf is readContents for any one of the Store's folders.
func (s *Store) readShelf(ctx context.Context, number int) (contents, error) {
	c := contents{relations: []Relation{}}
	err := s.viewLibrary(ctx, func(folders library) error {
		f := folders[number]
		if f.Root == nil {
			return nil
		}
		list, listErr := f.readList(f.place(relationsFile))
		live, liveErr := s.readNotes(ctx, f, knowledgeDir)
		archived, archiveErr := s.readNotes(ctx, f, archiveDir)
		links, broken := f.followLinks(live, archived)
		c = contents{live: live, archived: archived, brokenLinks: broken}
		c.relations = collectRelations(list, c.allNotes(), links)
		return errors.Join(listErr, liveErr, archiveErr)
	})
	return c, err
}

// collectRelations returns, each once, the relations in the text of RELATIONS.md,
// those that the bash program appended to the notes themselves, and links.
func collectRelations(list string, notes []note.Note, links []Relation) []Relation {
	relations := []Relation{}
	seen := map[Relation]bool{}
	add := func(r Relation) {
		if !seen[r] {
			seen[r] = true
			relations = append(relations, r)
		}
	}
	for line := range strings.Lines(list) {
		if r, ok := parseRelation(line); ok {
			add(r)
		}
	}
	for _, n := range notes {
		for _, link := range slices.Backward(n.Links) {
			add(Relation{From: nameInRelations(n), To: link.Target, Type: link.Type})
		}
	}
	for _, r := range links {
		add(r)
	}
	return relations
}

func (c contents) allNotes() []note.Note { return slices.Concat(c.live, c.archived) }

// entriesByName returns the entries under the names that relations use for
// them: their ids and their files. A live entry wins over an archived one.
func (c contents) entriesByName() map[string]boucle.Entry {
	entries := map[string]boucle.Entry{}
	for _, n := range slices.Concat(c.archived, c.live) {
		entries[n.ID] = n.Entry
		entries[nameInRelations(n)] = n.Entry
	}
	return entries
}

// successions returns a relation from each superseded entry to its successor.
func (c contents) successions() []Relation {
	notes := c.allNotes()
	names := namesOfNotes(notes)
	var relations []Relation
	for _, n := range notes {
		if n.SupersededBy == "" {
			continue
		}
		if i, ok := findSuccessor(names, n.Entry); ok {
			relations = append(relations, Relation{
				From: nameInRelations(n),
				To:   nameInRelations(notes[i]),
				Type: "superseded_by",
			})
		}
	}
	return relations
}

// neighborsOf returns the entries that a relation or a succession joins to e.
func (c contents) neighborsOf(e boucle.Entry) []Neighbor {
	entries := c.entriesByName()
	neighbors := []Neighbor{}
	for _, r := range slices.Concat(c.relations, c.successions()) {
		from, hasFrom := entries[r.From]
		to, hasTo := entries[r.To]
		if !hasFrom || !hasTo {
			continue
		}
		switch e.File {
		case from.File:
			neighbors = append(neighbors, Neighbor{Entry: to, Relation: r})
		case to.File:
			neighbors = append(neighbors, Neighbor{Entry: from, Relation: r})
		}
	}
	return neighbors
}
