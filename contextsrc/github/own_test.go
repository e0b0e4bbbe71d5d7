package github_test

// These tests are of the strategy "pull-request".

import (
	"errors"
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

// writing returns step, which then also writes lamp.txt in the agent's clone.
func (r *rig) writing(step looptest.Step, content string) looptest.Step {
	clone := r.Open().Config.WorkTrees[0].Dir
	step.Do = doing(func() { testenv.Write(r.t, clone, "lamp.txt", content) })
	return step
}

// ownPull has an agent with no goal and no task open its pull request.
func (r *rig) ownPull() *standin.Pull {
	a := r.Open()
	_, err := a.Inbox.Tell(a.Iteration(r.t.Context()), "Light the lamp.")
	testenv.Must(r.t, err)
	r.Run("ok", r.writing(looptest.Step{}, "wick\n"))
	return r.lastPull()
}

func TestTheAgentsOwnPullRequestGetsFeedback(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{ownPullRequest: true, verify: "! grep broken lamp.txt"})
	issue := r.labelled("Light the lamp")
	r.work(issue, r.writing(looptest.Step{Text: "Fixes #9\nBoucle-Task: gh-9"}, "wick\n"))
	pull := r.lastPull()
	testenv.Lacks(t, pull.Body, "Closes", "Fixes #9")
	r.work(issue, r.writing(finishes(), "wick\noil\n"))
	testenv.Contains(t, pull.Body, "Closes #1", "Light the lamp", "It burns.")
	r.idle()
	testenv.Contains(t, r.saidOnce(issue), "whose merge closes the issue")

	comment := r.onLine(pull, "ada", 2, "Say which oil.")
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure", Log: "##[error]No flame."})
	r.Run("failed verify", r.writing(replying(looptest.Step{}, comment, "It says olive."), "broken"))
	r.hasWords(r.Model.Prompt(), "Say which oil.", "trusted", "No flame.", "fenced")
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 0)

	// With no goal and no task, only the feedback makes it try again.
	r.Run("ok", r.writing(looptest.Step{Text: "Name the oil"}, "wick\nolive oil\n"))
	r.hasWords(r.Model.Prompt(), "Say which oil.", "trusted")
	testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "It says olive.")
	testenv.Contains(t, r.lastPull().Body, "Light the lamp", "Name the oil")
	r.idle()

	r.hub.Comment(pull.Number, "ada", "We have gone electric.")
	r.hub.Close(pull.Number, "reject")
	testenv.Write(t, r.Dir, "goals/01.md", "Keep it lit.")
	r.Run("ok", agenttest.Writes())
	testenv.Contains(t, r.Model.Prompt(), "was closed", "We have gone electric.")
}

func TestChecksAndBotsStopWakingAnAgentThatHasNoTask(t *testing.T) {
	t.Parallel()
	const maxRounds = 10
	r := newRig(t, setup{ownPullRequest: true})
	pull := r.ownPull()
	for n := range maxRounds - 1 {
		if n%2 == 0 {
			r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure"})
		} else {
			r.hub.Comment(pull.Number, "reviewer[bot]", "Thank you.")
		}
		r.Run("ok", r.writing(looptest.Step{}, fmt.Sprint(n)))
	}
	r.hub.Comment(pull.Number, "reviewer[bot]", "Thank you.")
	r.Run("failed model", looptest.Step{Err: errors.New("it broke off"), Usage: boucle.Usage{CostUSD: 0.01}})
	testenv.Contains(t, problemsOf(r.Run("skipped idle")), "no longer wakes the agent")
	r.hub.Comment(pull.Number, "ada", "Use a match.")
	r.Run("ok", r.writing(looptest.Step{}, "match"))
}

func TestAQuestionAboutAReviewKeepsItsAnswerOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{ownPullRequest: true})
	pull := r.ownPull()
	comment := r.onLine(pull, "ada", 1, "Add some oil.")
	r.Run("ok", asks("Which oil?"))
	r.idle()
	testenv.Contains(t, r.saidOnce(pull.Number), "Which oil?")

	r.hub.Comment(pull.Number, "ada", "Olive")
	r.Run("ok", r.writing(replying(looptest.Step{}, comment, "It has olive oil."), "wick\nolive oil\n"))
	testenv.Contains(t, r.Model.Prompt(), "the answer to question", "Add some oil.")
	testenv.Contains(t, r.said(pull.Number)[1], "It has olive oil.")
	r.idle()
}
