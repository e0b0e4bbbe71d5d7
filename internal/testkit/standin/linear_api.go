package standin

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/uuid"
	"github.com/vektah/gqlparser/v2/ast"
)

// A linearRefusal is Linear's message for a valid query that it will not carry out.
type linearRefusal string

func (r linearRefusal) Error() string { return string(r) }

const (
	errNotFound        linearRefusal = "Entity not found"
	errNotUUIDv4       linearRefusal = "Argument Validation Error: id must be a UUID v4"
	errCommentExists   linearRefusal = "conflict on insert of Comment"
	errIssueExists     linearRefusal = "conflict on insert of Issue"
	errIncorrectParent linearRefusal = "incorrect parent"
)

func graphQLError(code, message string) object {
	return object{"errors": []object{{"message": message, "extensions": object{"code": code}}}}
}

func (l *Linear) route(w http.ResponseWriter, r *http.Request, body []byte) {
	if strings.HasPrefix(r.URL.Path, "/oauth/") {
		l.serveOAuth(w, r)
		return
	}
	viewer := l.viewer(r.Header.Get("Authorization"))
	if viewer == "" {
		const message = "Authentication required, not authenticated"
		answer(w, http.StatusUnauthorized, graphQLError("AUTHENTICATION_ERROR", message))
		return
	}
	for name, user := range l.users {
		user["isMe"] = name == viewer
	}
	l.serveGraphQL(w, body, l.users[viewer])
}

// serveGraphQL answers the first field of a query or a mutation.
func (l *Linear) serveGraphQL(w http.ResponseWriter, body []byte, viewer object) {
	var request struct {
		Query     string
		Variables object
	}
	_ = json.Unmarshal(body, &request) // an empty query is refused next
	operation, err := parseOperation(linearSchema, request.Query, request.Variables)
	if err != nil {
		l.t.Errorf("Linear would refuse this: %v\n%s", err, body)
		answer(w, http.StatusBadRequest, graphQLError("GRAPHQL_VALIDATION_FAILED", err.Error()))
		return
	}
	if operation.Operation == ast.Mutation && l.RefusesWith != "" {
		refusal := object{"message": "Refused", "extensions": object{"type": l.RefusesWith}}
		answer(w, l.nextRefusalStatus(), object{"errors": []object{refusal}})
		return
	}
	field := operation.SelectionSet[0].(*ast.Field)
	value, err := l.resolve(field.Name, arguments(field, request.Variables), viewer)
	if err != nil {
		answer(w, l.nextRefusalStatus(), graphQLError("INPUT_ERROR", err.Error()))
		return
	}
	selected := selectFields(value, field, request.Variables, paging{size: l.PageSize, oldestFirst: l.OldestFirst})
	answer(w, http.StatusOK, object{"data": object{field.Alias: selected}})
}

// nextRefusalStatus alternates, since Linear has been seen to refuse with both statuses.
func (l *Linear) nextRefusalStatus() int {
	l.refusals++
	if l.refusals%2 == 0 {
		return http.StatusOK
	}
	return http.StatusBadRequest
}

// resolve returns the value of a top-level field, as an object or a connection.
func (l *Linear) resolve(field string, args, viewer object) (any, error) {
	input := lookUp(args, "input")
	switch field {
	case "viewer":
		return viewer, nil
	case "issues":
		return connectionOf(l.issues), nil
	case "comments":
		return connectionOf(l.comments), nil
	case "users":
		return connectionOf(l.userList()), nil
	case "teams":
		return connectionOf([]object{l.team}), nil
	case "issue":
		return findOrRefuse(l.issues, args["id"])
	case "comment":
		return findOrRefuse(l.comments, args["id"])
	case "commentCreate":
		return l.createComment(input, viewer)
	case "issueCreate":
		return l.createIssue(input, viewer)
	case "issueUpdate":
		return l.updateIssue(args["id"], input)
	default:
		return nil, errNotFound
	}
}

func (l *Linear) userList() []object {
	return []object{l.users["agent"], l.users["ada"], l.users["eve"]}
}

// findOrRefuse is findByID for an entity whose absence is refused.
func findOrRefuse(entities []object, id any) (object, error) {
	entity := findByID(entities, id)
	if entity == nil {
		return nil, errNotFound
	}
	return entity, nil
}

// chosenID returns the id that the client chose for a new entity.
func chosenID(input object) (string, error) {
	id, _ := input["id"].(string)
	parsed, err := uuid.Parse(id)
	if err != nil || parsed.Version() != 4 {
		return "", errNotUUIDv4
	}
	return id, nil
}

func (l *Linear) createComment(input, viewer object) (object, error) {
	id, err := chosenID(input)
	if err != nil {
		return nil, err
	}
	if findByID(l.comments, id) != nil {
		return nil, errCommentExists
	}
	parent := findByID(l.comments, input["parentId"])
	if parent == nil && input["parentId"] != nil {
		return nil, errNotFound
	}
	if parent["parentId"] != nil {
		return nil, errIncorrectParent // a thread is one level deep
	}
	issue, err := findOrRefuse(l.issues, input["issueId"])
	if err != nil {
		return nil, err
	}
	comment := l.storeComment(newComment{
		id:      id,
		issue:   issue,
		parent:  parent,
		author:  viewer,
		body:    input["body"].(string),
		created: l.now(),
	})
	return object{"success": true, "comment": comment}, nil
}

func (l *Linear) createIssue(input, viewer object) (object, error) {
	id, err := chosenID(input)
	if err != nil {
		return nil, err
	}
	if findByID(l.issues, id) != nil {
		return nil, errIssueExists
	}
	if input["teamId"] != l.team["id"] {
		return nil, errNotFound
	}
	issue := l.storeIssue(id, input["title"].(string), l.now())
	issue["creator"] = viewer
	issue["assignee"] = findByID(l.userList(), input["assigneeId"])
	issue["description"] = input["description"]
	return object{"success": true, "issue": issue}, nil
}

func (l *Linear) updateIssue(id any, input object) (object, error) {
	issue, err := findOrRefuse(l.issues, id)
	if err != nil {
		return nil, err
	}
	state, err := findOrRefuse(l.states, input["stateId"])
	if err != nil {
		return nil, err
	}
	issue["state"] = state
	return object{"success": true}, nil
}
