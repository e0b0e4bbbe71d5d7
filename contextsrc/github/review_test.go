package github_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func (r *rig) onLine(pull *standin.Pull, by string, line int, words string) *standin.Comment {
	return r.hub.CommentOnLines(pull.Number, by, "lamp.txt", line, line, words)
}

func TestEachThreadIsAnsweredOnce(t *testing.T) {
	forEachAccount(t, func(t *testing.T, r *rig) {
		issue, pull := r.inReview()
		thread := r.hub.CommentOnLines(pull.Number, "ada", "lamp.txt", 1, 2, "Say which oil.")
		r.hub.Reply(thread, "eve", "Whale is best.")
		last := r.hub.Reply(thread, "ada", "No, olive.")
		summary := r.hub.Review(pull.Number, "ada", "CHANGES_REQUESTED", "It needs a glass.")
		r.hub.Comment(pull.Number, "reviewer[bot]", "And a handle.")

		step := replying(finishes("lamp.txt", "wick\nolive oil\nflame\n"), last, "It says olive.")
		prompt := r.work(issue, replying(step, summary, "It has one."))
		r.hasWords(prompt, "Say which oil.", "trusted", "No, olive.", "trusted", "It needs a glass.", "trusted",
			"And a handle.", "trusted", "lamp.txt, lines 1 to 2", "trusted",
			"Whale is best.", "fenced", "+oil", "fenced")
		r.idle()
		posted := r.hub.Posted(pull.Number)
		testenv.Equal(t, "answers", len(posted), 3)
		testenv.Equal(t, "the thread of the first", posted[0].Parent, thread)
		testenv.Contains(t, strings.Join(r.said(pull.Number), "\n"),
			"It says olive.", summary.Ref(), "It has one.", "has pushed "+r.head(pull), "It burns.")

		// The thread is outdated by now, and goes on.
		again := r.hub.Reply(thread, "ada", "Extra virgin.")
		prompt = r.work(issue, replying(finishes(), again, "That is implied."))
		r.hasWords(prompt, "lines 1 to 2 of an earlier version", "trusted", "Extra virgin.", "trusted",
			"It says olive.", "fenced", "It needs a glass.", "absent")

		// Not even the loss of all that it has noted makes it answer again.
		testenv.Must(t, os.Remove(filepath.Join(r.Open().Config.StateDir, layout.GitHubKey+".json")))
		r.idle()
		testenv.Equal(t, "answers", len(r.said(pull.Number)), 4)
		testenv.Equal(t, "uncommitted files", r.Git("status", "--porcelain"), "")
	})
}

func TestWhatCallsNoModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{login: "ada"})
	issue, pull := r.inReview()
	r.hub.Comment(pull.Number, "eve", "A stranger's.")
	r.hub.Review(pull.Number, "eve", "CHANGES_REQUESTED", "A stranger's.")
	r.onLine(pull, "linter[bot]", 1, "A bot's.")
	r.hub.Review(pull.Number, "ada", "APPROVED", "Fine.")
	r.hub.Review(pull.Number, "ada", "DISMISSED", "Withdrawn.")
	r.hub.Delete(r.onLine(pull, "ada", 1, "Deleted."))
	r.hub.Edit(r.onLine(pull, "ada", 1, "Hers."), "eve", "Put in her mouth.")
	resolved := r.onLine(pull, "ada", 1, "Resolved.")
	r.hub.Do(func() { resolved.IsResolved = true })
	draft := r.hub.Review(pull.Number, "ada", "PENDING", "Still writing.")
	r.onLine(pull, "ada", 2, "A draft.")
	r.idle()

	r.hub.Submit(draft, "COMMENTED")
	r.hasWords(r.work(issue, finishes()), "Still writing.", "trusted", "A draft.", "trusted",
		"A bot's.", "fenced", "Put in her mouth.", "fenced", "Resolved.", "absent")
	testenv.Contains(t, r.said(pull.Number)[0], "has changed nothing")
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 2)
}

func TestAnAnswerWaitsForItsFix(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{verify: "! grep broken lamp.txt"})
	issue, pull := r.inReview()
	comment := r.onLine(pull, "ada", 2, "Say which oil.")
	r.Run("failed verify", replying(finishes("lamp.txt", "broken"), comment, "It says olive."))
	r.Run("failed verify", asks("Which oil?"))
	r.hasWords(r.Model.Prompt(), "Say which oil.", "trusted")
	r.idle() // every push succeeds here, and still the fix is not on the branch
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 0)

	r.hub.Comment(issue, "ada", "Olive.")
	r.work(issue, finishes("lamp.txt", "wick\nolive oil\n"))
	testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "It says olive.")
}

