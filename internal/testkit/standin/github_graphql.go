package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// itemTypes has the name by which a query asks for each type of event.
var itemTypes = map[string]string{
	"LabeledEvent": "LABELED_EVENT", "UnlabeledEvent": "UNLABELED_EVENT", "RenamedTitleEvent": "RENAMED_TITLE_EVENT",
	"ClosedEvent": "CLOSED_EVENT", "ReopenedEvent": "REOPENED_EVENT",
}

// serveGraphQL answers queries for one node.
func (g *GitHub) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	g.Calls = append(g.Calls, "200 POST /graphql")
	if !g.authorize(w, bearerToken(r), "", "issues=read; pull_requests=read") {
		return
	}
	var request struct {
		Query     string
		Variables object
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		return
	}
	operation, err := parseOperation(gitHubSchema, request.Query, request.Variables)
	if err != nil || operation.Operation != ast.Query {
		g.t.Errorf("this is no query by GitHub's schema: %v\n%s", err, request.Query)
		answer(w, http.StatusOK, object{"errors": []object{{"message": fmt.Sprint(err)}}})
		return
	}
	field := operation.SelectionSet[0].(*ast.Field)
	node := g.node(fmt.Sprint(arguments(field, request.Variables)["id"]))
	selected := selectFields(node, field, request.Variables, paging{size: g.PageSize, oldestFirst: true})
	if err := checkSelected(selected, field); err != nil {
		g.t.Errorf("the answer is not by GitHub's schema: %v", err)
	}
	reply := object{"data": object{field.Alias: selected}}
	if node == nil {
		reply["errors"] = []object{{"type": "NOT_FOUND", "message": "Could not resolve to a node with the global id"}}
	}
	answer(w, http.StatusOK, reply)
}

// node returns nil if there is none with the id.
func (g *GitHub) node(id string) object {
	kind, digits, _ := strings.Cut(id, "_")
	number, _ := strconv.Atoi(digits) // nothing has the number 0
	comment := slices.IndexFunc(g.Comments, func(c *Comment) bool { return c.ID == int64(number) })
	switch {
	case kind == "I" && g.issue(number) != nil:
		return issueNode(g.issue(number))
	case kind == "PR" && g.pull(number) != nil:
		return object{"__typename": "PullRequest", "reviewThreads": connectionOf(g.threadNodes(number))}
	case kind == "C" && comment >= 0:
		return withEdit(object{"__interface": "Comment"}, g.Comments[comment].edit)
	}
	return nil
}

// actorNode spells a bot's login as this API does, without "[bot]".
func actorNode(login string) object {
	if login == "" {
		return nil
	}
	return object{"__typename": typeOfAccount(login), "login": strings.TrimSuffix(login, "[bot]")}
}

func withEdit(node object, edit event) object {
	if !edit.at.IsZero() {
		node["lastEditedAt"] = edit.at
		node["editor"] = actorNode(edit.by)
	}
	return node
}

func issueNode(issue *Issue) object {
	var timeline, edits []object
	for _, e := range issue.timeline {
		timeline = append(timeline, object{
			"__typename": e.kind, "itemType": itemTypes[e.kind],
			"createdAt": e.at, "actor": actorNode(e.by), "label": object{"name": e.label},
		})
	}
	for _, e := range slices.Backward(issue.edits) {
		edits = append(edits, object{"editedAt": e.at, "editor": actorNode(e.by)})
	}
	node := object{
		"__typename": "Issue", "title": issue.Title, "body": issue.Body, "author": actorNode(issue.Author),
		"timelineItems": connectionOf(timeline), "userContentEdits": connectionOf(edits),
	}
	if len(issue.edits) == 0 {
		return node
	}
	return withEdit(node, issue.edits[len(issue.edits)-1])
}

func (g *GitHub) threadNodes(number int) []object {
	var threads []object
	for _, c := range g.Comments {
		if c.kind == onLine && c.Number == number && c.Parent == nil {
			first := []object{{"id": fmt.Sprint("C_", c.ID)}}
			threads = append(threads, object{"isResolved": c.IsResolved, "comments": connectionOf(first)})
		}
	}
	return threads
}
