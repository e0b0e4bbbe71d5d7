package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Issue is one that is no pull request.
type Issue struct {
	Number int
	Repo   string
	Author string
	Title  string
	Body   string
	Labels []string
	Closed bool
	Locked bool
	// IsUnlisted keeps it off the lists, as when it moves between two pages while they are read.
	IsUnlisted bool

	created, updated time.Time
	timeline         []event
	edits            []event
}

// An event is something that was done to an issue or a comment.
type event struct {
	// kind is its type in the GraphQL API.
	kind  string
	by    string
	at    time.Time
	label string
}

func (g *GitHub) issue(number int) *Issue {
	i, found := slices.BinarySearchFunc(g.Issues, number, func(issue *Issue, n int) int { return issue.Number - n })
	if !found {
		return nil
	}
	return g.Issues[i]
}

func (g *GitHub) addIssue(issue *Issue, at time.Time) {
	g.lastNumber++
	issue.Number = g.lastNumber
	issue.created = at
	issue.updated = at
	g.Issues = append(g.Issues, issue)
}

// OpenIssue returns the new issue's number.
func (g *GitHub) OpenIssue(repo, author, title, body string) int {
	issue := &Issue{Repo: repo, Author: author, Title: title, Body: body}
	g.Do(func() { g.addIssue(issue, g.tick()) })
	return issue.Number
}

// AddHistory adds issues that had the label, and were closed long ago.
func (g *GitHub) AddHistory(repo, label string, count int) {
	g.Do(func() {
		for range count {
			issue := &Issue{Repo: repo, Author: "ada", Title: "Old", Labels: []string{label}, Closed: true}
			g.addIssue(issue, g.now().UTC().Truncate(time.Second).AddDate(-1, 0, 0))
		}
	})
}

// change has a person do something to an issue, which then has an event of that kind.
func (g *GitHub) change(number int, e event, change func(*Issue)) {
	g.Do(func() {
		issue := g.issue(number)
		change(issue)
		e.at = g.tick()
		issue.updated = e.at
		issue.timeline = append(issue.timeline, e)
	})
}

// Label puts a label on an issue, after taking it off if it is there.
func (g *GitHub) Label(number int, by, label string) {
	g.Unlabel(number, by, label)
	g.change(number, event{kind: "LabeledEvent", by: by, label: label}, func(issue *Issue) {
		issue.Labels = append(issue.Labels, label)
	})
}

// Unlabel takes a label off.
func (g *GitHub) Unlabel(number int, by, label string) {
	g.change(number, event{kind: "UnlabeledEvent", by: by, label: label}, func(issue *Issue) {
		issue.Labels = slices.DeleteFunc(issue.Labels, func(other string) bool { return other == label })
	})
}

// Retitle changes an issue's title.
func (g *GitHub) Retitle(number int, by, title string) {
	g.change(number, event{kind: "RenamedTitleEvent", by: by}, func(issue *Issue) { issue.Title = title })
}

// CloseIssue closes an issue.
func (g *GitHub) CloseIssue(number int, by string) {
	g.change(number, event{kind: "ClosedEvent", by: by}, func(issue *Issue) { issue.Closed = true })
}

// Reopen opens an issue again.
func (g *GitHub) Reopen(number int, by string) {
	g.change(number, event{kind: "ReopenedEvent", by: by}, func(issue *Issue) { issue.Closed = false })
}

// EditIssue changes an issue's body. Its timeline does not show that.
func (g *GitHub) EditIssue(number int, by, body string) {
	g.Do(func() {
		issue := g.issue(number)
		if len(issue.edits) == 0 { // the first version then counts as an edit too
			issue.edits = []event{{by: issue.Author, at: issue.created}}
		}
		issue.Body = body
		issue.updated = g.tick()
		issue.edits = append(issue.edits, event{by: by, at: issue.updated})
	})
}

var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

