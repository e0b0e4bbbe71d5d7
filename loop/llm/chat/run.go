package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

// maxEventTextBytes bounds the text of a progress event.
const maxEventTextBytes = 10_000

// A run is the state of one call of [Runner.Run]. Only that call's goroutine changes it,
// and nothing in it is saved.
type run struct {
	runner  *Runner
	req     boucle.Request
	wording boucle.Wording
	resp    boucle.Response

	conversation Conversation
	window       window
	// failures counts each failing call since the last one that changed something.
	failures map[string]int
}

func (r *Runner) start(ctx context.Context, req boucle.Request) *run {
	run := &run{
		runner:   r,
		req:      req,
		wording:  setting.Wording(ctx),
		resp:     boucle.Response{Model: r.String()},
		failures: map[string]int{},
	}
	run.conversation = Conversation{System: req.System, Prompt: req.Prompt, Tools: run.offer()}
	run.window = newWindow(run.conversation, r.ContextTokens)
	return run
}

// converse takes turns until the model answers.
func (r *run) converse(ctx context.Context) error {
	if !r.window.holdsStart() {
		const format = "%s has a context of %d tokens, and it needs about %d, of which %d are the prompt: " +
			"give its server a larger context and raise %s, or lower %s"
		return fmt.Errorf(format, r.runner, r.runner.ContextTokens, r.window.start, text.Tokens(r.req.Prompt),
			r.wording.Setting(setting.ContextTokens), r.wording.Setting(setting.MaxTokens))
	}
	maxTurns := cmp.Or(r.runner.MaxTurns, DefaultMaxTurns)
	for range maxTurns {
		r.conversation.Replies = r.window.fit(r.conversation.Replies)
		reply, err := r.ask(ctx)
		if err != nil {
			return err
		}
		r.resp.Text = cmp.Or(strings.TrimSpace(reply.Text), r.resp.Text)
		if len(reply.Calls) == 0 {
			r.record(reply)
			return r.checkAnswer(reply)
		}
		if err := r.checkBudget(); err != nil {
			return err
		}
		err = r.runCalls(ctx, &reply)
		r.record(reply)
		if err != nil {
			return err
		}
		r.conversation.Replies = append(r.conversation.Replies, reply)
	}
	return fmt.Errorf("%s was still calling tools after %d turns; the work so far is kept: "+
		"raise %s, or set smaller goals", r.runner, maxTurns, r.wording.Setting(setting.MaxTurns))
}

// checkAnswer returns what is wrong with the model's last reply.
func (r *run) checkAnswer(reply Reply) error {
	usedTool := len(r.conversation.Replies) > 0
	switch {
	case reply.CutOff:
		return fmt.Errorf("the answer of %s was cut off by its provider; the work so far is kept: "+
			"raise the server's limit on output, or set %s to the size of its context",
			r.runner, r.wording.Setting(setting.ContextTokens))
	case strings.TrimSpace(reply.Text) == "" && (!usedTool || r.req.AnswerOnly):
		return fmt.Errorf("%s gave an %w", r.runner, boucle.ErrEmptyAnswer)
	}
	return nil
}

func (r *run) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.resp.Warnings, warning) {
		r.resp.Warnings = append(r.resp.Warnings, warning)
	}
}

// report tells the caller of an event, with the usage so far and without secrets.
func (r *run) report(event boucle.Event) {
	if r.req.OnEvent == nil {
		return
	}
	event.Text = text.Head(r.redact(event.Text), maxEventTextBytes)
	if event.Result != nil {
		event.Result.Text = text.Head(r.redact(event.Result.Text), maxEventTextBytes)
	}
	event.Usage = r.resp.Usage
	r.req.Report(event)
}

// record writes a reply to the transcript. A failure there is no reason to stop the model.
func (r *run) record(reply Reply) {
	if r.req.Transcript == nil {
		return
	}
	line, err := json.Marshal(reply)
	if err == nil {
		_, err = fmt.Fprintln(r.req.Transcript, r.redact(string(line)))
	}
	if err != nil {
		r.warn("the transcript is incomplete: %v", err)
	}
}

// redact masks the provider's key, also outside an iteration, where nothing else would.
func (r *run) redact(s string) string {
	if endpoint, ok := r.runner.Model.(*Endpoint); ok {
		return endpoint.redact(s)
	}
	return secret.Redact(s, nil)
}
