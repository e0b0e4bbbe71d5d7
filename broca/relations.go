package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	relationsFile    = "RELATIONS.md"
	relationsHeading = "# Broca Relations\n\n"
	// mergeRule makes git merge two clones' relations by keeping both.
	mergeRule = relationsFile + " merge=union"

	defaultRelationType  = "related"
	maxRelationTypeBytes = 100
	maxRelationNoteBytes = 2000
)

// A Relation leads from one entry to another.
type Relation struct {
	// From and To are references when given to [Store.Relate]. In a result
	// they are file names, without knowledge/ or archive/.
	From string `json:"from"`
	To   string `json:"to"`
	// Type is a free word, such as "caused_by". The default is "related".
	Type string `json:"type"`
	// Note is an optional remark.
	Note string `json:"note,omitempty"`
}

// noteSeparator comes before a relation's note in RELATIONS.md.
const noteSeparator = "  # "

// String returns r as RELATIONS.md has it.
func (r Relation) String() string {
	line := fmt.Sprintf("%s --[%s]--> %s%s%s", r.From, r.Type, r.To, noteSeparator, r.Note)
	return strings.TrimSuffix(line, noteSeparator)
}

// parseRelation reads a line of RELATIONS.md, which may be a list item. It
// reports false for a line of prose.
func parseRelation(line string) (Relation, bool) {
	from, rest, _ := strings.Cut(line, "--[")
	relationType, rest, ok := strings.Cut(rest, "]-->")
	if !ok {
		return Relation{}, false
	}
	to, remark, _ := strings.Cut(rest, noteSeparator)
	return Relation{
		From: strings.TrimPrefix(strings.TrimSpace(from), "- "),
		To:   strings.TrimSpace(to),
		Type: relationType,
		Note: strings.TrimSpace(remark),
	}, true
}

// nameInRelations returns the name under which RELATIONS.md has an entry's file.
// It stays the same when the entry moves to the archive.
func nameInRelations(n note.Note) string { return note.Line(n.Name) }

// Relate records r, unless it is there already, and returns it as stored.
func (s *Store) Relate(ctx context.Context, r Relation) (Relation, error) {
	r.Type = cmp.Or(note.Line(r.Type), defaultRelationType)
	r.Note = note.Line(r.Note)
	if err := checkRelation(r); err != nil {
		return Relation{}, err
	}
	err := s.change(ctx, func(f folder) error {
		from, err := s.findOwn(ctx, r.From)
		if err != nil {
			return err
		}
		to, err := s.findOwn(ctx, r.To)
		if err != nil {
			return err
		}
		r.From = nameInRelations(from)
		r.To = nameInRelations(to)
		return f.addRelation(r)
	})
	if err != nil {
		return Relation{}, err
	}
	return r, nil
}

func checkRelation(r Relation) error {
	if strings.ContainsAny(r.Type, "[]") || len(r.Type) > maxRelationTypeBytes || len(r.Note) > maxRelationNoteBytes {
		return fmt.Errorf("give a relation a type of up to %d bytes without brackets, and a note of up to %d",
			maxRelationTypeBytes, maxRelationNoteBytes)
	}
	return checkMarkers(r.Type, r.Note)
}

func (f folder) addRelation(r Relation) error {
	if r.From == r.To {
		return fmt.Errorf("%s cannot be related to itself", r.From)
	}
	if err := f.addLine(f.place(".gitattributes"), "", mergeRule); err != nil {
		return err
	}
	return f.addLine(f.place(relationsFile), relationsHeading, r.String())
}

// addLine adds line to a file that lacks it. A new file starts with heading.
func (f folder) addLine(file, heading, line string) error {
	content, err := f.readList(file)
	if err != nil {
		return err
	}
	if content == "" {
		content = heading
	}
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	if strings.Contains("\n"+content, "\n"+line+"\n") {
		return nil
	}
	return f.write(file, []byte(content+line+"\n"))
}

// readList returns the text of a file, or "" if it is missing.
func (f folder) readList(file string) (string, error) {
	data, _, err := f.read(file, maxListBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return textfile.Decode(data), nil
}

// Relations returns every relation, including those of archived entries. A wikilink
// or a Markdown link from one entry to another is a relation of the type "links_to".
func (s *Store) Relations(ctx context.Context) ([]Relation, error) {
	c, err := s.readContents(ctx)
	return c.relations, err
}

// A Neighbor is an entry at the other end of a relation.
type Neighbor struct {
	boucle.Entry
	// Relation is what joins the two, in either direction.
	Relation Relation `json:"relation"`
}

// Related returns the entries that are related to ref, or it to them. Being
// superseded counts as a relation of the type "superseded_by".
func (s *Store) Related(ctx context.Context, ref string) ([]Neighbor, error) {
	n, err := s.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	// The neighbors in what could be read are returned beside the error.
	c, err := s.readShelf(ctx, n.Folder)
	return c.neighborsOf(n.Entry), err
}
