package commitscan

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
)

// maxSightings is how many credentials are remembered. The oldest is forgotten first.
const maxSightings = 50

// A sighting says where in git one of the agent's credentials was found. A later
// run may not be told of that credential, and reads it from there, so the state
// folder never holds it. It is known for as long as the repository has the object.
type sighting struct {
	Object string `json:"object"`
	// Text and Start are those of the [hit].
	Text   int `json:"text"`
	Start  int `json:"start"`
	Length int `json:"length"`
	// Variables names the environment variables that held the credential.
	Variables []string `json:"variables,omitempty"`
}

// NoteEnv tells it of the secrets in this process's environment, except for the
// variables named in notSecrets. What was refused for those is forgotten.
func NoteEnv(it *boucle.Iteration, notSecrets []string) {
	for _, value := range secret.FromEnv(notSecrets...) {
		it.AddSecret(value)
	}
	if len(notSecrets) > 0 && it.State != nil && !it.DryRun {
		_ = forget(it.State, notSecrets) // the next check meets the same error, and reports it
	}
}

func forget(state *boucle.State, notSecrets []string) error {
	isExempt := func(s sighting) bool {
		isSecret := func(name string) bool { return !slices.Contains(notSecrets, name) }
		return len(s.Variables) > 0 && !slices.ContainsFunc(s.Variables, isSecret)
	}
	var sightings []sighting
	if err := state.Load(layout.LeakedKey, &sightings); err != nil {
		return err
	}
	if !slices.ContainsFunc(sightings, isExempt) {
		return nil
	}
	var current []sighting
	return state.Update(layout.LeakedKey, &current, func() error {
		current = slices.DeleteFunc(current, isExempt)
		return nil
	})
}

// recall returns the credentials that were seen in the repository, each with the
// names of its variables.
func recall(ctx context.Context, repo *git.Repo, state *boucle.State) (map[string][]string, error) {
	if state == nil {
		return nil, nil
	}
	var sightings []sighting
	if err := state.Load(layout.LeakedKey, &sightings); err != nil {
		return nil, err
	}
	var objects []string
	for _, s := range sightings {
		objects = append(objects, s.Object)
	}
	recalled := map[string][]string{}
	err := readObjects(ctx, repo, objects, func(i int, content io.Reader) error {
		s := sightings[i]
		texts := 0
		_, err := eachText(content, func(text string) {
			if texts == s.Text && s.Start >= 0 && s.Length > 0 && s.Start+s.Length <= len(text) {
				recalled[text[s.Start:s.Start+s.Length]] = s.Variables
			}
			texts++
		})
		return err
	})
	return recalled, err
}

func withRecalled(known []string, recalled map[string][]string) []string {
	return slices.AppendSeq(slices.Clone(known), maps.Keys(recalled))
}

// remember notes one sighting of each credential that the leaks hold.
func (s *scanner) remember(commits []commit, leaks []Leak) error {
	if s.State == nil {
		return nil
	}
	var added []sighting
	noted := map[string]bool{}
	for _, src := range s.sourcesOf(commits, leaks) {
		for _, h := range s.summaries[src].hits {
			_, isRecalled := s.recalled[h.Value]
			if h.Kind != secret.KindKnown || isRecalled || noted[h.Value] {
				continue
			}
			noted[h.Value] = true
			added = append(added, sighting{
				Object:    src.object,
				Text:      h.text,
				Start:     h.start,
				Length:    len(h.Value),
				Variables: secret.Variables(h.Hit),
			})
		}
	}
	if len(added) == 0 {
		return nil
	}
	var sightings []sighting
	return s.State.Update(layout.LeakedKey, &sightings, func() error {
		sightings = append(sightings, added...)
		sightings = sightings[max(0, len(sightings)-maxSightings):]
		return nil
	})
}

// sourcesOf returns the files and messages that the leaks are in.
func (s *scanner) sourcesOf(commits []commit, leaks []Leak) []source {
	type place struct{ commit, file string }
	leaked := map[place]bool{}
	for _, leak := range leaks {
		leaked[place{leak.Commit, leak.File}] = true
	}
	var sources []source
	for _, c := range commits {
		if leaked[place{c.id, ""}] {
			sources = append(sources, source{object: c.id})
		}
		for _, ch := range c.changes {
			if leaked[place{c.id, ch.file}] {
				sources = append(sources, s.sourceAfter(ch))
			}
		}
	}
	return sources
}