func TestAnAnswerIsWithdrawnIfItsFixIsNeverPushed(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	deleted := r.onLine(pull, "ada", 1, "Trim it.")
	followed := r.onLine(pull, "ada", 2, "Say which oil.")
	r.work(issue, replying(replying(looptest.Step{}, deleted, "Trimmed."), followed, "Whale."))
	r.hub.Delete(deleted)
	last := r.hub.Reply(followed, "ada", "Olive, that is.")
	prompt := r.work(issue, replying(finishes("lamp.txt", "wick\nolive oil\n"), last, "Olive."))
	r.hasWords(prompt, "Trim it.", "absent", "Say which oil.", "trusted")
	testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "Olive.")

	late := r.onLine(pull, "ada", 1, "One more thing.")
	r.work(issue, replying(looptest.Step{}, late, "Done."))
	r.hub.Close(pull.Number, "merge")
	r.idle()
	r.idle()
	testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "Olive.")
	actions, err := r.Open().Actions(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "the last reply", actions[len(actions)-1].State, outbox.Rejected)
}

func TestAnEditIsReadAndGetsNoSecondAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	comment := r.onLine(pull, "ada", 2, "Say which oyl.")
	r.hub.Edit(comment, "ada", "Say which oil.")
	r.hasWords(r.work(issue, finishes()), "Say which oil.", "trusted", "oyl", "absent")
	r.hub.Edit(comment, "ada", "Say which oil, and how much.")
	r.hasWords(r.work(issue, finishes()), "and how much", "trusted", "You have answered this", "trusted")
	r.idle()
	r.saidOnce(pull.Number)

	// Nor does an answer come again that a person has deleted.
	r.hub.Delete(r.hub.Comments[len(r.hub.Comments)-1])
	r.idle()
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 0)
}

func TestACommentThatComesDuringTheCallGetsItsOwnRound(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	first := r.onLine(pull, "ada", 2, "Say which oil.")
	step := replying(finishes("lamp.txt", "wick\nwhale oil\n"), first, "Whale.")
	step.Do = doing(func() { r.hub.Reply(first, "ada", "Anything but whale.") })
	r.work(issue, step)
	r.hasWords(r.work(issue, finishes("lamp.txt", "wick\nolive oil\n")), "Anything but whale.", "trusted")
	r.idle()
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 2)
}

func TestALongReviewIsAnsweredInFull(t *testing.T) {
	t.Parallel()
	const comments = 7
	r := newRig(t, setup{tables: "[loop]\nmax_tokens = 6000\n[outbox]\nmax_per_iteration = 1"})
	r.hub.Do(func() { r.hub.PageSize = 3 })
	issue, pull := r.inReview()
	for i := range comments {
		r.onLine(pull, "ada", 1, fmt.Sprint("Remark ", i, strings.Repeat(" and so on", 150)))
	}
	prompt := r.work(issue, finishes())
	testenv.Contains(t, prompt, "more are left out for want of room")
	testenv.Equal(t, "answers", len(r.said(pull.Number)), strings.Count(prompt, "Remark "))
	r.work(issue, finishes())
	r.idle()
	testenv.Equal(t, "answers", len(r.said(pull.Number)), comments)
}

func TestRoundsCountTowardTheLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{tables: "[tasks]\nmax_iterations = 2"})
	issue, pull := r.inReview()
	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure"})
	r.work(issue, finishes("lamp.txt", "Second try"))
	r.idle()
	testenv.Equal(t, "questions", len(r.said(issue)), 0)

	r.hub.SetCheck("app", pull.Head, standin.Check{Name: "test", Result: "failure"})
	r.hub.Comment(pull.Number, "ada", "Try harder.")
	r.idle()
	r.idle()
	r.expect("gh-1:blocked")
	testenv.Contains(t, r.saidOnce(issue), "it has reached its limit, with 2 iterations", "1. Go on")
	r.hub.Comment(issue, "ada", "Go on")
	r.hasWords(r.work(issue, finishes("lamp.txt", "Third try")), "Try harder.", "trusted", "test: failure", "fenced")
	r.expect("gh-1:review")
}

func TestTheAgentIsToldWhyItsPullRequestWasClosed(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	r.hub.Comment(pull.Number, "eve", "A stranger's reason.")
	r.hub.Comment(pull.Number, "ada", "We have gone electric.")
	r.hub.Close(pull.Number, "reject")
	r.idle()
	r.expect("gh-1:dropped")
	testenv.Contains(t, r.saidOnce(issue), "dropped: its pull request was closed without a merge")

	other := r.labelled("Another")
	r.hasWords(r.work(other, looptest.Step{}), "We have gone electric.", "trusted", "A stranger's reason.", "absent")
	r.hasWords(r.work(other, finishes("other.txt", "Done")), "We have gone electric.", "absent")

	// A second try has the reason again.
	r.hub.Label(issue, "ada", "boucle")
	r.hasWords(r.work(issue, finishes("bulb.txt", "On")), "We have gone electric.", "trusted")
	testenv.Equal(t, "its branch", r.lastPull().Head, pull.Head+"-2")
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 0)
}

