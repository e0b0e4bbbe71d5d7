package cli

import (
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/llm"
)

const afterPushHelp = "inside an iteration, wait until its work is pushed"

func (a *app) linearCmd() *cobra.Command {
	type fields = map[string]string
	var since moment
	var afterPush bool
	var assignee, description, team, replyTo string
	command := func(use, short, example string, args cobra.PositionalArgs, run func([]string) error) *cobra.Command {
		return a.onAgent(use, short, "boucle linear "+example, args, func(args []string) error {
			if a.Linear == nil {
				return notSetUp("linear")
			}
			return run(args)
		})
	}
	issues := command("issues", "List the agent's open issues", "issues", cobra.NoArgs, func([]string) error {
		found, err := a.Linear.Issues(a.ctx)
		if err != nil {
			return err
		}
		return list(a, found, "No open issues.", "ID STATE TITLE", func(i linear.Issue) []string { return []string{i.ID, i.State, i.Title} })
	})
	comments := command("comments", "List the comments that it has not answered", "comments --since 7d", cobra.NoArgs, func([]string) error {
		if !since.IsZero() {
			if err := a.Linear.ReachBack(a.it.State, since.Time); err != nil {
				return err
			}
		}
		a.it.DryRun = true // looking changes nothing
		found, err := a.Linear.Comments(a.ctx, a.it)
		if a.warnOfProblems(); err != nil {
			return err
		}
		return list(a, found, "No unanswered comments.", "ID ISSUE WRITTEN AUTHOR TEXT", func(c linear.Comment) []string {
			return []string{c.ID, c.Issue, stamp(c.Created), c.Author, text.Line(c.Body, 100)}
		})
	})
	comments.Flags().Var(&since, "since", "from now on, also offer the agent those since a date, or a time ago such as 7d")
	create := command("create TITLE", "Create an issue", `create "Which licence?" --assignee ada`, cobra.ExactArgs(1), func(args []string) error {
		body, err := a.input(description)
		if err != nil {
			return err
		}
		return act(a, "linear_create", fields{"title": args[0], "description": body, "assignee": assignee, "team": team}, afterPush)
	})
	create.Flags().StringVar(&assignee, "assignee", "", "a name or an e-mail address")
	create.Flags().StringVarP(&description, "description", "d", "", `Markdown, or "-" for standard input`)
	create.Flags().StringVar(&team, "team", "", "a team's key (default: [linear] team)")
	comment := command("comment ISSUE [TEXT]", "Comment on an issue, or answer a comment", `comment BOU-55 "Done."`, cobra.RangeArgs(1, 2), func(args []string) error {
		body, err := a.input(arg(args, 1, "-"))
		if err != nil {
			return err
		}
		return act(a, "linear_comment", fields{"issue": args[0], "text": body, "reply_to": replyTo}, afterPush)
	})
	comment.Flags().StringVar(&replyTo, "reply-to", "", "the `id` of the comment to answer")
	move := command("move ISSUE STATE", "Move an issue to a state", `move BOU-55 "In Review"`, cobra.ExactArgs(2), func(args []string) error {
		return act(a, "linear_move", fields{"issue": args[0], "state": args[1]}, afterPush)
	})
	dismiss := command("dismiss ID", "Mark a comment as needing no answer", "dismiss 7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31", cobra.ExactArgs(1), func(args []string) error {
		return act(a, "linear_dismiss", fields{"comment": args[0]}, false)
	})
	for _, c := range []*cobra.Command{create, comment, move} {
		c.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	}
	return group("linear", "Read and write Linear; inside an iteration, writes are queued", issues, comments, create, comment, move, dismiss)
}

func (a *app) postCmd() *cobra.Command {
	var p outbox.Post
	var dry, afterPush bool
	c := a.onAgent("post [TEXT [MORE...]]", "Post through Late; inside an iteration, queue it for approval",
		`boucle post --to twitter --to reddit --subreddit golang "Version 2 is out."`+"\n"+`boucle post --to x --dry-run "A thread." "Its second post."`, cobra.ArbitraryArgs,
		func(args []string) (err error) {
			if a.Late == nil {
				return notSetUp("late")
			}
			if p.Text, err = a.input(arg(args, 0, "-")); err != nil {
				return err
			}
			if p.Thread = args[min(len(args), 1):]; !dry {
				return act(a, "post", p, afterPush)
			}
			body, err := a.Late.Body(p)
			if err != nil {
				return err
			}
			a.log.Info("Nothing was posted. This is the request:")
			a.json = true
			return show(a, body, nil)
		})
	c.Flags().StringSliceVar(&p.To, "to", nil, "a `platform` in [late] accounts; may be repeated")
	c.Flags().StringVar(&p.Subreddit, "subreddit", "", "where on Reddit")
	c.Flags().StringVar(&p.Title, "title", "", "the title on Reddit (default: the first line)")
	c.Flags().StringVar(&p.ReplyTo, "reply-to", "", "the `id` of a post to answer")
	c.Flags().BoolVar(&dry, "dry-run", false, "check it and print the request")
	c.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	_ = c.MarkFlagRequired("to") // the flag exists
	return c
}

func (a *app) consultCmd() *cobra.Command {
	var q llm.Question
	var file string
	c := a.onAgent("consult [QUESTION]", "Ask the [consult] models for advice",
		`boucle consult "Is SQLite enough for this?"`+"\nboucle consult -f plan.md --synthesize", cobra.MaximumNArgs(1), func(args []string) (err error) {
			if file == "" {
				q.Text, err = a.input(arg(args, 0, "-"))
			} else if q.Text, err = textfile.Read(file); len(args) > 0 {
				q.Text = args[0] + "\n\n" + q.Text
			}
			if err != nil {
				return err
			}
			if mcpserve.InModel() && len(a.Panel.Models) > 0 { // the loop has the logins, and counts the cost
				raw, _ := json.Marshal(q) // a string and a bool
				res, err := mcpserve.Call(a.ctx, "consult", raw)
				if err != nil {
					return err
				}
				return say(a, res.Data, "%s", res.Text)
			}
			it := a.Iteration(a.ctx)
			advice, err := a.Panel.Ask(boucle.NewContext(a.ctx, it), q)
			if err := errors.Join(err, a.charge(it)); err != nil {
				return err
			}
			return show(a, advice, func() { a.printf("%s", advice) })
		})
	c.Flags().StringVarP(&file, "file", "f", "", "read the question from a file")
	c.Flags().BoolVar(&q.Synthesize, "synthesize", false, "have the agent's model set out where they agree and differ")
	return c
}

// charge counts toward the day's spend what was used outside the loop.
func (a *app) charge(it *boucle.Iteration) error {
	it.ID = rand.Text()
	return a.Budget.Handle(a.ctx, boucle.StageDone, it)
}
