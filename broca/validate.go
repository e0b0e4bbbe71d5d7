package broca

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle/internal/inject"
)

// Validate reads every file, changes none, and returns what is wrong: files
// and values that cannot be read, ids used twice, links that lead nowhere, and
// prompt-injection markers. With an error, it still returns the problems of the
// parts that it could read.
func (s *Store) Validate(ctx context.Context) ([]Problem, error) {
	c, contentsErr := s.readContents(ctx)
	_, journalErr := s.JournalItems(ctx) // for Skipped to name the journal's unreadable files too

	problems := []Problem{}
	problems = append(problems, s.Skipped()...)
	problems = append(problems, c.entryProblems()...)
	problems = append(problems, c.relationProblems(s.shelves[0].place(relationsFile))...)
	problems = append(problems, c.brokenLinks...)
	if contentsErr != nil {
		return problems, contentsErr
	}
	return problems, journalErr
}

// entryProblems returns what is wrong with the entries outside the archive.
func (c contents) entryProblems() []Problem {
	var problems []Problem
	names := namesOfNotes(c.allNotes())
	filesByID := map[string]string{}
	for _, n := range c.live {
		report := func(text string) { problems = append(problems, Problem{File: n.File, Text: text}) }
		for _, warning := range n.Warnings {
			report(warning)
		}
		if otherFile, taken := filesByID[n.ID]; taken {
			report(fmt.Sprintf("%s has the id %q too: change one", otherFile, n.ID))
		}
		filesByID[n.ID] = n.File
		if marker, found := inject.Find(n.Title + "\n" + n.Content); found {
			report(fmt.Sprintf("it has a prompt-injection marker, %s, and "+
				"that passage is kept out of prompts: reword it", marker))
		}
		if n.SupersededBy == "" {
			continue
		}
		if _, ok := findSuccessor(names, n.Entry); !ok {
			report(fmt.Sprintf("superseded_by %q fits no single entry: give an id", n.SupersededBy))
		}
	}
	return problems
}

// relationProblems returns a problem for each end of a relation that leads nowhere.
func (c contents) relationProblems(file string) []Problem {
	var problems []Problem
	entries := c.entriesByName()
	for _, r := range c.relations {
		for _, end := range []string{r.From, r.To} {
			if _, ok := entries[end]; !ok {
				text := fmt.Sprintf("%q names no entry: fix or remove the relation %s", end, r)
				problems = append(problems, Problem{File: file, Text: text})
			}
		}
	}
	return problems
}
