package linearapi

import (
	"context"
	"errors"
)

// The inputs leave out empty values, which Linear would take at their word.
type (
	commentInput struct {
		ID       string `json:"id,omitempty"`
		IssueID  string `json:"issueId,omitempty"`
		ParentID string `json:"parentId,omitempty"`
		Body     string `json:"body,omitempty"`
	}
	issueInput struct {
		ID          string `json:"id,omitempty"`
		TeamID      string `json:"teamId,omitempty"`
		AssigneeID  string `json:"assigneeId,omitempty"`
		StateID     string `json:"stateId,omitempty"`
		Title       string `json:"title,omitempty"`
		Description string `json:"description,omitempty"`
	}
)

// A mutationResult holds whichever object the mutation asked for.
type mutationResult struct {
	Success bool
	Comment Comment
	Issue   Issue
}

// mutate runs a mutation, and fails unless Linear says that it succeeded.
func (c Client) mutate(ctx context.Context, mutation string, vars variables) (mutationResult, error) {
	resultByField, err := call[map[string]mutationResult](ctx, c, mutation, vars)
	if err != nil {
		return mutationResult{}, err
	}
	for _, result := range resultByField { // there is one field, whose name depends on the mutation
		if result.Success {
			return result, nil
		}
	}
	return mutationResult{}, errors.New("the change did not succeed at Linear, which gave no reason")
}

// CreateComment creates the comment with that id, or returns it if it exists.
// The parent is empty, or a top-level comment.
func (c Client) CreateComment(ctx context.Context, id, issue, parent, body string) (Comment, error) {
	const mutation = `mutation Reply($input: CommentCreateInput!) {
		commentCreate(input: $input) { success comment { id url } }
	}`
	input := commentInput{ID: id, IssueID: issue, ParentID: parent, Body: body}
	result, err := c.mutate(ctx, mutation, variables{"input": input})
	if errors.Is(err, ErrExists) {
		existing, _ := c.Comment(ctx, id) // it was sent, even if it has since been deleted
		return existing, nil
	}
	return result.Comment, err
}

// CreateIssue creates the issue with that id, or returns it if it exists.
func (c Client) CreateIssue(ctx context.Context, id, teamID, assigneeID, title, description string) (Issue, error) {
	const mutation = `mutation NewIssue($input: IssueCreateInput!) {
		issueCreate(input: $input) { success issue { id identifier url } }
	}`
	input := issueInput{
		ID:          id,
		TeamID:      teamID,
		AssigneeID:  assigneeID,
		Title:       title,
		Description: description,
	}
	result, err := c.mutate(ctx, mutation, variables{"input": input})
	if errors.Is(err, ErrExists) {
		existing, _ := c.Issue(ctx, id) // it was created, even if it has since been deleted
		return existing, nil
	}
	return result.Issue, err
}

// Move puts an issue in a state.
func (c Client) Move(ctx context.Context, issue, stateID string) error {
	const mutation = `mutation Move($id: String!, $input: IssueUpdateInput!) {
		issueUpdate(id: $id, input: $input) { success }
	}`
	_, err := c.mutate(ctx, mutation, variables{"id": issue, "input": issueInput{StateID: stateID}})
	return err
}
