package cli

import (
	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
)

var issueListing = listing[linear.Issue]{
	empty:  "No open issues.",
	header: []string{"ID", "STATE", "TITLE"},
	row:    func(issue linear.Issue) []string { return []string{issue.ID, issue.State, issue.Title} },
}

var commentListing = listing[linear.Comment]{
	empty:  "No unanswered comments.",
	header: []string{"ID", "ISSUE", "WRITTEN", "AUTHOR", "TEXT"},
	row: func(c linear.Comment) []string {
		return []string{c.ID, c.Issue, humantime.Stamp(c.Created), c.Author, text.Line(c.Body, 100)}
	},
}

// linearArgs are the arguments of a linear_* action.
type linearArgs map[string]string

func (v *invocation) linearCommand() *cobra.Command {
	return newParent("linear", "Read and write Linear; inside an iteration, writes are queued",
		v.linearIssuesCommand(),
		v.linearCommentsCommand(),
		v.linearCreateCommand(),
		v.linearCommentCommand(),
		v.linearMoveCommand(),
		v.linearDismissCommand(),
	)
}

// openLinear opens an agent that has Linear set up.
func (v *invocation) openLinear() error {
	if err := v.openSound(); err != nil {
		return err
	}
	if v.agent.Linear == nil {
		return errNotSetUp("linear")
	}
	return nil
}

func (v *invocation) linearIssuesCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "issues",
		short:    "List the agent's open issues",
		examples: []string{"boucle linear issues"},
		open:     v.openLinear,
		run: func([]string) error {
			issues, err := v.agent.Linear.Issues(v.ctx)
			if err != nil {
				return err
			}
			return issueListing.show(v, issues)
		},
	})
}

func (v *invocation) linearCommentsCommand() *cobra.Command {
	var since timeFlag
	cmd := v.newCommand(command{
		use:      "comments",
		short:    "List the comments that it has not answered",
		examples: []string{"boucle linear comments --since 7d"},
		open:     v.openLinear,
		run: func([]string) error {
			if !since.IsZero() {
				if err := v.agent.Linear.ReachBack(v.standIn.State, since.Time); err != nil {
					return err
				}
			}
			v.standIn.DryRun = true // looking changes nothing
			comments, err := v.agent.Linear.Comments(v.ctx, v.standIn)
			warnOfProblems(v.standIn)
			if err != nil {
				return err
			}
			return commentListing.show(v, comments)
		},
	})
	cmd.Flags().Var(&since, "since", "from now on, also offer the agent those since a date, or a time ago such as 7d")
	return cmd
}

func (v *invocation) linearCreateCommand() *cobra.Command {
	var assignee, description, team string
	var afterPush bool
	cmd := v.newCommand(command{
		use:      "create TITLE",
		short:    "Create an issue",
		examples: []string{`boucle linear create "Which licence?" --assignee ada`},
		args:     cobra.ExactArgs(1),
		open:     v.openLinear,
		run: func(args []string) error {
			body, err := v.textOf(description)
			if err != nil {
				return err
			}
			issue := linearArgs{"title": args[0], "description": body, "assignee": assignee, "team": team}
			return act(v, "linear_create", issue, afterPush)
		},
	})
	cmd.Flags().StringVar(&assignee, "assignee", "", "a name or an e-mail address")
	cmd.Flags().StringVarP(&description, "description", "d", "", `Markdown, or "-" for standard input`)
	cmd.Flags().StringVar(&team, "team", "", "a team's key (default: [linear] team)")
	cmd.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	return cmd
}

func (v *invocation) linearCommentCommand() *cobra.Command {
	var replyTo string
	var afterPush bool
	cmd := v.newCommand(command{
		use:      "comment ISSUE [TEXT]",
		short:    "Comment on an issue, or answer a comment",
		examples: []string{`boucle linear comment BOU-55 "Done."`},
		args:     cobra.RangeArgs(1, 2),
		open:     v.openLinear,
		run: func(args []string) error {
			body, err := v.textOf(argOr(args, 1, fromStdin))
			if err != nil {
				return err
			}
			return act(v, "linear_comment", linearArgs{"issue": args[0], "text": body, "reply_to": replyTo}, afterPush)
		},
	})
	cmd.Flags().StringVar(&replyTo, "reply-to", "", "the `id` of the comment to answer")
	cmd.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	return cmd
}

func (v *invocation) linearMoveCommand() *cobra.Command {
	var afterPush bool
	cmd := v.newCommand(command{
		use:      "move ISSUE STATE",
		short:    "Move an issue to a state",
		examples: []string{`boucle linear move BOU-55 "In Review"`},
		args:     cobra.ExactArgs(2),
		open:     v.openLinear,
		run: func(args []string) error {
			return act(v, "linear_move", linearArgs{"issue": args[0], "state": args[1]}, afterPush)
		},
	})
	cmd.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	return cmd
}

func (v *invocation) linearDismissCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "dismiss ID",
		short:    "Mark a comment as needing no answer",
		examples: []string{"boucle linear dismiss 7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31"},
		args:     cobra.ExactArgs(1),
		open:     v.openLinear,
		run: func(args []string) error {
			return act(v, "linear_dismiss", linearArgs{"comment": args[0]}, false)
		},
	})
}
