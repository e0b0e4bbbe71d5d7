package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/text"
)

const nowHelp = "start a run, or queue one behind the run in progress"

// maxEchoed is how much of a person's message a command repeats, in bytes.
const maxEchoed = 60

func (v *invocation) askCommand() *cobra.Command {
	var choices []string
	cmd := v.newCommand(command{
		use:      "ask QUESTION [CHOICE...]",
		short:    "Inside an iteration, put a question to the operator, and go on",
		examples: []string{`boucle ask "Which region should I deploy to?" --choice eu --choice us`},
		args:     cobra.MinimumNArgs(1),
		open:     v.open,
		run: func(args []string) error {
			words, err := v.wordsOf(args[0])
			if err != nil {
				return err
			}
			if len(args) > 1 && !strings.ContainsAny(words, " ?") {
				return Usagef("the question is only %q, and the other words would be choices: put it in quotes", words)
			}
			question, err := v.agent.Ask(v.ctx, words, append(choices, args[1:]...)...)
			if err != nil {
				return err
			}
			return v.say(question, "Asked as %s. The answer will be in a later prompt.", question.ID)
		},
	})
	cmd.Flags().StringArrayVar(&choices, "choice", nil, "an `answer` to pick from; may be repeated")
	return cmd
}

func (v *invocation) answerCommand() *cobra.Command {
	var now bool
	cmd := v.newCommand(command{
		use:      "answer ID TEXT",
		short:    "Answer one of the agent's questions",
		examples: []string{`boucle answer q7f3k2a "Use the EU region."`, "boucle answer --now q7f3k2a - < answer.md"},
		args:     cobra.ExactArgs(2),
		open:     v.open,
		run: func(args []string) error {
			words, err := v.wordsOf(args[1])
			if err != nil {
				return err
			}
			message, err := v.agent.Answer(v.ctx, args[0], words)
			if err != nil {
				return err
			}
			stored := fmt.Sprintf("Answered %s with %q.", message.Question, text.Line(message.Text, maxEchoed))
			return v.finishMessage(message, stored, now)
		},
	})
	cmd.Flags().BoolVar(&now, "now", false, nowHelp)
	return cmd
}

func (v *invocation) tellCommand() *cobra.Command {
	var now, withdraw bool
	cmd := v.newCommand(command{
		use:   "tell TEXT",
		short: "Give the agent a one-off instruction",
		examples: []string{
			`boucle tell "Leave the parser alone this week."`,
			`boucle tell --now "Fix the build first."`,
			`boucle tell -- "--force is banned."`,
			"boucle tell --withdraw m4h6t2c",
		},
		args: cobra.ExactArgs(1),
		open: v.open,
		run: func(args []string) error {
			if withdraw {
				return v.withdrawMessage(args[0])
			}
			words, err := v.wordsOf(args[0])
			if err != nil {
				return err
			}
			message, err := v.agent.Tell(v.ctx, words)
			if err != nil {
				return err
			}
			return v.finishMessage(message, "Told the agent ("+message.ID+").", now)
		},
	})
	cmd.Flags().BoolVar(&now, "now", false, nowHelp)
	cmd.Flags().BoolVar(&withdraw, "withdraw", false, "take back a waiting message, whose id stands in place of TEXT")
	cmd.MarkFlagsMutuallyExclusive("now", "withdraw")
	return cmd
}

func (v *invocation) withdrawMessage(ref string) error {
	message, err := v.agent.Withdraw(v.ctx, ref)
	if err != nil {
		return err
	}
	return v.say(message, "Took back %q.", text.Line(message.Text, maxEchoed))
}

// wordsOf is [invocation.textOf] for text that may not be blank.
func (v *invocation) wordsOf(arg string) (string, error) {
	words, err := v.textOf(arg)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(words) == "" {
		return "", Usagef("the text is empty")
	}
	return words, nil
}

// A messageResult is what "answer" and "tell" print as JSON.
type messageResult struct {
	inbox.Message
	// Run is the iteration that --now has run, and Queued says that it has queued one instead.
	Run    *boucle.Record `json:"run,omitempty"`
	Queued bool           `json:"queued,omitempty"`
}

// finishMessage says that a message is stored, and when it will be read. With now, it sees to a run.
func (v *invocation) finishMessage(message inbox.Message, stored string, now bool) error {
	result := messageResult{Message: message}
	if !now {
		return v.say(result, "%s %s", stored, v.whenRead())
	}
	it, runErr := v.agent.RunOrQueue(v.ctx)
	if it == nil && runErr != nil {
		return fmt.Errorf("your words wait for the next run, but none could be started now: %w", runErr)
	}
	if it == nil {
		result.Queued = true
		return v.say(result, "%s A run is queued behind the one in progress.", stored)
	}
	record := it.Snapshot()
	result.Run = &record
	showErr := v.show(result, func() {
		printf("%s\n", stored)
		printOutcome(record)
	})
	v.runQueued()
	return errors.Join(runErr, showErr)
}

// whenRead says what keeps the model from reading a message soon, if anything does.
func (v *invocation) whenRead() string {
	status := v.agent.Status(v.ctx)
	switch {
	case status.Hold != nil:
		return v.withOwnName(`It reads that once its hold is lifted: see "boucle hold show".`)
	case status.Wait != nil:
		return "It reads that after its wait: " + status.Wait.Detail + "."
	case status.Attended:
		return v.withOwnName(`It reads that in its next iteration, which "boucle serve" starts at once.`)
	case status.Next.IsZero():
		return v.withOwnName(`It reads that in its next iteration, which "boucle run" starts.`)
	}
	return "It reads that in its next iteration."
}
