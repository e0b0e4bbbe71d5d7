package tasks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/schema"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// The names of the model's tools.
const (
	ToolDone = "task_done"
	ToolNote = "task_note"
	ToolAdd  = "task_add"
)

// The limits on what the model writes.
const (
	maxClaimTitle = 100 // bytes
	maxWordsKiB   = 7   // of a summary or a note
	maxAddedEach  = 5   // tasks in one iteration
	maxAddedOpen  = 20  // tasks that it has added, and that have not ended
)

type doneArguments struct {
	Title   string `json:"title,omitempty" jsonschema:"the subject of the commit and the pull request: what changed"`
	Summary string `json:"summary" jsonschema:"for the reviewer: what you did and why, and how you checked it"`
}

type noteArguments struct {
	Text string `json:"text" jsonschema:"what you have found or done, and what is next"`
}

// offerTools gives the model the tools, apart from any whose name the agent uses for one of its own.
func (t *turn) offerTools() {
	tools := []boucle.Tool{schema.NewTool(ToolAdd,
		"Add a task to the queue, for work that is needed and is no part of what you are doing now.", t.callAdd)}
	if t.task.ID != "" {
		tools = append(tools,
			schema.NewTool(ToolDone, "Say that your task is finished, and then end your turn. "+
				"That takes effect once the work has passed its checks and is pushed.", t.callDone),
			schema.NewTool(ToolNote, "Leave a note on your task. Your next iteration on it has all its notes.",
				t.callNote))
	}
	for _, tool := range tools {
		if !slices.ContainsFunc(t.it.Tools, func(other boucle.Tool) bool { return other.Name == tool.Name }) {
			t.it.Tools = append(t.it.Tools, tool.WithEffect(boucle.ToolAdds))
		}
	}
}

func (t *turn) callDone(_ context.Context, args doneArguments) (boucle.ToolResult, error) {
	title := strings.Join(strings.Fields(text.Plain(args.Title)), " ")
	if len(title) > maxClaimTitle {
		return boucle.ToolResult{}, fmt.Errorf("the title is over the limit of %d bytes: shorten it", maxClaimTitle)
	}
	if title == "" {
		title = cmp.Or(t.ledger.Tasks[t.task.ID].OfferedAs, text.Line(t.task.Title, maxClaimTitle))
	}
	if found := secret.Find(title, t.it.Secrets()); found != "" {
		return boucle.ToolResult{}, fmt.Errorf("the title holds %s: take that out", found)
	}
	summary, err := t.checkWords("summary", args.Summary)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	_, err = updateLedger(t.it.State, func(l *ledger) error {
		e := l.Tasks[t.task.ID]
		if e == nil || e.State.HasEnded() {
			return errors.New("a person has ended this task in the meantime: do no more on it")
		}
		e.Claim = &claim{Title: title, Summary: summary, Iteration: t.it.ID}
		return nil
	})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return result("Noted. End your turn now. The loop commits, checks and pushes the work, "+
		"and if a check fails, you get the task back with its output.", t.ledger.Tasks[t.task.ID].Status)
}

func (t *turn) callNote(_ context.Context, args noteArguments) (boucle.ToolResult, error) {
	note, err := t.checkWords("note", args.Text)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err = inFolder(t.it, func(f folder) error {
		earlier, err := f.read(notesFile(t.task.ID))
		if err != nil {
			return err
		}
		notes := fmt.Sprintf("%s\n### %s\n\n%s\n", earlier, humantime.Stamp(time.Now()), note)
		return f.write(notesFile(t.task.ID), strings.TrimLeft(notes, "\n"))
	})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return result("Noted.", t.ledger.Tasks[t.task.ID].Status)
}

func notesFile(id string) string { return path.Join(notesDir, flatID(id)+".md") }

func (t *turn) callAdd(_ context.Context, draft Draft) (boucle.ToolResult, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.checkMayAdd(); err != nil {
		return boucle.ToolResult{}, err
	}
	if draft.Repo == "" && t.place != nil && len(t.Repos) > 1 {
		draft.Repo = t.place.repo.Name
	}
	status, err := t.add(t.it, draft, "the agent, in iteration "+t.it.ID)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	t.added++
	return result("Added as "+status.ID+". A later iteration works on it.", status)
}

// checkMayAdd keeps a backlog from growing as fast as it is worked off.
func (t *turn) checkMayAdd() error {
	const instead = "name further work in your summary, or ask your operator"
	open := t.added
	for id, task := range t.tasks {
		if task.addedByModel && t.isLive(id) {
			open++
		}
	}
	switch {
	case t.task.addedByModel:
		return errors.New("a task that you have added yourself may add no other: " + instead)
	case t.added >= maxAddedEach:
		return fmt.Errorf("one iteration may add %d tasks: %s", maxAddedEach, instead)
	case open >= maxAddedOpen:
		return fmt.Errorf("%d tasks that you have added are open, which is the limit: %s", maxAddedOpen, instead)
	}
	return nil
}

// checkWords returns the model's words as plain text, or says why they cannot be kept.
func (t *turn) checkWords(what, words string) (string, error) {
	words = strings.TrimSpace(text.Plain(strings.ReplaceAll(words, "\r\n", "\n")))
	if words == "" {
		return "", fmt.Errorf("the %s is empty", what)
	}
	if len(words) > maxWordsKiB<<10 {
		return "", fmt.Errorf("the %s is over the limit of %d KiB: shorten it", what, maxWordsKiB)
	}
	if found := secret.Find(words, t.it.Secrets()); found != "" {
		return "", fmt.Errorf("the %s holds %s: take that out", what, found)
	}
	return words, nil
}

func result(words string, status Status) (boucle.ToolResult, error) {
	data, err := json.Marshal(status)
	return boucle.ToolResult{Text: words, Data: data}, err
}
