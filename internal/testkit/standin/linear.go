package standin

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"
)

const defaultLinearPageSize = 50

// Linear serves the GraphQL API at /graphql, and OAuth under /oauth. It has the
// team BOU, the apps "agent" and "rival", and the people ada and eve. A personal key acts as
// ada.
//
// It keeps each entity as the object that a query would see, with the entities
// that it refers to in place, so that filters and selections need no code for
// each type. Requests and the test's calls change them, under the Server's lock.
type Linear struct {
	Server
	oauth
	// PageSize is the most that a page holds, whatever is asked for.
	PageSize int
	// RefusesWith, if set, is the type of error that every mutation gets, such as
	// "usage limit exceeded".
	RefusesWith string
	// OldestFirst turns every list round, since Linear promises no order.
	OldestFirst bool

	users    map[string]object // by display name
	team     object
	states   []object
	issues   []object
	comments []object
	refusals int
}

// NewLinear starts a Linear for the length of the test.
func NewLinear(t testing.TB) *Linear {
	l := &Linear{
		oauth:    newOAuth(),
		PageSize: defaultLinearPageSize,
		users: map[string]object{
			"agent": newUser("agent", "Agent"),
			"rival": newUser("rival", "Another Agent"),
			"ada":   newUser("ada", "Ada Example"),
			"eve":   newUser("eve", "Eve Example"),
		},
		states: []object{
			{"id": uuid.NewString(), "name": "Todo", "type": "unstarted", "position": 0},
			{"id": uuid.NewString(), "name": "In Review", "type": "started", "position": 1},
			{"id": uuid.NewString(), "name": "Done", "type": "completed", "position": 2},
		},
	}
	l.team = object{
		"id":     uuid.NewString(),
		"key":    "BOU",
		"name":   "Boucle",
		"states": connectionOf(l.states),
	}
	l.start(t, l.route, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		answer(w, http.StatusBadRequest, graphQLError("RATELIMITED", "Rate limit exceeded"))
	})
	return l
}

func newUser(displayName, fullName string) object {
	return object{
		"id":          uuid.NewString(),
		"name":        fullName,
		"displayName": displayName,
		"email":       displayName + "@example.com",
		"app":         displayName == "agent" || displayName == "rival",
	}
}

// AddIssue makes an issue in which user has that role, such as "delegate", and
// returns its identifier.
func (l *Linear) AddIssue(title, role, user string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	issue := l.storeIssue(uuid.NewString(), title, time.Now())
	issue[role] = l.users[user]
	return issue["identifier"].(string)
}

// Assign gives an issue to a user.
func (l *Linear) Assign(issue, user string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	findByID(l.issues, issue)["assignee"] = l.users[user]
}

func (l *Linear) storeIssue(id, title string, created time.Time) object {
	identifier := fmt.Sprint("BOU-", len(l.issues)+1)
	issue := object{
		"id":            id,
		"identifier":    identifier,
		"title":         title,
		"url":           "https://linear.example/" + identifier,
		"priorityLabel": "High",
		"createdAt":     created,
		"state":         l.states[0],
		"team":          l.team,
	}
	l.issues = append(l.issues, issue)
	return issue
}

// AddComment makes a comment that was written that long ago, and returns its
// id. Parent is the id of the comment that it answers, or "".
func (l *Linear) AddComment(issue, parent, user, body string, ago time.Duration) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := uuid.NewString()
	l.storeComment(newComment{
		id:      id,
		issue:   findByID(l.issues, issue),
		parent:  findByID(l.comments, parent),
		author:  l.users[user],
		body:    body,
		created: time.Now().Add(-ago),
	})
	return id
}

// An Origin is what, other than one of Linear's users, has made a comment.
type Origin int

// The origins.
const (
	// Integration is a bot, such as GitHub's.
	Integration Origin = iota
	// Guest is a person who writes from elsewhere, such as Slack.
	Guest
	// Placeholder stands at the top of an agent's session, in the name of the person who began that.
	Placeholder
)

// AddCommentFrom makes a top-level comment with that origin, and returns its id.
func (l *Linear) AddCommentFrom(origin Origin, issue, body string) string {
	id := l.AddComment(issue, "", "", body, 0)
	l.mu.Lock()
	defer l.mu.Unlock()
	comment := findByID(l.comments, id)
	switch origin {
	case Integration:
		comment["botActor"] = object{"type": "github", "name": "GitHub"}
	case Guest:
		comment["botActor"] = object{"type": "slack", "name": "Slack"}
		comment["externalUser"] = object{"id": uuid.NewString(), "name": "Gus Guest"}
	case Placeholder:
		comment["user"] = l.users["ada"]
		comment["isArtificialAgentSessionRoot"] = true
	}
	return id
}

// A newComment is what a comment is made from.
type newComment struct {
	id      string
	issue   object
	parent  object // nil at the top of a thread
	author  object
	body    string
	created time.Time
}

func (l *Linear) storeComment(c newComment) object {
	comment := object{
		"id":        c.id,
		"issue":     c.issue,
		"parent":    c.parent,
		"parentId":  c.parent["id"],
		"user":      c.author,
		"body":      c.body,
		"createdAt": c.created,
		"updatedAt": c.created,
		"url":       "https://linear.example/comment/" + c.id,
		"children":  connection(func() []object { return l.repliesTo(c.id) }),
	}
	comment["isArtificialAgentSessionRoot"] = false
	l.comments = append(l.comments, comment)
	return comment
}

func (l *Linear) repliesTo(id string) []object {
	var replies []object
	for _, comment := range l.comments {
		if comment["parentId"] == id {
			replies = append(replies, comment)
		}
	}
	return replies
}

// Comments returns each as "ISSUE PARENT AUTHOR: BODY", with "-" for no parent.
func (l *Linear) Comments() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	for _, comment := range l.comments {
		issue := lookUp(comment, "issue")["identifier"]
		parent, ok := comment["parentId"].(string)
		if !ok {
			parent = "-"
		}
		author := lookUp(comment, "user")["displayName"]
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", issue, parent, author, comment["body"]))
	}
	return lines
}

// Issues returns each as "ID STATE ASSIGNEE: TITLE", with "-" for nobody.
func (l *Linear) Issues() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	for _, issue := range l.issues {
		state := lookUp(issue, "state")["name"]
		assignee, ok := lookUp(issue, "assignee")["displayName"].(string)
		if !ok {
			assignee = "-"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", issue["identifier"], state, assignee, issue["title"]))
	}
	return lines
}

// findByID returns the entity with that id or identifier, or nil. The id is a
// value from a request, and is nil if none was given.
func findByID(entities []object, id any) object {
	if id == nil {
		return nil
	}
	for _, entity := range entities {
		if entity["id"] == id || entity["identifier"] == id {
			return entity
		}
	}
	return nil
}
