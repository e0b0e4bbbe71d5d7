package linear

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle/internal/linearapi"
)

// maxEarlierReplies is how many replies a [Comment.Thread] holds.
const maxEarlierReplies = 4

// withThreads converts the comments, and adds to each its issue and what came before it.
func (s Source) withThreads(ctx context.Context, found []linearapi.Comment) ([]Comment, error) {
	comments := []Comment{}
	repliesByTop := map[string][]linearapi.Comment{}
	for _, c := range found {
		comment := s.convert(c)
		comment.Issue = c.Issue.Identifier
		comment.IssueTitle = c.Issue.Title
		if top := c.Parent; top != nil {
			if _, known := repliesByTop[top.ID]; !known {
				replies, err := s.client().Replies(ctx, *top)
				if err != nil {
					return nil, err
				}
				repliesByTop[top.ID] = replies
			}
			comment.Thread = s.threadBefore(c, repliesByTop[top.ID])
		}
		comments = append(comments, comment)
	}
	return comments, nil
}

// threadBefore returns the top of c's thread, and the last few replies that precede c.
func (s Source) threadBefore(c linearapi.Comment, replies []linearapi.Comment) []Comment {
	var thread []Comment
	if !c.Parent.IsArtificialAgentSessionRoot {
		thread = append(thread, s.convert(*c.Parent))
	}
	earlier := slices.DeleteFunc(slices.Clone(replies), func(reply linearapi.Comment) bool {
		return !reply.CreatedAt.Before(c.CreatedAt)
	})
	slices.SortFunc(earlier, byCreation)
	for _, reply := range earlier[max(0, len(earlier)-maxEarlierReplies):] {
		thread = append(thread, s.convert(reply))
	}
	return thread
}
