package linearapi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A User is an author.
type User struct {
	ID, Name, DisplayName, Email string
	IsMe, App                    bool
}

// An Issue holds those fields that were asked for.
type Issue struct {
	ID, Identifier, Title, Description, URL, PriorityLabel string
	CreatedAt                                              time.Time
	State                                                  struct{ Name string }
}

// A Comment holds those fields that were asked for.
type Comment struct {
	ID, Body, URL, ParentID string
	CreatedAt, UpdatedAt    time.Time
	User                    User
	Issue                   Issue
	Parent                  *Comment
	Children                struct{ Nodes []Comment }
}

const (
	mine     = `{assignee: {isMe: {eq: true}}}, {delegate: {isMe: {eq: true}}}`
	pageInfo = `pageInfo { hasNextPage endCursor }`
	said     = `id body createdAt user { id name displayName email isMe app }`
)

// Issues returns the open issues that are assigned or delegated to the viewer.
func (c Client) Issues(ctx context.Context) ([]Issue, error) {
	return all[Issue](ctx, c, `query Mine($after: String) { issues(first: 50, after: $after, filter: {
		or: [`+mine+`], state: {type: {nin: ["completed", "canceled", "duplicate"]}}}) {
		nodes { id identifier title description url priorityLabel createdAt state { name } } `+pageInfo+` } }`, object{})
}

// The agent asks its questions in issues that it creates, so those count too.
const commentFields = `issue: {or: [` + mine + `, {creator: {isMe: {eq: true}}}]}}) {
	nodes { ` + said + ` updatedAt url parentId issue { id identifier title } parent { ` + said + ` children(first: 10) { nodes { ` + said + ` } } } } ` + pageInfo + ` } }`

// CommentsSince returns the comments on the viewer's issues that have changed since then.
func (c Client) CommentsSince(ctx context.Context, since time.Time) ([]Comment, error) {
	return all[Comment](ctx, c, `query Since($since: DateTimeOrDuration!, $after: String) {
		comments(first: 50, after: $after, filter: {updatedAt: {gte: $since}, `+commentFields, object{"since": since.UTC().Format(time.RFC3339)})
}

// CommentsOn is like CommentsSince, for some issues only.
func (c Client) CommentsOn(ctx context.Context, issues []string, since time.Time) ([]Comment, error) {
	if len(issues) == 0 {
		return nil, nil
	}
	return all[Comment](ctx, c, `query On($ids: [ID!]!, $since: DateTimeOrDuration!, $after: String) {
		comments(first: 50, after: $after, filter: {updatedAt: {gte: $since}, and: [{issue: {id: {in: $ids}}}], `+commentFields,
		object{"ids": issues, "since": since.UTC().Format(time.RFC3339)})
}

// CommentsByID returns those of the comments that are still on the viewer's issues.
func (c Client) CommentsByID(ctx context.Context, ids []string) ([]Comment, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return all[Comment](ctx, c, `query Open($ids: [ID!]!, $after: String) {
		comments(first: 50, after: $after, filter: {id: {in: $ids}, `+commentFields, object{"ids": ids})
}

// Viewer returns whom the credential acts as.
func (c Client) Viewer(ctx context.Context) (User, error) {
	data, err := call[struct{ Viewer User }](ctx, c, `query Viewer { viewer { id name app } }`, object{})
	return data.Viewer, err
}

// Comment looks one up.
func (c Client) Comment(ctx context.Context, id string) (Comment, error) {
	data, err := call[struct{ Comment Comment }](ctx, c, `query Comment($id: String!) { comment(id: $id) { id url parentId issue { id identifier } } }`, object{"id": id})
	return data.Comment, err
}

// Issue looks one up by its id, or an identifier such as BOU-55.
func (c Client) Issue(ctx context.Context, id string) (Issue, error) {
	data, err := call[struct{ Issue Issue }](ctx, c, `query Issue($id: String!) { issue(id: $id) { id identifier url } }`, object{"id": id})
	return data.Issue, err
}

type payload struct {
	Success bool
	Comment Comment
	Issue   Issue
}

