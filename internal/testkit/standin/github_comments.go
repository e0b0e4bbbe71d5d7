package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The kinds of comment, as their addresses spell them.
const (
	onWhole = "issuecomment-"
	review  = "pullrequestreview-"
	onLine  = "discussion_r"
)

// A Comment is one on an issue or a pull request as a whole, a review, or one on a line.
type Comment struct {
	ID     int64
	Number int
	Author string
	Body   string
	// Verdict is that of a review: "COMMENTED", "CHANGES_REQUESTED", "APPROVED", "DISMISSED" or "PENDING".
	Verdict string
	// Parent is the first comment of the thread that it is a reply in.
	Parent *Comment
	// IsResolved is set on the first comment of a thread.
	IsResolved bool

	kind    string
	created time.Time
	edit    event
	// review is the one that a comment on a line belongs to.
	review *Comment
	path   string
	// firstLine and line are as commit has the file.
	firstLine, line int
	commit          string
}

// Ref returns the end of its address, as in "12#discussion_r345".
func (c *Comment) Ref() string { return fmt.Sprintf("%d#%s%d", c.Number, c.kind, c.ID) }

func (g *GitHub) addComment(c *Comment) *Comment {
	c.ID = g.newID()
	c.created = g.tick()
	g.Comments = append(g.Comments, c)
	if issue := g.issue(c.Number); issue != nil {
		issue.updated = c.created
	}
	return c
}

// Comment writes on an issue or a pull request as a whole.
func (g *GitHub) Comment(number int, by, body string) *Comment {
	c := &Comment{kind: onWhole, Number: number, Author: by, Body: body}
	g.Do(func() { g.addComment(c) })
	return c
}

// Review submits one, or with the verdict "PENDING" begins one.
func (g *GitHub) Review(number int, by, verdict, body string) *Comment {
	c := &Comment{kind: review, Number: number, Author: by, Body: body, Verdict: verdict}
	g.Do(func() { g.addComment(c) })
	return c
}

// Submit publishes a review that has been begun.
func (g *GitHub) Submit(draft *Comment, verdict string) {
	g.Do(func() {
		draft.Verdict = verdict
		draft.created = g.tick()
	})
}

// CommentOnLines starts a thread. It belongs to the review that the person has begun, or else to one of its own.
func (g *GitHub) CommentOnLines(number int, by, path string, first, last int, body string) *Comment {
	c := &Comment{kind: onLine, Number: number, Author: by, Body: body, path: path, firstLine: first, line: last}
	g.Do(func() {
		c.commit = g.headOf(g.pull(number))
		g.addToReview(c)
	})
	return c
}

// Reply adds to the thread that first has started.
func (g *GitHub) Reply(first *Comment, by, body string) *Comment {
	var c *Comment
	g.Do(func() { c = g.addReply(first, by, body) })
	return c
}

func (g *GitHub) addReply(first *Comment, by, body string) *Comment {
	return g.addToReview(&Comment{
		kind: onLine, Number: first.Number, Author: by, Body: body, Parent: first,
		path: first.path, firstLine: first.firstLine, line: first.line, commit: first.commit,
	})
}

func (g *GitHub) addToReview(c *Comment) *Comment {
	c.review = g.draftOf(c.Number, c.Author)
	if c.review == nil {
		c.review = g.addComment(&Comment{kind: review, Number: c.Number, Author: c.Author, Verdict: "COMMENTED"})
	}
	return g.addComment(c)
}

func (g *GitHub) draftOf(number int, author string) *Comment {
	for _, c := range g.Comments {
		if c.Number == number && c.Author == author && c.Verdict == "PENDING" {
			return c
		}
	}
	return nil
}

// Edit changes a comment. Whoever may push can do that to anybody's.
func (g *GitHub) Edit(c *Comment, by, body string) {
	g.Do(func() {
		c.Body = body
		c.edit = event{by: by, at: g.tick()}
	})
}

// Delete removes a comment. If it has started a thread, the next one there takes its place.
func (g *GitHub) Delete(c *Comment) {
	g.Do(func() {
		g.Comments = slices.DeleteFunc(g.Comments, func(other *Comment) bool { return other == c })
		var first *Comment
		for _, other := range g.Comments {
			if other.Parent == c {
				other.Parent = first
				first = cmp.Or(first, other)
			}
		}
	})
}

// Posted returns the comments on an issue or a pull request that start with Boucle's marker.
func (g *GitHub) Posted(number int) []Comment {
	var posted []Comment
	g.Do(func() {
		for _, c := range g.Comments {
			if c.Number == number && strings.HasPrefix(c.Body, "<!-- boucle:") {
				posted = append(posted, *c)
			}
		}
	})
	return posted
}

// repoOf returns the repository of an issue or a pull request, or "" if there is none.
func (g *GitHub) repoOf(number int) string {
	if pull := g.pull(number); pull != nil {
		return pull.Repo
	}
	if issue := g.issue(number); issue != nil {
		return issue.Repo
	}
	return ""
}

