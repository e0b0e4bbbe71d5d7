package github

import (
	"context"
	"fmt"
	"time"
)

// This file asks for what the REST API does not tell of comments.

const editQuery = `query($id: ID!) {
  node(id: $id) { ... on Comment { lastEditedAt editor { __typename login } } }
}`

// LastEdit returns who last changed a comment, and when. Whoever may push to a repository can edit
// anybody's comments there. For one that has not been edited, it returns its author and its time.
func (c Client) LastEdit(ctx context.Context, comment Comment) (Act, error) {
	written := Act{Kind: Editing, By: comment.Author, At: comment.Created}
	if !comment.Updated.IsZero() && !comment.Updated.After(comment.Created) {
		return written, nil
	}
	cached := CachedAt[Act](ctx, "edit", c.API, comment.NodeID, comment.Body)
	return cached.Get(func() (Act, error) {
		request := graphQLRequest{Query: editQuery}
		request.Variables.ID = comment.NodeID
		data, err := query[struct{ Node *editNode }](ctx, c, request)
		switch {
		case err != nil:
			return Act{}, err
		case data.Node == nil:
			return Act{}, fmt.Errorf("GitHub lists the comment %s, and does not show it", comment.Ref)
		case data.Node.LastEditedAt.IsZero():
			return written, nil
		}
		return Act{Kind: Editing, By: data.Node.Editor.name(), At: data.Node.LastEditedAt}, nil
	})
}

type editNode struct {
	LastEditedAt time.Time
	Editor       actor
}

// threadsQuery is needed since the REST API does not say which threads are resolved.
const threadsQuery = `query($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequest {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved comments(first: 1) { nodes { id } } }
    }
  } }
}`

type threadsNode struct{ ReviewThreads connection[threadNode] }

type threadNode struct {
	IsResolved bool
	Comments   connection[struct{ ID string }]
}

// ResolvedThreads returns the node id of the first comment in each thread that has been resolved.
func (c Client) ResolvedThreads(ctx context.Context, pr *PullRequest) ([]string, error) {
	open := func(node threadsNode) connection[threadNode] { return node.ReviewThreads }
	_, threads, err := queryPages(ctx, c, threadsQuery, pr.GetNodeID(), open)
	var resolved []string
	for _, thread := range threads {
		if thread.IsResolved && len(thread.Comments.Nodes) > 0 {
			resolved = append(resolved, thread.Comments.Nodes[0].ID)
		}
	}
	return resolved, err
}
