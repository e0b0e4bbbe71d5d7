package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/internal/text"
)

func gitHubIssueListing(label string) listing[github.Issue] {
	return listing[github.Issue]{
		empty:  fmt.Sprintf("No open issue has the label %q.", label),
		header: []string{"ISSUE", "STATE", "TITLE", "DETAIL"},
		row: func(issue github.Issue) []string {
			state := cmp.Or(string(issue.State), "no task")
			return []string{"#" + strconv.Itoa(issue.Number), state, text.Line(issue.Title, 100), issue.Reason}
		},
	}
}

// gitHubArgs are the arguments of a github_* action.
type gitHubArgs struct {
	Number  int    `json:"number,omitempty"`
	Comment string `json:"comment,omitempty"`
	Title   string `json:"title,omitempty"`
	Text    string `json:"text"`
}

func (v *invocation) gitHubCommand() *cobra.Command {
	return newParent("github", "Read and write GitHub; inside an iteration, writes are queued",
		v.gitHubIssuesCommand(),
		v.gitHubCommentCommand(),
		v.gitHubReplyCommand(),
		v.gitHubCreateCommand(),
	)
}

// openGitHub opens an agent that has GitHub set up.
func (v *invocation) openGitHub() error {
	if err := v.openSound(); err != nil {
		return err
	}
	if v.agent.GitHub == nil {
		return errors.New("this is not set up: add a [github] table to boucle.toml, with repo and operators")
	}
	return nil
}

func (v *invocation) gitHubIssuesCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "issues",
		short:    "List the open issues that have the label, and what has become of each",
		examples: []string{"boucle github issues"},
		open:     v.openGitHub,
		run: func([]string) error {
			issues, err := v.agent.GitHubIssues(v.ctx)
			if err != nil {
				return err
			}
			return gitHubIssueListing(cmp.Or(v.agent.GitHub.Label, github.DefaultLabel)).show(v, issues)
		},
	})
}

func (v *invocation) gitHubCommentCommand() *cobra.Command {
	var afterPush bool
	cmd := v.newCommand(command{
		use:      "comment NUMBER [TEXT]",
		short:    "Comment on an issue or a pull request",
		examples: []string{`boucle github comment 7 "It is in the parser."`, "boucle github comment 7 < notes.md"},
		args:     cobra.RangeArgs(1, 2),
		open:     v.openGitHub,
		run: func(args []string) error {
			digits := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(args[0]), "#"), "gh-")
			number, err := strconv.Atoi(digits)
			if err != nil || number < 1 {
				return Usagef("%.60q is no number of an issue or a pull request: give one such as 7", args[0])
			}
			body, err := v.textOf(argOr(args, 1, fromStdin))
			if err != nil {
				return err
			}
			return act(v, "github_comment", gitHubArgs{Number: number, Text: body}, afterPush)
		},
	})
	cmd.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	return cmd
}

func (v *invocation) gitHubReplyCommand() *cobra.Command {
	return v.newCommand(command{
		use:   "reply COMMENT [TEXT]",
		short: "Answer a comment, which is given by its link or the end of that",
		examples: []string{
			`boucle github reply 'https://github.com/you/app/pull/12#discussion_r345' "Renamed."`,
			`boucle github reply '12#issuecomment-678' "It has a test now."`,
		},
		args: cobra.RangeArgs(1, 2),
		open: v.openGitHub,
		run: func(args []string) error {
			body, err := v.textOf(argOr(args, 1, fromStdin))
			if err != nil {
				return err
			}
			return act(v, "github_reply", gitHubArgs{Comment: args[0], Text: body}, false)
		},
	})
}

func (v *invocation) gitHubCreateCommand() *cobra.Command {
	var afterPush bool
	cmd := v.newCommand(command{
		use:      "create TITLE [TEXT]",
		short:    `Open an issue; "-" as TEXT stands for standard input`,
		examples: []string{`boucle github create "The docs name a flag that has gone" "It is --fast, in cli.md."`},
		args:     cobra.RangeArgs(1, 2),
		open:     v.openGitHub,
		run: func(args []string) error {
			body, err := v.textOf(argOr(args, 1, ""))
			if err != nil {
				return err
			}
			return act(v, "github_create", gitHubArgs{Title: args[0], Text: body}, afterPush)
		},
	})
	cmd.Flags().BoolVar(&afterPush, "after-push", false, afterPushHelp)
	return cmd
}
