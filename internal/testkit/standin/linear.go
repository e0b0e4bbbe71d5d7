package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/vektah/gqlparser/v2/ast"
)

// Linear serves the GraphQL API at /graphql, and OAuth under /oauth. It has the
// team BOU, and the people ada and eve. A personal key acts as ada.
type Linear struct {
	Server
	oauth
	// PageSize is the most that a page holds, whatever is asked for.
	PageSize int

	users            map[string]object
	team             object
	states           []object
	issues, comments []object
	errors           int
}

// NewLinear starts one.
func NewLinear(t testing.TB) *Linear {
	l := &Linear{PageSize: 50, users: map[string]object{}, oauth: newOAuth()}
	for name, full := range map[string]string{"agent": "Agent", "ada": "Ada Example", "eve": "Eve Example"} {
		l.users[name] = object{"id": uuid.NewString(), "name": full, "displayName": name, "email": name + "@example.com", "app": name == "agent"}
	}
	for _, s := range [][2]string{{"Todo", "unstarted"}, {"In Review", "started"}, {"Done", "completed"}} {
		l.states = append(l.states, object{"id": uuid.NewString(), "name": s[0], "type": s[1]})
	}
	l.team = object{"id": uuid.NewString(), "key": "BOU", "name": "Boucle", "states": connection(func() []object { return l.states })}
	l.start(t, l.handle, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		answer(w, http.StatusBadRequest, problem("RATELIMITED", "Rate limit exceeded"))
	})
	return l
}

func problem(code, message string) object {
	return object{"errors": []object{{"message": message, "extensions": object{"code": code}}}}
}

// AddIssue makes an issue in which user has that role, such as "delegate", and
// returns its identifier.
func (l *Linear) AddIssue(title, role, user string) (identifier string) {
	l.Do(func() {
		issue := l.newIssue(uuid.NewString(), title, time.Now())
		issue[role], identifier = l.users[user], issue["identifier"].(string)
	})
	return identifier
}

// Assign gives an issue to a user.
func (l *Linear) Assign(issue, user string) {
	l.Do(func() { find(l.issues, issue)["assignee"] = l.users[user] })
}

func (l *Linear) newIssue(id, title string, at time.Time) object {
	identifier := fmt.Sprint("BOU-", len(l.issues)+1)
	l.issues = append(l.issues, object{
		"id": id, "identifier": identifier, "title": title, "url": "https://linear.example/" + identifier, "priorityLabel": "High",
		"createdAt": at, "state": l.states[0], "team": l.team,
	})
	return l.issues[len(l.issues)-1]
}

// AddComment makes a comment that was written that long ago, and returns its id.
func (l *Linear) AddComment(issue, parent, user, body string, ago time.Duration) string {
	id := uuid.NewString()
	l.Do(func() {
		l.newComment(id, find(l.issues, issue), find(l.comments, parent), l.users[user], body, time.Now().Add(-ago))
	})
	return id
}

func (l *Linear) newComment(id string, issue, parent, user object, body string, at time.Time) object {
	l.comments = append(l.comments, object{
		"id": id, "issue": issue, "parent": parent, "parentId": parent["id"], "user": user, "body": body, "createdAt": at, "updatedAt": at,
		"url": "https://linear.example/comment/" + id,
		"children": connection(func() []object {
			return slices.DeleteFunc(slices.Clone(l.comments), func(c object) bool { return c["parentId"] != id })
		}),
	})
	return l.comments[len(l.comments)-1]
}

// Comments returns each as "ISSUE PARENT AUTHOR: BODY", with "-" for no parent.
func (l *Linear) Comments() (lines []string) {
	l.Do(func() {
		for _, c := range l.comments {
			parent, ok := c["parentId"].(string)
			if !ok {
				parent = "-"
			}
			lines = append(lines, fmt.Sprintf("%s %s %s: %s", c["issue"].(object)["identifier"], parent, c["user"].(object)["displayName"], c["body"]))
		}
	})
	return lines
}