func (c Client) mutate(ctx context.Context, query string, variables object) (payload, error) {
	data, err := call[map[string]payload](ctx, c, query, variables)
	for _, p := range data {
		if err == nil && p.Success {
			return p, nil
		}
	}
	if err == nil {
		err = errors.New("the change did not succeed at Linear, which gave no reason")
	}
	return payload{}, err
}

// input leaves out empty values, which Linear would take at their word.
func input(pairs ...string) object {
	fields := object{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			fields[pairs[i]] = pairs[i+1]
		}
	}
	return object{"input": fields}
}

// CreateComment creates the comment with that id, or returns it if it exists.
// The parent is empty, or a top-level comment.
func (c Client) CreateComment(ctx context.Context, id, issue, parent, body string) (Comment, error) {
	p, err := c.mutate(ctx, `mutation Reply($input: CommentCreateInput!) { commentCreate(input: $input) { success comment { id url } } }`,
		input("id", id, "issueId", issue, "parentId", parent, "body", body))
	if errors.Is(err, ErrExists) {
		p.Comment, _ = c.Comment(ctx, id) // it was sent, even if it has since been deleted
		return p.Comment, nil
	}
	return p.Comment, err
}

// CreateIssue creates the issue with that id, or returns it if it exists.
func (c Client) CreateIssue(ctx context.Context, id, teamID, assigneeID, title, description string) (Issue, error) {
	p, err := c.mutate(ctx, `mutation NewIssue($input: IssueCreateInput!) { issueCreate(input: $input) { success issue { id identifier url } } }`,
		input("id", id, "teamId", teamID, "assigneeId", assigneeID, "title", title, "description", description))
	if errors.Is(err, ErrExists) {
		p.Issue, _ = c.Issue(ctx, id) // as for a comment
		return p.Issue, nil
	}
	return p.Issue, err
}

// Move puts an issue in a state.
func (c Client) Move(ctx context.Context, issue, stateID string) error {
	variables := input("stateId", stateID)
	variables["id"] = issue
	_, err := c.mutate(ctx, `mutation Move($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }`, variables)
	return err
}

type named struct{ ID, Name string }

func one(found []named, err error, what, name string) (string, error) {
	if err != nil {
		return "", err
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%w: %d %s", ErrRefused, len(found), fmt.Sprintf(what, name))
	}
	return found[0].ID, nil
}

// TeamID finds a team by its key or name.
func (c Client) TeamID(ctx context.Context, name string) (string, error) {
	found, err := all[named](ctx, c, `query Team($name: String!, $after: String) { teams(after: $after, filter: {
		or: [{key: {eqIgnoreCase: $name}}, {name: {eqIgnoreCase: $name}}]}) { nodes { id name } `+pageInfo+` } }`, object{"name": name})
	return one(found, err, "teams are called %q: give the key that starts its issues' names", name)
}

// UserID finds a user by name, display name or e-mail address.
func (c Client) UserID(ctx context.Context, name string) (string, error) {
	found, err := all[named](ctx, c, `query User($name: String!, $after: String) { users(after: $after, filter: {
		or: [{name: {eqIgnoreCase: $name}}, {displayName: {eqIgnoreCase: $name}}, {email: {eqIgnoreCase: $name}}]}) { nodes { id name } `+pageInfo+` } }`, object{"name": name})
	return one(found, err, "users are called %q: give a full name, a display name or an e-mail address", name)
}

// StateID finds a state of an issue's team by its name.
func (c Client) StateID(ctx context.Context, issue, name string) (string, error) {
	type team struct{ States nodes[named] }
	data, err := call[struct{ Issue struct{ Team team } }](ctx, c, `query States($id: String!) { issue(id: $id) { team { states(first: 250) { nodes { id name } } } } }`, object{"id": issue})
	if err != nil {
		return "", err
	}
	var names []string
	for _, state := range data.Issue.Team.States.Nodes {
		if names = append(names, state.Name); strings.EqualFold(state.Name, strings.TrimSpace(name)) {
			return state.ID, nil
		}
	}
	return "", fmt.Errorf("%w: there is no state %q: use one of %s", ErrRefused, name, strings.Join(names, ", "))
}
