package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	changesRequested = "CHANGES_REQUESTED"
	// maxHunkBytes bounds the diff above a thread. Its end has the lines in question.
	maxHunkBytes = 2000
	// maxInThread is how many of the operators' unanswered comments in one thread are shown.
	maxInThread = 10
)

// A remark is one piece of feedback: an operator's comment, a thread in which
// an operator has written, or a failed check. It is kept in the cache.
type remark struct {
	Kind remarkKind `json:"kind"`
	// Key is the ref of the comment, or that of an operator's last one in the thread, or stands for the check.
	Key string `json:"key"`
	// Hash changes when the comment is edited.
	Hash string `json:"hash"`
	// Words are the operators', and Context is what others have written before them.
	Words   string `json:"words,omitempty"`
	Context string `json:"context,omitempty"`
	// Earlier has the refs of the thread's other comments.
	Earlier []string `json:"earlier,omitempty"`
	IsBots  bool     `json:"is_bots,omitempty"`
	// IsAnswered says that the agent's answer is on GitHub.
	IsAnswered bool      `json:"is_answered,omitempty"`
	Check      api.Check `json:"check,omitzero"`
}

type remarkKind string

const (
	onIssue     remarkKind = "issue" // it adds to the task, and needs no answer
	onPull      remarkKind = "pull"
	failedCheck remarkKind = "check"
)

func hashOf(words ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", words)))
}

func remarkOf(kind remarkKind, v voice) remark {
	words := strings.Join(strings.Fields(v.Body), " ")
	return remark{Kind: kind, Key: v.Ref.String(), Hash: hashOf(words), Words: v.words(), IsBots: api.IsBot(v.Author)}
}

// wholeRemarks returns a remark for each comment of an operator on an issue or a pull request as a whole.
func (c session) wholeRemarks(ctx context.Context, kind remarkKind, voices []voice) ([]remark, error) {
	var remarks []remark
	var since []voice
	for _, v := range voices {
		if !v.isOperators {
			since = append(since, v)
			continue
		}
		if !isRemarkOnWhole(v) {
			continue
		}
		r := remarkOf(kind, v)
		r.IsAnswered = slices.ContainsFunc(voices, func(other voice) bool { return other.own.Answers == v.Ref })
		var err error
		r.Context, err = c.asSeenAt(ctx, since, v.Created)
		if err != nil {
			return nil, err
		}
		remarks = append(remarks, r)
		since = nil
	}
	return remarks, nil
}

// isRemarkOnWhole is false for an approval, for a review that has been dismissed, and for
// one that only holds comments on lines.
func isRemarkOnWhole(v voice) bool {
	asksForSomething := v.Ref.Kind == api.OnWhole || v.Verdict == changesRequested || v.Verdict == "COMMENTED"
	return asksForSomething && visibleText(v.Body) != ""
}

// threadRemarks returns a remark for each thread in which an operator has written, unless
// somebody has resolved it before it had its answer.
func (c session) threadRemarks(ctx context.Context, pr *api.PullRequest, voices []voice) ([]remark, error) {
	resolved := sync.OnceValues(func() ([]string, error) { return c.client.ResolvedThreads(ctx, pr) })
	var remarks []remark
	for _, thread := range threadsOf(voices) {
		r, err := c.threadRemark(ctx, thread)
		if err != nil {
			return nil, err
		}
		if r.Key == "" {
			continue
		}
		if !r.IsAnswered {
			firsts, err := resolved()
			if err != nil {
				return nil, err
			}
			if slices.Contains(firsts, thread[0].NodeID) {
				continue
			}
		}
		remarks = append(remarks, r)
	}
	return remarks, nil
}

// threadsOf groups the comments on lines, in the order in which their threads began.
func threadsOf(voices []voice) [][]voice {
	var threads [][]voice
	indexOf := map[int64]int{}
	for _, v := range voices {
		if v.Ref.Kind != api.OnLine {
			continue
		}
		i, isKnown := indexOf[v.Thread.Root]
		if !isKnown {
			i = len(threads)
			indexOf[v.Thread.Root] = i
			threads = append(threads, nil)
		}
		threads[i] = append(threads[i], v)
	}
	return threads
}

// threadRemark returns zero for a thread in which no operator has written.
func (c session) threadRemark(ctx context.Context, thread []voice) (remark, error) {
	last := -1
	for i, v := range thread {
		if v.isOperators {
			last = i
		}
	}
	if last < 0 {
		return remark{}, nil
	}
	answered := answeredUpTo(thread)
	r := remarkOf(onPull, thread[last])
	r.IsAnswered = last <= answered
	var words []string
	var others []voice
	for i, v := range thread {
		if v.isOperators && (i > answered || i == last) {
			words = append(words, v.words())
		} else {
			others = append(others, v)
		}
		if i < last {
			r.Earlier = append(r.Earlier, v.Ref.String())
		}
	}
	discussion, err := c.asSeenAt(ctx, others, thread[last].Created)
	if err != nil {
		return remark{}, err
	}
	r.Words = strings.Join(words[max(0, len(words)-maxInThread):], "\n\n")
	r.Context = strings.TrimSpace(text.Tail(thread[last].Thread.Hunk, maxHunkBytes) + "\n\n" + discussion)
	return r, nil
}

// answeredUpTo returns the index of the last comment in a thread that an answer covers, or -1. An answer
// names its comment, since another may come between the model's reading and its sending.
func answeredUpTo(thread []voice) int {
	answered := -1
	for i, answer := range thread {
		if answer.own.Answers == (api.Ref{}) {
			continue
		}
		named := slices.IndexFunc(thread, func(v voice) bool { return v.Ref == answer.own.Answers })
		if named < 0 { // it has been deleted
			named = i
		}
		answered = max(answered, named)
	}
	return answered
}