// Issues returns each as "ID STATE ASSIGNEE: TITLE", with "-" for nobody.
func (l *Linear) Issues() (lines []string) {
	l.Do(func() {
		for _, i := range l.issues {
			assignee := any("-")
			if u, _ := i["assignee"].(object); u != nil {
				assignee = u["displayName"]
			}
			lines = append(lines, fmt.Sprintf("%s %s %s: %s", i["identifier"], i["state"].(object)["name"], assignee, i["title"]))
		}
	})
	return lines
}

func find(list []object, id any) object {
	for _, o := range list {
		if id != nil && (o["id"] == id || o["identifier"] == id) {
			return o
		}
	}
	return nil
}

func (l *Linear) handle(w http.ResponseWriter, r *http.Request, body []byte) {
	if strings.HasPrefix(r.URL.Path, "/oauth/") {
		l.serveOAuth(w, r)
		return
	}
	viewer := l.viewer(r.Header.Get("Authorization"))
	if viewer == "" {
		answer(w, http.StatusUnauthorized, problem("AUTHENTICATION_ERROR", "Authentication required, not authenticated"))
		return
	}
	for name, u := range l.users {
		u["isMe"] = name == viewer
	}
	var req struct {
		Query     string
		Variables object
	}
	_ = json.Unmarshal(body, &req) // an empty query is refused next
	op, err := parse(req.Query, req.Variables)
	if err != nil {
		l.t.Errorf("Linear would refuse this: %v\n%s", err, body)
		answer(w, http.StatusBadRequest, problem("GRAPHQL_VALIDATION_FAILED", err.Error()))
		return
	}
	field := op.SelectionSet[0].(*ast.Field)
	value, refusal := l.resolve(field.Name, arguments(field, req.Variables), l.users[viewer])
	if refusal != "" {
		l.errors++ // both statuses have been seen
		answer(w, []int{http.StatusOK, http.StatusBadRequest}[l.errors%2], problem("INPUT_ERROR", refusal))
		return
	}
	answer(w, http.StatusOK, object{"data": object{field.Alias: project(value, field, req.Variables, l.PageSize)}})
}

func (l *Linear) resolve(field string, args, viewer object) (value any, refusal string) {
	people := []object{l.users["agent"], l.users["ada"], l.users["eve"]}
	lists := map[string][]object{"issues": l.issues, "comments": l.comments, "users": people, "teams": {l.team}}
	in, _ := args["input"].(object)
	id, _ := in["id"].(string)
	if u, err := uuid.Parse(id); strings.HasSuffix(field, "Create") && (err != nil || u.Version() != 4) {
		return nil, "Argument Validation Error: id must be a UUID v4"
	}
	switch field {
	case "viewer":
		return viewer, ""
	case "issues", "comments", "users", "teams":
		return connection(func() []object { return lists[field] }), ""
	case "issue", "comment":
		if o := find(lists[field+"s"], args["id"]); o != nil {
			return o, ""
		}
	case "commentCreate":
		issue, parent := find(l.issues, in["issueId"]), find(l.comments, in["parentId"])
		switch {
		case find(l.comments, id) != nil:
			return nil, "conflict on insert of Comment"
		case parent["parentId"] != nil:
			return nil, "incorrect parent"
		case issue != nil && (parent != nil || in["parentId"] == nil):
			return object{"success": true, "comment": l.newComment(id, issue, parent, viewer, in["body"].(string), l.now())}, ""
		}
	case "issueCreate":
		if find(l.issues, id) != nil {
			return nil, "conflict on insert of Issue"
		} else if in["teamId"] == l.team["id"] {
			issue := l.newIssue(id, in["title"].(string), l.now())
			issue["creator"], issue["assignee"], issue["description"] = viewer, find(people, in["assigneeId"]), in["description"]
			return object{"success": true, "issue": issue}, ""
		}
	case "issueUpdate":
		if issue, state := find(l.issues, args["id"]), find(l.states, in["stateId"]); issue != nil && state != nil {
			issue["state"] = state
			return object{"success": true}, ""
		}
	}
	return nil, "Entity not found"
}
