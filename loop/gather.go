package loop

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on single lines of the prompt, in bytes.
const (
	maxTitle       = 200
	maxSourceError = 500
)

// A sourceResult is what a source returned. There may be sections beside an error.
type sourceResult struct {
	name     string
	sections []boucle.Section
	err      error
}

// gather asks the sources, and makes the prompt of what they return.
func (r *run) gather(ctx context.Context) error {
	r.it.ReportStep("gathering the prompt")
	ctx, endSpan := r.startSpan(ctx, SpanGather, "")
	defer endSpan(nil)
	var blocks []*block
	for _, result := range r.askSources(ctx) {
		blocks = append(blocks, r.toBlocks(result.name, result.sections...)...)
		if result.err != nil {
			r.it.AddProblem(boucle.Problem{
				Source:      result.name,
				Text:        text.Line(r.redact(result.err.Error()), maxSourceError),
				NeedsPerson: boucle.NeedsPerson(result.err),
			})
		}
	}
	notices := noticesSection(r.it.Snapshot().Problems)
	blocks = append(blocks, r.toBlocks("loop", r.past.section(), notices)...)

	r.setPrompt(blocks)
	return nil
}

// askSources asks all sources at once, and returns their results in their order.
func (r *run) askSources(ctx context.Context) []sourceResult {
	sources := r.sources()
	results := make([]sourceResult, len(sources))
	var wg sync.WaitGroup
	for i, source := range sources {
		name := r.sourceName(source, i)
		wg.Go(func() {
			ctx, endSpan := r.startSpan(ctx, SpanSource, name)
			results[i] = r.askSource(ctx, source)
			results[i].name = name
			endSpan(results[i].err)
		})
	}
	wg.Wait()
	return results
}

// askSource asks one source. It does not wait for one that ignores its deadline.
func (r *run) askSource(ctx context.Context, source boucle.ContextSource) sourceResult {
	ctx, cancel := proc.WithTimeout(ctx, r.cfg.SourceTimeout)
	defer cancel()
	done := make(chan sourceResult, 1)
	go func() {
		sections, err := askPart(func() ([]boucle.Section, error) { return source.Gather(ctx, r.it) })
		done <- sourceResult{sections: sections, err: err}
	}()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return sourceResult{err: context.Cause(ctx)}
	}
}

// sourceName returns the name of the source with the given index. One whose
// Name panics goes by its place in the list.
func (r *run) sourceName(source boucle.ContextSource, index int) string {
	// The closure puts off the use of source, which may be nil, until askName.
	name, err := askName(func() string { return source.Name() }, fmt.Sprintf("source %d", index+1))
	if err != nil {
		r.tellOperator(name, err)
	}
	return name
}

// toBlocks returns a block for each section that has any text, as valid UTF-8
// and without secrets.
func (r *run) toBlocks(source string, sections ...boucle.Section) []*block {
	var blocks []*block
	for _, section := range sections {
		valid := strings.ToValidUTF8(section.Text, "\uFFFD")
		section.Text = strings.Trim(r.redact(valid), "\n")
		if strings.TrimSpace(section.Text) == "" {
			continue
		}
		section.Title = text.Line(r.redact(section.Title), maxTitle)
		blocks = append(blocks, &block{Section: section, source: source})
	}
	return blocks
}

// setPrompt fits blocks to the budget, and gives the iteration its sections,
// its prompt and their sizes.
func (r *run) setPrompt(blocks []*block) {
	for _, b := range blocks {
		r.it.Sections = append(r.it.Sections, b.Section) // before any cut
	}

	limit := budget{tokens: r.cfg.MaxTokens, setting: r.it.Wording.Setting(setting.MaxTokens)}
	prompt, cuts := limit.fit(blocks)
	r.it.Prompt = prompt

	var sizes []boucle.SectionSize
	for _, b := range blocks {
		sizes = append(sizes, b.size())
	}
	r.it.Update(func(rec *boucle.Record) { rec.Sizes = append(rec.Sizes, sizes...) })
	if cuts != "" {
		r.it.AddProblem(boucle.Problem{Source: "prompt", Text: cuts, ForOperator: true}) // the prompt says it too
	}
}

// sealPrompt holds a prompt that hooks may have rewritten to the same rules as
// the gathered one: it has no secrets, is not empty and fits the budget.
func (r *run) sealPrompt(context.Context) error {
	prompt := r.redact(r.it.Prompt)
	if strings.TrimSpace(prompt) == "" {
		return withReason(boucle.ReasonHook, fmt.Errorf("a %s hook left the prompt empty", boucle.StagePostContext))
	}
	if excess := text.Tokens(prompt) - r.cfg.MaxTokens; excess > 0 {
		const separatorTokens = 2 // for the blank line before the note, and for rounding
		note := fmt.Sprintf("A %s hook took the prompt %d tokens over its budget, so its end was cut.",
			boucle.StagePostContext, excess)
		room := r.cfg.MaxTokens - text.Tokens(note) - separatorTokens
		prompt = text.HeadTokens(prompt, room) + "\n\n" + note
		r.it.AddProblem(boucle.Problem{Source: "prompt", Text: note, ForOperator: true})
	}

	r.it.Prompt = prompt
	tokens := text.Tokens(prompt)
	r.it.Update(func(rec *boucle.Record) { rec.PromptTokens = tokens })
	return nil
}
