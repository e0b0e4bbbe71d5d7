package serve

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/textfile"
)

// listedNotes is how many hits, or latest notes, the page has.
const listedNotes = 20

type memoryPage struct {
	frame
	Query string
	// Hits are what the search has found or, without a query, the latest notes.
	Hits []boucle.Hit
	// CanRead says that each note has a page of its own.
	CanRead bool
	// State is the text of the agent's state file.
	State string
}

// memory returns the agent's memory, and the function that ends its use. Broca is opened again as
// read-only, since it would otherwise note what is read as being in use.
func (v *visit) memory() (boucle.MemoryStore, func(), error) {
	store, err := v.Agent.MemoryStore()
	own, isBroca := store.(*broca.Store)
	if err != nil || !isBroca {
		return store, func() {}, err
	}
	opts := own.Options()
	opts.ReadOnly = true
	readOnly, err := broca.OpenWith(own.Dir(), opts)
	if err != nil {
		return nil, nil, err
	}
	return readOnly, func() { readOnly.Close() }, nil
}

func (s *Server) showMemory(v *visit) error {
	store, release, err := v.memory()
	if err != nil {
		return err
	}
	defer release()
	page := memoryPage{frame: s.frame(v, "Memory"), Query: strings.TrimSpace(v.r.URL.Query().Get("q"))}
	page.Tab = "memory"
	page.CanRead = broca.Within(store) != nil
	if page.Query != "" {
		page.Hits, err = store.Recall(v.ctx, boucle.Query{Text: page.Query, Limit: listedNotes})
	} else {
		page.State, _ = textfile.Read(paths.In(v.Dir, v.Agent.StateFile.Path(v.Dir))) // an agent need not have one
		page.Hits, err = v.latestNotes(broca.Within(store))
	}
	if err != nil {
		return err
	}
	return s.render(v, "memory", page)
}

// latestNotes returns none if store is nil, since only Broca can list its entries.
func (v *visit) latestNotes(store *broca.Store) ([]boucle.Hit, error) {
	if store == nil {
		return nil, nil
	}
	entries, err := store.List(v.ctx)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b boucle.Entry) int { return b.Created.Compare(a.Created) })
	var hits []boucle.Hit
	for _, entry := range entries[:min(len(entries), listedNotes)] {
		hits = append(hits, boucle.Hit{Entry: entry})
	}
	return hits, nil
}

func (s *Server) showNote(v *visit) error {
	store, release, err := v.memory()
	if err != nil {
		return err
	}
	defer release()
	notes := broca.Within(store)
	if notes == nil {
		return withStatus(http.StatusNotFound, errors.New("this agent's memory can only be searched"))
	}
	entry, err := notes.Get(v.ctx, v.r.URL.Query().Get("id"))
	if err != nil {
		return withStatus(http.StatusNotFound, err)
	}
	about := append([]string{entry.File, entry.Type}, entry.Tags...)
	if entry.SupersededBy != "" {
		about = append(about, "superseded by "+entry.SupersededBy)
	}
	about = slices.DeleteFunc(about, func(word string) bool { return word == "" })
	return s.showLongText(v, longText{Title: entry.Title, Text: entry.Content, About: strings.Join(about, " · ")})
}
