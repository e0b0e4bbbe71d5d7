package loop

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/text"
)

type gathered struct {
	sections []boucle.Section
	err      error
}

// gather asks all sources at once, and makes the prompt of what they return.
func (r *run) gather(ctx context.Context) error {
	results := make([]gathered, len(r.cfg.Sources))
	var wg sync.WaitGroup
	for i, src := range r.cfg.Sources {
		wg.Go(func() { results[i] = r.ask(ctx, src) })
	}
	wg.Wait()

	var blocks []*block
	add := func(source string, sections ...boucle.Section) {
		for _, s := range sections {
			if s.Text = strings.Trim(r.redact(strings.ToValidUTF8(s.Text, "\uFFFD")), "\n"); strings.TrimSpace(s.Text) != "" {
				s.Title = text.Line(r.redact(s.Title), 200)
				blocks = append(blocks, &block{source: source, Section: s})
				r.it.Sections = append(r.it.Sections, s)
			}
		}
	}
	for i, src := range r.cfg.Sources {
		add(src.Name(), results[i].sections...)
		if err := results[i].err; err != nil {
			r.it.AddProblem(boucle.Problem{Source: src.Name(), Text: text.Line(r.redact(err.Error()), 500), NeedsPerson: boucle.NeedsPerson(err)})
		}
	}
	add("loop", r.past.section(), problemsSection(r.it.Snapshot().Problems))

	prompt, cuts := fit(blocks, r.cfg.MaxTokens)
	r.it.Prompt = prompt
	for _, b := range blocks {
		r.it.Sizes = append(r.it.Sizes, b.size())
	}
	if cuts != "" {
		r.it.AddProblem(boucle.Problem{Source: "prompt", Text: cuts})
	}
	return nil
}

// ask does not wait for a source that ignores its deadline.
func (r *run) ask(ctx context.Context, src boucle.ContextSource) gathered {
	ctx, cancel := proc.WithTimeout(ctx, r.cfg.SourceTimeout)
	defer cancel()
	done := make(chan gathered, 1)
	go func() {
		var g gathered
		g.err = safely(func() (err error) {
			g.sections, err = src.Gather(ctx, r.it)
			return err
		})
		done <- g
	}()
	select {
	case g := <-done:
		return g
	case <-ctx.Done():
		return gathered{err: context.Cause(ctx)}
	}
}

// seal holds a prompt that hooks may have rewritten to the same rules.
func (r *run) seal(context.Context) error {
	prompt := r.redact(r.it.Prompt)
	if strings.TrimSpace(prompt) == "" {
		return because(boucle.ReasonHook, fmt.Errorf("a %s hook left the prompt empty", boucle.StagePostContext))
	}
	if over := text.Tokens(prompt) - r.cfg.MaxTokens; over > 0 {
		note := fmt.Sprintf("A %s hook took the prompt %d tokens over its budget, so its end was cut.", boucle.StagePostContext, over)
		prompt = text.HeadTokens(prompt, r.cfg.MaxTokens-text.Tokens(note)-2) + "\n\n" + note
		r.it.AddProblem(boucle.Problem{Source: "prompt", Text: note})
	}
	r.it.Prompt, r.it.PromptTokens = prompt, text.Tokens(prompt)
	return nil
}
