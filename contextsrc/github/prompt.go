package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// promptShare says that the remarks take one part in so many of the prompt, unless the first needs more.
	promptShare = 3
	// maxChecksInFull is how many failed checks come with their annotations and logs.
	maxChecksInFull = 5
	// maxLastWords is how many of the operators' comments tell why a pull request was closed.
	maxLastWords = 3

	// An operator's words outlast the task's own text in a full prompt, and what others wrote does not.
	wordsPriority   = boucle.PriorityPerson - 1
	contextPriority = boucle.PriorityGoals
)

// Gather returns the feedback on the iteration's work, and says why a pull request has been
// closed. An operator's words and those of others have sections of their own, so that a screen
// can withhold one and keep the rest.
func (s *Source) Gather(ctx context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return nil, err
	}
	l, err := loadLedger(it.State)
	if err != nil {
		return nil, err
	}
	var sections []boucle.Section
	var firstErr error
	for _, sub := range c.subjectsNow(l) {
		v, t, err := c.look(ctx, sub)
		title := fmt.Sprintf("Comments of others on issue #%d", sub.issue)
		sections = append(sections, boucle.Section{Title: title, Text: v.Discussion})
		sections = append(sections, c.remarkSections(ctx, v, t)...)
		firstErr = cmp.Or(firstErr, err)
	}
	for _, r := range l.Refusals {
		if r.IsTold && (r.Task == ownWork || r.Task != it.Snapshot().Task) {
			continue
		}
		section, err := c.refusalSection(ctx, r)
		sections = append(sections, section)
		firstErr = cmp.Or(firstErr, err)
	}
	return sections, firstErr
}

// subjectsNow returns those that the iteration works on.
func (c session) subjectsNow(l *ledger) []subject {
	var subjects []subject
	task := c.it.Snapshot().Task
	if t := l.Talks[task]; task != "" && t != nil {
		subjects = append(subjects, subject{task: task, issue: t.Issue, branch: t.Branch})
	} else if number := api.IssueOfTask(task); number != 0 {
		subjects = append(subjects, subject{task: task, issue: number})
	}
	if c.OwnPullRequest {
		subjects = append(subjects, c.ownSubject())
	}
	return subjects
}

// titleOfRemark heads the section by which a prompt is known to have had a remark.
func titleOfRemark(kind remarkKind, key string) string {
	if kind == failedCheck {
		return "A check that fails on your pull request (" + key + ")"
	}
	return "Your operator's comment " + key
}

// remarkSections shows the remarks that are still to be dealt with, and those on the issue, which
// belong to the task. Where room is short, the unread go first, and the rest of those wait for another round.
func (c session) remarkSections(ctx context.Context, v view, t *talk) []boucle.Section {
	open := slices.DeleteFunc(slices.Clone(v.Remarks), func(r remark) bool {
		return r.Kind != onIssue && t.Remarks[r.Key].Stage == dealtWith
	})
	isUnread := func(r remark) bool { return t.Remarks[r.Key].Stage == unread }
	wasRead := func(r remark) bool { return !isUnread(r) }
	unreadFirst := slices.Concat(
		slices.DeleteFunc(slices.Clone(open), wasRead), slices.DeleteFunc(slices.Clone(open), isUnread))

	shown := map[string][]boucle.Section{}
	tokens, checks := 0, 0
	for _, r := range unreadFirst {
		if r.Kind == failedCheck {
			checks++
		}
		sections := c.sectionsOf(ctx, r, checks <= maxChecksInFull)
		for _, section := range sections {
			tokens += text.Tokens(section.Text)
		}
		isFull := len(shown) == maxReplies || c.it.MaxTokens > 0 && tokens > c.it.MaxTokens/promptShare
		if isFull && len(shown) > 0 {
			break
		}
		shown[r.Key] = sections
	}
	sections := []boucle.Section{briefSection(v, open, len(open)-len(shown))}
	for _, r := range open {
		sections = append(sections, shown[r.Key]...)
	}
	return sections
}

func (c session) sectionsOf(ctx context.Context, r remark, inFull bool) []boucle.Section {
	title := titleOfRemark(r.Kind, r.Key)
	if r.Kind == failedCheck {
		words := summarizeCheck(r.Check)
		if inFull {
			words = c.describeCheck(ctx, r.Check)
		}
		return []boucle.Section{{Title: title, Text: words, Priority: contextPriority + 1}}
	}
	words := r.Words
	if r.IsAnswered {
		words += "\n\n(You have answered this. It may have been edited since.)"
	}
	return []boucle.Section{
		{Title: "What led to the comment " + r.Key, Text: r.Context, Priority: contextPriority},
		{Title: title, Text: words, Trusted: true, Priority: wordsPriority},
	}
}

// briefSection tells the model what to do with the remarks.
func briefSection(v view, open []remark, leftOut int) boucle.Section {
	has := func(kind remarkKind) bool {
		return slices.ContainsFunc(open, func(r remark) bool { return r.Kind == kind })
	}
	var lines []string
	if has(onIssue) {
		lines = append(lines,
			"- Your operator's comments on the issue follow. They add to the task, and need no reply.")
	}
	if has(onPull) {
		lines = append(lines, fmt.Sprintf("- Your operator has commented on pull request #%d. Deal with each comment "+
			"first, and answer it once with %s. The answers go out when your work has been pushed.", v.Pull, kindReply))
	}
	if has(failedCheck) {
		lines = append(lines, fmt.Sprintf("- A check fails on pull request #%d. Fix its cause, and do not weaken "+
			"the check. If your work is not the cause, change nothing, and say so.", v.Pull))
	}
	if leftOut > 0 {
		lines = append(lines,
			fmt.Sprintf("- %d more are left out for want of room. You get the unread ones next.", leftOut))
	}
	return boucle.Section{Title: "From GitHub", Text: strings.Join(lines, "\n"), Trusted: true, Priority: wordsPriority}
}

func titleOfRefusal(r refusal) string { return fmt.Sprintf("Pull request #%d was closed", r.Pull) }

// refusalSection gives the operators' last words on a pull request that was turned down.
func (c session) refusalSection(ctx context.Context, r refusal) (boucle.Section, error) {
	voices, err := c.review(ctx, r.Pull)
	if err != nil && !api.IsGone(err) {
		return boucle.Section{}, err
	}
	voices = slices.DeleteFunc(voices, func(v voice) bool { return !v.isOperators })
	paragraphs := []string{"A person has closed it without a merge."}
	if r.Task != ownWork {
		paragraphs[0] += " That dropped the task " + r.Task + "."
	}
	if len(voices) == 0 {
		paragraphs[0] += " No operator has said why."
	} else {
		paragraphs[0] += " These were your operator's last words there. They need no reply: note what you can learn."
	}
	for _, v := range voices[max(0, len(voices)-maxLastWords):] {
		paragraphs = append(paragraphs, v.words())
	}
	return boucle.Section{
		Title:    titleOfRefusal(r),
		Text:     strings.Join(paragraphs, "\n\n"),
		Trusted:  true,
		Priority: boucle.PriorityHigh,
	}, nil
}
