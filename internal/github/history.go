package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A History is an issue's text, together with who has had a hand in it. Both come in one reply,
// so no edit can fall between them.
type History struct {
	Title  string `json:"title"`
	Body   string `json:"body"`
	Author string `json:"author"`
	// Acts are the labellings and reopenings and the changes of the title, oldest first, and then the edits.
	Acts []Act `json:"acts"`
}

// LastLabelling returns the last time that the label was put on, or zero.
func (h History) LastLabelling(label string) Act {
	for _, act := range slices.Backward(h.Acts) {
		if act.Kind == Labelling && strings.EqualFold(act.Label, label) {
			return act
		}
	}
	return Act{}
}

// An Act is something that was done to an issue.
type Act struct {
	Kind ActKind `json:"kind"`
	// By is empty if the account has been deleted.
	By string    `json:"by"`
	At time.Time `json:"at"`
	// Label is the name of the one that was put on.
	Label string `json:"label,omitempty"`
}

// An ActKind is the name that GitHub's GraphQL API has for an [Act].
type ActKind string

// The kinds of act.
const (
	Labelling ActKind = "LabeledEvent"
	Renaming  ActKind = "RenamedTitleEvent"
	Reopening ActKind = "ReopenedEvent"
	Editing   ActKind = "UserContentEdit"
)

// historyQuery is needed since the REST API does not say who has edited a body.
const historyQuery = `query($id: ID!, $after: String) {
  node(id: $id) { ... on Issue {
    title
    body
    author { __typename login }
    editor { __typename login }
    lastEditedAt
    userContentEdits(first: 100) {
      pageInfo { hasNextPage }
      nodes { editedAt editor { __typename login } }
    }
    timelineItems(first: 100, after: $after, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT, REOPENED_EVENT]) {
      pageInfo { hasNextPage endCursor }
      nodes {
        __typename
        ... on LabeledEvent { createdAt actor { __typename login } label { name } }
        ... on RenamedTitleEvent { createdAt actor { __typename login } }
        ... on ReopenedEvent { createdAt actor { __typename login } }
      }
    }
  } }
}`

type historyNode struct {
	Title, Body      string
	Author, Editor   actor
	LastEditedAt     time.Time
	UserContentEdits connection[struct {
		EditedAt time.Time
		Editor   actor
	}]
	TimelineItems connection[timelineItem]
}

type timelineItem struct {
	Type      ActKind `json:"__typename"`
	CreatedAt time.Time
	Actor     actor
	Label     struct{ Name string }
}

// History returns that of an issue which has the label. GraphQL has no conditional requests, so it is
// asked for only when the issue is listed as changed.
func (c Client) History(ctx context.Context, issue *Issue, label string) (History, error) {
	changed := issue.GetUpdatedAt().UTC().Format(time.RFC3339)
	cached := CachedAt[History](ctx, "history", c.API, issue.GetNodeID(), changed, issue.GetTitle(), issue.GetBody())
	// GitHub may list the issue before its timeline has the label, so a history without it is asked for again.
	if h, ok := cached.Load(); ok && h.LastLabelling(label).Kind != "" {
		return h, nil
	}
	timeline := func(node historyNode) connection[timelineItem] { return node.TimelineItems }
	node, items, err := queryPages(ctx, c, historyQuery, issue.GetNodeID(), timeline)
	if err != nil {
		return History{}, err
	}
	if node.Title == "" {
		return History{}, fmt.Errorf("GitHub lists the issue #%d, and does not show it", issue.GetNumber())
	}
	h := node.history(items)
	cached.Save(h)
	return h, nil
}

func (node historyNode) history(items []timelineItem) History {
	h := History{Title: node.Title, Body: node.Body, Author: node.Author.name()}
	for _, item := range items {
		h.Acts = append(h.Acts, Act{Kind: item.Type, By: item.Actor.name(), At: item.CreatedAt, Label: item.Label.Name})
	}
	for _, edit := range node.UserContentEdits.Nodes {
		h.Acts = append(h.Acts, Act{Kind: Editing, By: edit.Editor.name(), At: edit.EditedAt})
	}
	// GitHub keeps 100 edits, newest first. Should there be more, they count as those of an unknown account.
	if node.UserContentEdits.PageInfo.HasNextPage {
		h.Acts = append(h.Acts, Act{Kind: Editing, At: h.Acts[len(h.Acts)-1].At})
	}
	// The last edit counts even if the list of edits lacks it.
	if !node.LastEditedAt.IsZero() {
		h.Acts = append(h.Acts, Act{Kind: Editing, By: node.Editor.name(), At: node.LastEditedAt})
	}
	return h
}