// listComments lists those of a kind. A review that has not been submitted is shown only to its author.
func (g *GitHub) listComments(kind, numberName string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number := numberIn(r, numberName)
		if g.repoOf(number) == "" || kind != onWhole && g.pull(number) == nil {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		var list []*Comment
		for _, c := range g.Comments {
			isHidden := cmp.Or(c.review, c).Verdict == "PENDING" && c.Author != g.loginOf(r)
			if c.kind == kind && c.Number == number && !isHidden {
				list = append(list, c)
			}
		}
		head := ""
		if kind != onWhole && len(list) > 0 {
			head = g.headOf(g.pull(number))
		}
		answer(w, http.StatusOK, pageOf(g, w, r, list, func(c *Comment) object { return g.describeComment(c, head) }))
	}
}

// bodyIn returns the text of a new comment, and whether that is fit to be one. If not, it has refused the request.
func bodyIn(w http.ResponseWriter, r *http.Request) (string, bool) {
	var asked struct{ Body string }
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || strings.TrimSpace(asked.Body) == "" {
		refuseAsInvalid(w, "Body cannot be blank")
		return "", false
	}
	return asked.Body, !isTooLong(w, asked.Body)
}

func (g *GitHub) createComment(w http.ResponseWriter, r *http.Request) {
	number := numberIn(r, "issue_number")
	if g.repoOf(number) == "" {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	// Either permission opens the endpoint, and each only for its own.
	needed := "issues=write"
	if g.pull(number) != nil {
		needed = "pull_requests=write"
	}
	if !g.authorize(w, bearerToken(r), "", needed) {
		return
	}
	if issue := g.issue(number); issue != nil && issue.Locked {
		refuse(w, http.StatusForbidden, "Unable to create comment because issue is locked.")
		return
	}
	if body, ok := bodyIn(w, r); ok {
		c := g.addComment(&Comment{kind: onWhole, Number: number, Author: g.loginOf(r), Body: body})
		answer(w, http.StatusCreated, g.describeComment(c, ""))
	}
}

func (g *GitHub) createReply(w http.ResponseWriter, r *http.Request) {
	number := numberIn(r, "pull_number")
	i := slices.IndexFunc(g.Comments, func(c *Comment) bool {
		return c.kind == onLine && c.Number == number && c.ID == int64(numberIn(r, "comment_id"))
	})
	switch {
	case i < 0:
		refuse(w, http.StatusNotFound, "Parent comment not found")
	case g.Comments[i].Parent != nil:
		refuseAsInvalid(w, "Replies to replies are not supported")
	case g.draftOf(number, g.loginOf(r)) != nil:
		refuseAsInvalid(w, "user_id can only have one pending review per pull request")
	default:
		if body, ok := bodyIn(w, r); ok {
			c := g.addReply(g.Comments[i], g.loginOf(r), body)
			answer(w, http.StatusCreated, g.describeComment(c, g.headOf(g.pull(number))))
		}
	}
}

// describeComment takes the commit that the pull request is at.
func (g *GitHub) describeComment(c *Comment, head string) object {
	page := "pull"
	if g.pull(c.Number) == nil {
		page = "issues"
	}
	description := object{
		"id": c.ID, "node_id": fmt.Sprint("C_", c.ID), "body": c.Body,
		"html_url": fmt.Sprintf("%s#%s%d", g.pageURL(g.repoOf(c.Number), page, c.Number), c.kind, c.ID),
		"user":     g.describeUser(c.Author), "author_association": "NONE",
	}
	if c.kind == review {
		description["state"] = c.Verdict
		description["commit_id"] = head
		description["_links"] = g.hrefs("html pull_request")
		if c.Verdict != "PENDING" {
			description["submitted_at"] = c.created
		}
		return g.withLinks(description, "pull_request_url")
	}
	description["created_at"] = c.created
	description["updated_at"] = cmp.Or(c.edit.at, c.created)
	if c.kind == onWhole {
		return g.withLinks(description, "url issue_url")
	}
	g.describePlace(c, head, description)
	return g.withLinks(description, "url pull_request_url")
}

// describePlace leaves out the present lines of a comment whose own have changed, which makes it outdated.
func (g *GitHub) describePlace(c *Comment, head string, description object) {
	then := g.linesOf(c, c.commit)
	hunk := fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s", len(then), strings.Join(then[:c.line], "\n+"))
	maps.Copy(description, object{
		"pull_request_review_id": c.review.ID, "path": c.path, "diff_hunk": hunk, "side": "RIGHT",
		"commit_id": head, "original_commit_id": c.commit, "original_line": c.line, "subject_type": "line",
		"_links": g.hrefs("self html pull_request"),
	})
	withNulls(description, "start_line original_start_line")
	if c.Parent != nil {
		description["in_reply_to_id"] = c.Parent.ID
	}
	if c.firstLine != c.line {
		description["original_start_line"] = c.firstLine
	}
	now := g.linesOf(c, head)
	if len(now) >= c.line && slices.Equal(now[c.firstLine-1:c.line], then[c.firstLine-1:c.line]) {
		description["line"] = c.line
		description["start_line"] = description["original_start_line"]
	}
}

// linesOf returns the file that a comment is on, as a commit has it.
func (g *GitHub) linesOf(c *Comment, commit string) []string {
	name := commit + ":" + c.path
	if g.lines[name] == nil {
		g.lines[name] = strings.Split(testenv.Git(g.t, g.Dir(g.repoOf(c.Number)), "show", name), "\n")
	}
	return g.lines[name]
}