func (g *GitHub) closeByKeywords(text string) {
	for _, match := range closingWords.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1]) // there is no issue 0
		if issue := g.issue(number); issue != nil {
			issue.Closed = true
			issue.updated = g.tick()
		}
	}
}

func hasLabel(issue *Issue, name string) bool {
	return slices.ContainsFunc(issue.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// listIssues lists pull requests too, as GitHub does.
func (g *GitHub) listIssues(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	since, _ := time.Parse(time.RFC3339, query.Get("since")) // without one, all are later
	all := slices.Clone(g.Issues)
	for _, pull := range g.Pulls {
		all = append(all, issueOf(pull))
	}
	all = slices.DeleteFunc(all, func(issue *Issue) bool {
		lacksLabel := query.Has("labels") && !hasLabel(issue, query.Get("labels"))
		isInOtherState := issue.Closed && query.Get("state") != "all"
		isElsewhere := issue.Repo != r.PathValue("repo") || issue.IsUnlisted
		return lacksLabel || isInOtherState || isElsewhere || issue.updated.Before(since)
	})
	slices.SortFunc(all, func(a, b *Issue) int { return b.Number - a.Number })
	if query.Get("direction") == "asc" {
		slices.Reverse(all)
	}
	answer(w, http.StatusOK, pageOf(g, w, r, all, g.describeIssue))
}

func issueOf(pull *Pull) *Issue {
	return &Issue{
		Number: pull.Number, Repo: pull.Repo, Author: pull.author, Title: pull.Title, Body: pull.Body,
		Labels: pull.Labels, Closed: pull.Closed, created: pull.created, updated: pull.created,
	}
}

func (g *GitHub) serveIssue(w http.ResponseWriter, r *http.Request) {
	issue := g.issue(numberIn(r, "issue_number"))
	if issue == nil {
		refuse(w, http.StatusGone, "This issue was deleted")
		return
	}
	answer(w, http.StatusOK, g.describeIssue(issue))
}

func (g *GitHub) createIssue(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Title, Body string }
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields() // the agent is never to label or assign one
	if err := decoder.Decode(&asked); err != nil {
		g.t.Errorf("a new issue: %v", err)
	}
	if isTooLong(w, asked.Body) {
		return
	}
	issue := &Issue{Repo: r.PathValue("repo"), Author: g.loginOf(r), Title: asked.Title, Body: asked.Body}
	g.addIssue(issue, g.tick())
	answer(w, http.StatusCreated, g.describeIssue(issue))
}

// serveLabel knows the labels that an issue has had.
func (g *GitHub) serveLabel(w http.ResponseWriter, r *http.Request) {
	isThat := func(e event) bool { return strings.EqualFold(e.label, r.PathValue("name")) }
	if !slices.ContainsFunc(g.Issues, func(issue *Issue) bool { return slices.ContainsFunc(issue.timeline, isThat) }) {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	answer(w, http.StatusOK, g.describeLabel(r.PathValue("name")))
}

func (g *GitHub) describeIssue(issue *Issue) object {
	labels := []object{}
	for _, name := range issue.Labels {
		labels = append(labels, g.describeLabel(name))
	}
	description := object{
		"id": issue.Number, "node_id": fmt.Sprint("I_", issue.Number), "number": issue.Number,
		"html_url": g.pageURL(issue.Repo, "issues", issue.Number),
		"title":    issue.Title, "body": issue.Body, "state": "open", "locked": issue.Locked, "labels": labels,
		"user": g.describeUser(issue.Author), "author_association": "NONE", "comments": 0,
		"created_at": issue.created, "updated_at": issue.updated,
	}
	withNulls(description, "assignee milestone closed_at")
	if issue.Body == "" {
		description["body"] = nil
	}
	if issue.Closed {
		description["state"] = "closed"
	}
	if g.pull(issue.Number) != nil {
		description["pull_request"] = g.withLinks(object{}, "url html_url diff_url patch_url")
	}
	return g.withLinks(description, "url comments_url events_url labels_url repository_url")
}
