package linearapi

import (
	"context"
	"time"
)

// A User is an author.
type User struct {
	ID          string
	Name        string
	DisplayName string
	Email       string
	// IsMe says that the client's credential acts as this user, the viewer.
	IsMe bool
	// App says that the user is an application, and no person.
	App bool
}

// An Issue holds those fields that were asked for.
type Issue struct {
	// ID is a UUID.
	ID string
	// Identifier is what people call it, such as BOU-55.
	Identifier    string
	Title         string
	Description   string
	URL           string
	PriorityLabel string
	CreatedAt     time.Time
	State         struct{ Name string }
}

// A Comment holds those fields that were asked for.
type Comment struct {
	ID        string
	Body      string
	URL       string
	CreatedAt time.Time
	UpdatedAt time.Time
	// User is zero for a comment from an integration. ExternalUser is then the person
	// who wrote it there, as on Slack, if one did.
	User         User
	ExternalUser struct{ ID, Name string }
	// IsArtificialAgentSessionRoot marks a placeholder at the top of an agent's session.
	IsArtificialAgentSessionRoot bool
	Issue                        Issue
	// ParentID and Parent are the top-level comment that this one replies to.
	ParentID string
	Parent   *Comment
	// Children are some of the replies to a top-level comment: see [Client.Replies].
	Children page[Comment]
}

// The parts that the queries share.
const (
	// givenToViewer lists the filters for issues that are the viewer's to work on.
	givenToViewer = `{assignee: {isMe: {eq: true}}}, {delegate: {isMe: {eq: true}}}`

	// onViewersIssues filters comments. The agent asks its questions in issues
	// that it creates, so those count too.
	onViewersIssues = `issue: {or: [` + givenToViewer + `, {creator: {isMe: {eq: true}}}]}`

	// commentFields asks for a comment's text and author.
	commentFields = `id body createdAt isArtificialAgentSessionRoot
		user { id name displayName email isMe app } externalUser { id name }`

	// commentPageFields asks for a page of comments, each with its issue and thread.
	commentPageFields = `
		nodes {
			` + commentFields + ` updatedAt url parentId
			issue { id identifier title }
			parent {
				` + commentFields + `
				children(first: 10) { nodes { ` + commentFields + ` } pageInfo { hasNextPage } }
			}
		}
		` + pageInfoFields
)

// Issues returns the open issues that are assigned or delegated to the viewer.
func (c Client) Issues(ctx context.Context) ([]Issue, error) {
	const query = `query Mine($after: String) {
		issues(first: 50, after: $after, filter: {
			or: [` + givenToViewer + `],
			state: {type: {nin: ["completed", "canceled", "duplicate"]}}
		}) {
			nodes { id identifier title description url priorityLabel createdAt state { name } }
			` + pageInfoFields + `
		}
	}`
	return listAll[Issue](ctx, c, query, variables{})
}

// CommentsSince returns the comments on the viewer's issues that have changed since then.
func (c Client) CommentsSince(ctx context.Context, since time.Time) ([]Comment, error) {
	const query = `query Since($since: DateTimeOrDuration!, $after: String) {
		comments(first: 50, after: $after, filter: {
			updatedAt: {gte: $since},
			` + onViewersIssues + `
		}) {` + commentPageFields + `}
	}`
	return listAll[Comment](ctx, c, query, variables{"since": timestamp(since)})
}

// CommentsOn is like CommentsSince, for some issues only.
func (c Client) CommentsOn(ctx context.Context, issues []string, since time.Time) ([]Comment, error) {
	if len(issues) == 0 {
		return nil, nil
	}
	const query = `query On($ids: [ID!]!, $since: DateTimeOrDuration!, $after: String) {
		comments(first: 50, after: $after, filter: {
			updatedAt: {gte: $since},
			and: [{issue: {id: {in: $ids}}}],
			` + onViewersIssues + `
		}) {` + commentPageFields + `}
	}`
	return listAll[Comment](ctx, c, query, variables{"ids": issues, "since": timestamp(since)})
}

// CommentsByID returns those of the comments that are still on the viewer's issues.
func (c Client) CommentsByID(ctx context.Context, ids []string) ([]Comment, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	const query = `query Open($ids: [ID!]!, $after: String) {
		comments(first: 50, after: $after, filter: {
			id: {in: $ids},
			` + onViewersIssues + `
		}) {` + commentPageFields + `}
	}`
	return listAll[Comment](ctx, c, query, variables{"ids": ids})
}

// Replies returns all the replies to a top-level comment. Linear promises no order, so
// those that came with it are of use only if they are all.
func (c Client) Replies(ctx context.Context, top Comment) ([]Comment, error) {
	if !top.Children.PageInfo.HasNextPage {
		return top.Children.Nodes, nil
	}
	const query = `query Thread($id: ID!, $after: String) {
		comments(first: 100, after: $after, filter: {parent: {id: {eq: $id}}}) {
			nodes { ` + commentFields + ` }
			` + pageInfoFields + `
		}
	}`
	return listAll[Comment](ctx, c, query, variables{"id": top.ID})
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Viewer returns whom the credential acts as.
func (c Client) Viewer(ctx context.Context) (User, error) {
	const query = `query Viewer { viewer { id name app } }`
	data, err := call[struct{ Viewer User }](ctx, c, query, variables{})
	return data.Viewer, err
}

// Comment looks up a comment by its id.
func (c Client) Comment(ctx context.Context, id string) (Comment, error) {
	const query = `query Comment($id: String!) { comment(id: $id) { id url parentId issue { id identifier } } }`
	data, err := call[struct{ Comment Comment }](ctx, c, query, variables{"id": id})
	return data.Comment, err
}

// Issue looks up an issue by its id, or by an identifier such as BOU-55.
func (c Client) Issue(ctx context.Context, id string) (Issue, error) {
	const query = `query Issue($id: String!) { issue(id: $id) { id identifier url } }`
	data, err := call[struct{ Issue Issue }](ctx, c, query, variables{"id": id})
	return data.Issue, err
}