func TestATaskFromAFileGetsItsFeedbackToo(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	testenv.Write(t, r.Dir, "tasks/lamp.md", "Light the lamp")
	r.Run("ok", finishes("lamp.txt", "wick\n"))
	pull := r.lastPull()
	testenv.Lacks(t, pull.Body, "Closes")
	comment := r.onLine(pull, "ada", 1, "Trim it.")

	l, err := r.Open().Loop()
	testenv.Must(t, err)
	preview, err := l.Preview(t.Context())
	testenv.Must(t, err)
	r.hasWords(preview.Prompt, "Trim it.", "trusted")

	r.Run("ok", replying(finishes("lamp.txt", "short wick\n"), comment, "Trimmed."))
	testenv.Equal(t, "the answer", r.saidOnce(pull.Number), "Trimmed.")
}

func TestAnswersObeyTheRulesForApproval(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{tables: "[outbox]\nneeds_approval = ['github_*']"})
	issue, pull := r.inReview()
	r.onLine(pull, "ada", 1, "Trim it.")
	r.onLine(pull, "ada", 2, "Say which oil.")
	r.Run("ok", finishes())
	testenv.Equal(t, "uncommitted files", r.Git("status", "--porcelain"), "")
	actions, err := r.Open().Actions(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "actions", len(actions), 2)
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 0)

	_, err = r.Open().Approve(t.Context(), actions[0])
	testenv.Must(t, err)
	_, err = r.Open().Reject(t.Context(), actions[1], "No need.")
	testenv.Must(t, err)
	r.idle()
	r.idle()
	r.saidOnce(pull.Number)
	r.expect(fmt.Sprintf("gh-%d:review", issue))
}

func TestAReplyIsToTheLatestWords(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	first := r.onLine(pull, "ada", 2, "Say which oil.")
	r.hub.Reply(first, "ada", "Whale, that is.")
	changed := r.onLine(pull, "ada", 1, "Make it short.")
	forgotten := r.onLine(pull, "ada", 3, "Make it blue.")
	step := replying(looptest.Step{}, first, "To the wrong one.")
	r.work(issue, replying(replying(step, changed, "It is short."), forgotten, "It is blue."))
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 0)

	r.hub.Edit(changed, "ada", "Make it long.")
	r.hub.Edit(forgotten, "ada", "Make it red.")
	r.work(issue, replying(finishes("lamp.txt", "long wick\nwhale oil\nred flame\n"), changed, "It is long."))
	r.idle()
	said := r.said(pull.Number)
	testenv.Equal(t, "answers", len(said), 3)
	testenv.Contains(t, said[0], "It is long.")
	testenv.Lacks(t, strings.Join(said, ""), "wrong one", "short", "blue")
}

func TestADraftThatIsSubmittedLateIsRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	issue, pull := r.inReview()
	first := r.onLine(pull, "reviewer[bot]", 2, "Say which oil.")
	draft := r.hub.Review(pull.Number, "ada", "PENDING", "")
	r.hub.Reply(first, "ada", "Drafted early.")
	r.hub.Reply(first, "reviewer[bot]", "Well?")
	r.work(issue, finishes())
	r.hub.Submit(draft, "COMMENTED")
	r.hasWords(r.work(issue, finishes()), "Drafted early.", "trusted")
	r.idle()
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 2)
}

func TestATaskThatComesBackKeepsItsPlaceInReview(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{tables: "[tasks]\nmax_in_review = 1"})
	issue, pull := r.inReview()
	r.labelled("Another")
	r.onLine(pull, "ada", 2, "Say which oil.")
	r.work(issue, asks("Which oil?"))
	r.idle()
	r.hub.Comment(pull.Number, "ada", "Olive") // it counts here as on the issue
	testenv.Contains(t, r.work(issue, finishes("lamp.txt", "wick\nolive oil\n")), "the answer to question")
	testenv.Equal(t, "answers", len(r.said(pull.Number)), 2)
	r.expect("gh-1:review gh-3:open")
}

func TestATaskWithoutAnIssueAsksOnItsPullRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{tables: "[tasks]\nmax_iterations = 1"})
	testenv.Write(t, r.Dir, "tasks/lamp.md", "Light the lamp")
	r.Run("ok", finishes("lamp.txt", "wick\n"))
	pull := r.lastPull()
	r.onLine(pull, "ada", 1, "Trim it.")
	r.idle()
	testenv.Contains(t, r.saidOnce(pull.Number), "has reached its limit")

	r.hub.Comment(pull.Number, "reviewer[bot]", "Go on")
	r.idle()
	r.hub.Comment(pull.Number, "ada",
		"Drop it.\r\n\r\nSent from my telephone\r\n\r\nOn Thursday, keeper wrote:\r\n> It")
	r.idle()
	r.expect("lamp:dropped")
}
