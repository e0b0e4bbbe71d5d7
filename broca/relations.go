package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	relationsFile = "RELATIONS.md"
	// With this, git merges two clones' relations by keeping both.
	mergeRule = relationsFile + " merge=union"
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

// String returns r as RELATIONS.md has it.
func (r Relation) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s --[%s]--> %s  # %s", r.From, r.Type, r.To, r.Note), "  # ")
}

// Relate records r, unless it is there already, and returns it as stored.
func (s *Store) Relate(ctx context.Context, r Relation) (Relation, error) {
	r.Type, r.Note = cmp.Or(note.Line(r.Type), "related"), note.Line(r.Note)
	if strings.ContainsAny(r.Type, "[]") || len(r.Type) > 100 || len(r.Note) > 2000 {
		return Relation{}, errors.New("give a relation a type of up to 100 bytes without brackets, and a note of up to 2000")
	}
	if err := screen(r.Type, r.Note); err != nil {
		return Relation{}, err
	}
	err := s.change(ctx, func(d folder) error {
		for _, end := range []*string{&r.From, &r.To} {
			n, err := s.find(ctx, d, *end)
			if err != nil {
				return err
			}
			*end = note.Line(inner(n.File))
		}
		if r.From == r.To {
			return fmt.Errorf("%s cannot be related to itself", r.From)
		}
		if err := d.addLine(".gitattributes", "", mergeRule); err != nil {
			return err
		}
		return d.addLine(relationsFile, "# Broca Relations\n\n", r.String())
	})
	return r, err
}

// readList returns the text of a file that may be missing.
func (d folder) readList(file string) (string, error) {
	data, _, err := d.read(file, maxListBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return textfile.Decode(data), nil
}

func (d folder) addLine(file, heading, line string) error {
	old, err := d.readList(file)
	if old = cmp.Or(old, heading); old != "" && !strings.HasSuffix(old, "\n") {
		old += "\n"
	}
	if err != nil || strings.Contains("\n"+old, "\n"+line+"\n") {
		return err
	}
	return d.write(file, []byte(old+line+"\n"))
}

// Relations returns every relation, including those of archived entries.
func (s *Store) Relations(ctx context.Context) ([]Relation, error) {
	c, err := s.readContents(ctx)
	return c.relations, err
}

// contents is every entry and relation.
type contents struct {
	live, archived []note.Note
	relations      []Relation
}

func (s *Store) readContents(ctx context.Context) (contents, error) {
	c := contents{relations: []Relation{}}
	err := s.view(ctx, func(d folder) (err error) {
		list, listErr := d.readList(relationsFile)
		var liveErr, archiveErr error
		c.live, liveErr = s.readAll(ctx, d, knowledgeDir)
		c.archived, archiveErr = s.readAll(ctx, d, archiveDir)
		seen := map[Relation]bool{}
		add := func(r Relation) {
			if !seen[r] {
				seen[r], c.relations = true, append(c.relations, r)
			}
		}
		for line := range strings.Lines(list) {
			from, rest, _ := strings.Cut(line, "--[")
			if kind, rest, ok := strings.Cut(rest, "]-->"); ok {
				to, remark, _ := strings.Cut(rest, "  # ")
				add(Relation{strings.TrimPrefix(strings.TrimSpace(from), "- "), strings.TrimSpace(to), kind, strings.TrimSpace(remark)})
			}
		}
		for _, n := range slices.Concat(c.live, c.archived) {
			for _, link := range slices.Backward(n.Links) {
				add(Relation{From: inner(n.File), To: link.Target, Type: link.Type})
			}
		}
		return errors.Join(listErr, liveErr, archiveErr)
	})
	return c, err
}

// resolver returns a function that finds an entry as relations name it.
func (c contents) resolver() func(ref string) (boucle.Entry, bool) {
	known := map[string]boucle.Entry{}
	for _, n := range slices.Concat(c.archived, c.live) {
		known[n.ID], known[note.Line(inner(n.File))] = n.Entry, n.Entry
	}
	return func(ref string) (boucle.Entry, bool) {
		e, ok := known[ref]
		return e, ok
	}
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
	e, err := s.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	c, err := s.readContents(ctx)
	all := slices.Concat(c.live, c.archived)
	names := noteNames(all)
	for _, n := range all {
		if n.SupersededBy == "" {
			continue
		}
		if i, ok := other(names, n.Entry); ok {
			c.relations = append(c.relations, Relation{From: inner(n.File), To: inner(all[i].File), Type: "superseded_by"})
		}
	}
	resolve := c.resolver()
	neighbors := []Neighbor{}
	for _, r := range c.relations {
		from, hasFrom := resolve(r.From)
		to, hasTo := resolve(r.To)
		if from.File == e.File && hasTo {
			neighbors = append(neighbors, Neighbor{to, r})
		} else if to.File == e.File && hasFrom {
			neighbors = append(neighbors, Neighbor{from, r})
		}
	}
	return neighbors, err
}
