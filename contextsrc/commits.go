package contextsrc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on what [Commits] reads and shows of one work tree.
const (
	maxCommitsRead  = 1000
	maxCommitsShown = 20
	maxAuthorBytes  = 60
	maxMessageBytes = 600
)

// maxTreesKept is the number of work trees past which those that are not in use are
// forgotten. Each task has one of its own.
const maxTreesKept = 200

// Commits tells the model of the commits that others have made in each work tree since it
// last answered a prompt, with their messages. So it learns why a person has reverted its
// work. It shows 20 for a work tree, reverts before any others, and counts the rest.
//
// It is a [boucle.ContextSource], and a [boucle.Hook] that notes what the model has been
// told. List a pointer to it as both. The zero value is ready to use.
type Commits struct {
	// CommitEmail is the committer of the agent's own commits. The default is the loop's.
	CommitEmail string

	// mu guards heads, which has the commit of each work tree, by its name, as the
	// iteration headsOf gathered it.
	mu      sync.Mutex
	heads   map[string]string
	headsOf string
}

// Name returns "commits".
func (*Commits) Name() string { return "commits" }

// Gather returns an untrusted section for each work tree in which others have committed.
func (c *Commits) Gather(ctx context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	var seen map[string]string
	if err := it.State.Load(layout.CommitsSeenKey, &seen); err != nil {
		return nil, err
	}
	heads := map[string]string{}
	var sections []boucle.Section
	var errs []error
	for _, tree := range it.WorkTrees {
		head := git.Head(ctx, tree.Dir)
		if tree.Closed || head == "" {
			continue
		}
		commits, err := c.othersCommits(ctx, tree, seen[tree.Name], head)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		heads[tree.Name] = head
		if len(commits) > 0 {
			sections = append(sections, commitSection(tree, commits))
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if !it.DryRun {
		c.heads = heads
		c.headsOf = it.ID
	}
	return sections, errors.Join(errs...)
}

// Handle implements [boucle.Hook]. It acts only at [boucle.StageDone].
func (c *Commits) Handle(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stage != boucle.StageDone || c.headsOf != it.ID || len(c.heads) == 0 {
		return nil
	}
	modelWasTold := it.Model != "" && it.ModelErr == nil
	seen := map[string]string{}
	return it.State.Update(layout.CommitsSeenKey, &seen, func() error {
		// A work tree that is new is read from here on, whatever became of the call.
		updated := maps.Clone(c.heads)
		for name, commit := range seen {
			isCurrent := updated[name] != ""
			if isCurrent && !modelWasTold || !isCurrent && len(seen) <= maxTreesKept {
				updated[name] = commit
			}
		}
		seen = updated
		return nil
	})
}

type commit struct{ id, author, message string }

func (c commit) isRevert() bool { return strings.HasPrefix(strings.ToLower(c.message), "revert") }

// othersCommits returns the commits of head that came after seen, newest first.
func (c *Commits) othersCommits(ctx context.Context, tree boucle.WorkTree, seen, head string) ([]commit, error) {
	if seen == "" || seen == head {
		return nil, nil
	}
	repo := &git.Repo{Dir: tree.Dir}
	// The path leaves out the rest of a larger repository.
	out, err := repo.Run(ctx, "log", "-z", "--no-merges", "--full-history", "--no-show-signature", "--encoding=UTF-8",
		"--max-count="+strconv.Itoa(maxCommitsRead), "--format=%ce%n%h%n%an%n%B", head, "^"+seen, "--", ".")
	if err != nil {
		if has, hasErr := repo.Has(ctx, seen); hasErr == nil && !has {
			return nil, nil // in a new clone, there is nothing to compare with
		}
		return nil, fmt.Errorf("list the new commits in %s: %w", tree.Name, err)
	}
	var commits []commit
	for entry := range strings.SplitSeq(out, "\x00") {
		const fieldCount = 4
		fields := strings.SplitN(entry, "\n", fieldCount)
		if len(fields) == fieldCount && fields[0] != cmp.Or(c.CommitEmail, git.DefaultEmail) {
			commits = append(commits, commit{id: fields[1], author: fields[2], message: fields[3]})
		}
	}
	return commits, nil
}

func commitSection(tree boucle.WorkTree, commits []commit) boucle.Section {
	reverts := slices.DeleteFunc(slices.Clone(commits), func(c commit) bool { return !c.isRevert() })
	others := slices.DeleteFunc(slices.Clone(commits), commit.isRevert)
	shown := slices.Concat(reverts, others)[:min(len(commits), maxCommitsShown)]

	var entries []string
	for _, c := range shown {
		entries = append(entries, c.describe())
	}
	if rest := len(commits) - len(shown); rest > 0 {
		entries = append(entries, fmt.Sprintf("At least %d more are not shown.", rest))
	}
	return boucle.Section{
		Title:    "Commits that others have made in " + tree.Name + " since your last iteration",
		Text:     strings.Join(entries, "\n\n"),
		Priority: priorityAboveNormal,
	}
}

// describe withholds one commit that looks like prompt injection, so that a [Screen]
// need not withhold them all.
func (c commit) describe() string {
	// The reason for a revert may follow many lines that git has written.
	message := strings.TrimSpace(c.message)
	if len(message) > maxMessageBytes {
		message = text.Head(message, maxMessageBytes/2) + "\n" + text.Tail(message, maxMessageBytes/2)
	}
	description := fmt.Sprintf("%s by %s:\n%s", c.id, text.Line(c.author, maxAuthorBytes), message)
	if marker, found := inject.Find(description); found {
		return c.id + " [withheld: it holds " + marker + "]"
	}
	return description
}
