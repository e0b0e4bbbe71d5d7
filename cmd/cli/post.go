package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks/outbox"
)

func (v *invocation) postCommand() *cobra.Command {
	var post outbox.Post
	var dryRun, afterPush bool
	cmd := v.newCommand(command{
		use:   "post [TEXT [MORE...]]",
		short: "Post through Late; inside an iteration, queue it for approval",
		examples: []string{
			`boucle post --to twitter --to reddit --subreddit golang "Version 2 is out."`,
			`boucle post --to x --dry-run "A thread." "Its second post."`,
		},
		args: cobra.ArbitraryArgs,
		open: v.openSound,
		run: func(args []string) error {
			if v.agent.Late == nil {
				return errNotSetUp("late")
			}
			first, err := v.textOf(argOr(args, 0, fromStdin))
			if err != nil {
				return err
			}
			post.Text = first
			if len(args) > 1 {
				post.Thread = args[1:]
			}
			if dryRun {
				return v.printPostRequest(post)
			}
			return act(v, "post", post, afterPush)
		},
	})
	flags := cmd.Flags()
	flags.StringSliceVar(&post.To, "to", nil, "a `platform` in [late] accounts; may be repeated")
	flags.StringVar(&post.Subreddit, "subreddit", "", "where on Reddit")
	flags.StringVar(&post.Title, "title", "", "the title on Reddit (default: the first line)")
	flags.StringVar(&post.ReplyTo, "reply-to", "", "the `id` of a post to answer")
	flags.BoolVar(&dryRun, "dry-run", false, "check it and print the request")
	flags.BoolVar(&afterPush, "after-push", false, afterPushHelp)
	_ = cmd.MarkFlagRequired("to") // it fails only for a flag that does not exist
	return cmd
}

func (v *invocation) printPostRequest(post outbox.Post) error {
	request, err := v.agent.Late.Body(post)
	if err != nil {
		return err
	}
	v.log.Info("Nothing was posted. This is the request:")
	return writeJSON(os.Stdout, request)
}
