package inbox_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

const operator = standin.TelegramOperator

// A phone is an agent with Telegram, and an action "ring" that needs approval.
type phone struct {
	*agenttest.Rig
	*standin.Telegram
	t *testing.T
	// rung has the tune of each action that was sent.
	rung []string
}

func newPhone(t *testing.T) *phone {
	t.Helper()
	tg := standin.NewTelegram(t)
	config := "[agent]\nname = 'keeper'\n[loop]\nstall_after = 100\n" +
		tg.Config() + agenttest.Secret(t, "telegram", standin.TelegramToken+"\r\n")
	p := &phone{Rig: agenttest.New(t, config), Telegram: tg, t: t}

	type tune struct {
		Tune string `json:"tune"`
	}
	bell := outbox.KindFor("ring", "Ring the bell.", nil, func(_ context.Context, _ string, args tune) (string, error) {
		p.rung = append(p.rung, args.Tune)
		return "Rang.", nil
	})
	bell.NeedsApproval = true
	p.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = append(a.Outbox.Kinds, bell) }
	return p
}

// got checks that the bot has sent one message for each of parts since the last call, and returns them.
func (p *phone) got(parts ...string) []standin.TelegramMessage {
	p.t.Helper()
	messages := p.Take()
	if len(messages) != len(parts) {
		p.t.Fatalf("want messages with %q, got %+v", parts, messages)
	}
	for i, part := range parts {
		testenv.Contains(p.t, messages[i].Text, part)
	}
	return messages
}

// watch runs the watchdog, which reads the chat.
func (p *phone) watch() {
	p.t.Helper()
	_, err := p.Open().Watchdog(p.t.Context())
	testenv.Must(p.t, err)
}

func rings(tune string) looptest.Step {
	return agenttest.Calls("ring", fmt.Sprintf(`{"tune":%q}`, tune))
}

func TestEachQuestionApprovalAndAlertIsAMessageOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Run("ok", agenttest.Calls(
		"ask", `{"question":"Which *region*, <b>then</b>?","choices":["eu","us"]}`,
		"ask", `{"question":"Which day?"}`,
		"ring", `{"tune":"noon"}`))
	messages := p.got("Which *region*, <b>then</b>?", "Which day?", `"tune": "noon"`)
	p.Alerted("Which *region*", "Which day?") // the other channels hear of them too

	p.Press(operator, messages[0], "us")
	p.Reply(messages[1], "/tmp is full, so Friday.")
	p.Press(operator, messages[2], "Approve")
	p.Say("Polish the lens.")
	p.Run("ok")
	p.got("Answered q", "Answered q", "Approved the ring", "Told the agent")
	testenv.Contains(t, p.Model.Prompt(), "\nus\n", "Which *region*", "so Friday.", "Which day?", "Polish the lens.")
	testenv.Equal(t, "rung", fmt.Sprint(p.rung), "[noon]")
	testenv.Equal(t, "spinning buttons", p.Spinning(), 0)
	testenv.Equal(t, "unconfirmed updates", p.Unconfirmed(), 0)

	p.Press(operator, messages[0], "eu")
	p.Run("failed auth", looptest.Step{Err: boucle.ErrAuth})
	p.got("no longer waits", "keeper: failing (auth)")
	testenv.Lacks(t, p.Model.Prompt(), "your operator wrote")
}

func TestAQuestionIsPostedAgainEachDay(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		p := newPhone(t)
		p.Fail(standin.Down)
		it := p.Run("ok", asks("Which region?"))
		testenv.Contains(t, fmt.Sprint(it.Problems), "telegram", "503")

		p.Fail(standin.None)
		p.Run("ok")
		first := p.got("keeper asks")[0]
		p.Run("ok")
		p.got()
		time.Sleep(overADay)
		p.Run("ok")
		p.got("Reminder: keeper asks")

		p.Reply(first, "The EU.")
		p.Run("ok")
		p.got("Answered")
	})
}

func TestAnApprovalHoldsOnlyForWhatWasShown(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Run("ok", rings("noon"))
	noon := p.got("noon")[0]

	actions, err := p.Open().Actions(t.Context())
	testenv.Must(t, err)
	file := "actions/" + actions[0].ID + ".json"
	testenv.Write(t, p.Dir, file, strings.Replace(testenv.Read(t, p.Dir, file), "noon", "alarm", 1))
	p.Press(operator, noon, "Approve")
	p.Run("ok")
	alarm := p.got("has changed since it was shown", "alarm")[1]

	p.Press(operator, noon, "Approve")
	p.Reply(alarm, "yes")
	p.Press(standin.TelegramStranger, alarm, "Approve")
	p.Run("ok")
	p.got("has changed since it was shown", "neither approves nor rejects")
	testenv.Contains(t, sectionWith(t, p.Model.Prompt(), "\nyes\n"), "<untrusted", "wants your approval", "alarm")
	testenv.Lacks(t, p.Model.Prompt(), alarm.Buttons["Approve"])
	testenv.Equal(t, "rung", len(p.rung), 0)

	p.Say(alarm.Buttons["Reject"] + " Too loud.")
	p.Press(operator, alarm, "Approve")
	p.Run("ok")
	p.got("Rejected the ring", "no longer waits")
	testenv.Contains(t, p.Model.Prompt(), "Too loud.")
	testenv.Equal(t, "rung", len(p.rung), 0)
}

func TestAnActionTooLongToShowCannotBeApprovedInTheChat(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Run("ok", rings(strings.Repeat("dong ", 3000)))
	m := p.got("too long to show")[0]
	testenv.Equal(t, "buttons", len(m.Buttons), 1)

	p.Say(strings.Replace(m.Buttons["Reject"], "reject", "approve", 1))
	p.Run("ok")
	p.got("in a terminal")
	testenv.Equal(t, "rung", len(p.rung), 0)
}

func TestTheCommandInTheTextOutlastsItsButton(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Run("ok", rings("noon"))
	m := p.got("noon")[0]
	p.Press(operator, m, "Approve")
	p.Pass(10 * time.Minute)
	p.watch()
	p.got()

	p.Say(regexp.MustCompile(`/approve_\w+`).FindString(m.Text) + "@" + standin.TelegramBotName)
	p.Pass(10 * time.Minute)
	p.watch()
	p.got("Approved")
	p.Run("ok")
	testenv.Equal(t, "rung", fmt.Sprint(p.rung), "[noon]")
}

func TestAnActionThatMayHaveGoneOutIsPostedOnceItCannotBeOnItsWay(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		p := newPhone(t)
		sends := 0
		var watchdog *agent.Agent
		send := func(context.Context, string, struct{}) (string, error) {
			sends++
			testenv.Must(t, watchdog.Inbox.Exchange(t.Context(), watchdog.Iteration(t.Context())))
			p.got()
			return "", errors.New("the reply was lost")
		}
		horn := outbox.KindFor("horn", "Sound the horn.", nil, send)
		p.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = append(a.Outbox.Kinds, horn) }
		watchdog = p.Open()
		p.Run("ok", agenttest.Calls("horn", "{}"))
		p.Take()

		time.Sleep(10 * time.Minute)
		p.watch()
		p.Press(operator, p.got("cannot tell whether it has sent")[0], "Send again")
		p.watch()
		p.got("Approved")
		p.Run("ok")
		testenv.Equal(t, "sends", sends, 2)
	})
}

func TestCommands(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Run("ok", asks("Which region?"))
	p.got("Which region?")

	p.Say("/Pause")
	p.Run("skipped paused")
	p.got("Paused until /resume")

	p.Say("/status")
	p.Say("Polish the lens.")
	p.Say("/stop")
	p.Say("/pause soon")
	p.Say("/undo")
	p.Run("skipped paused")
	replies := p.got("paused until resumed", "Told", "No iteration was running", "Nothing was done", "no command /undo")
	status := replies[0]
	testenv.Contains(t, status.Text, "Waiting for you: 1", "question: Which region?")

	p.Say("/resume")
	p.Run("ok")
	p.got("Resumed")
	testenv.Contains(t, p.Model.Prompt(), "Polish the lens.")
	testenv.Lacks(t, p.Model.Prompt(), "/undo", "/stop")

	p.Say("/pause 2h")
	p.watch()
	p.got("Paused until")
	p.Run("skipped paused")
}

func TestStopFromTheChatEndsTheRunningIteration(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	step := agenttest.Writes("half.txt", "Half done.")
	step.Do = func(ctx context.Context, _ boucle.Request) error {
		p.Say("/status")
		testenv.Eventually(t, "the status", func() bool { return p.Unconfirmed() == 0 })
		testenv.Eventually(t, "the listener's wait", p.IsPolled)
		testenv.Contains(t, fmt.Sprint(p.Open().CheckCredentials(t.Context())), "the agent is listening")
		p.Say("/stop")
		<-ctx.Done()
		return ctx.Err()
	}
	p.Run("skipped stopped", step)
	p.got("Now: calling the model", "Stopping iteration")
	testenv.Equal(t, "the work", p.Git("show", "HEAD:half.txt"), "Half done.")
	p.Run("ok")
	p.got()
}

func TestAnUpdateThatComesAgainTakesEffectOnce(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	// The request that would confirm the updates fails, as if the process had been killed.
	p.Inject(func(_ *http.Request, body []byte) standin.Fault {
		if strings.Contains(string(body), `"offset"`) {
			return standin.Down
		}
		return standin.None
	})
	p.Say("/pause")
	p.Say("Polish the lens.")
	p.Run("skipped paused")
	p.got("Paused", "Told")
	testenv.Equal(t, "unconfirmed updates", p.Unconfirmed(), 2)

	testenv.Must(t, p.Open().Resume(t.Context()))
	p.Run("ok")
	testenv.Equal(t, "times told", strings.Count(p.Model.Prompt(), "Polish the lens."), 1)
	p.Fail(standin.None)
	p.Run("ok")
	testenv.Lacks(t, p.Model.Prompt(), "Polish the lens.")
	p.got()
}

func TestProcessesThatReadAtOnceShareTheWork(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	_, err := p.Open().Ask(t.Context(), "Which region?")
	testenv.Must(t, err)
	p.Say("Polish the lens.")
	var group sync.WaitGroup
	for range 4 {
		a := p.Open()
		group.Go(func() {
			if err := a.Inbox.Exchange(t.Context(), a.Iteration(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	p.got("Told", "Which region?")
}

func TestASecondPollerIsExplainedAndFailsNoIteration(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Do(func() { p.Rival = true })
	p.Run("ok", asks("Which region?"))
	p.got("Which region?", "another program or agent is polling the same bot")
	p.Run("ok")
	p.got()
}

func TestTheTokenReachesNoRecordPromptOrChat(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.Fail(standin.Lost)
	it := p.Run("ok", agenttest.Writes("actions/note.md", "I found "+standin.TelegramToken))
	testenv.Contains(t, fmt.Sprint(it.Problems), "telegram")

	p.Fail(standin.None)
	p.Take()
	p.Say("The token is " + standin.TelegramToken)
	p.Run("ok")
	_, secretPart, _ := strings.Cut(standin.TelegramToken, ":")
	messages := fmt.Sprint(p.Take())
	testenv.Contains(t, messages, "no secret may reach a prompt")
	history := fmt.Sprint(p.Open().History(agent.HistoryOptions{}))
	testenv.Lacks(t, messages+history+fmt.Sprint(it.Problems, p.Inbox.Take())+p.Model.Prompt(), secretPart)
}

func TestAReplyAnswersAQuestionWhosePostWasNeverConfirmed(t *testing.T) {
	t.Parallel()
	p := newPhone(t)
	p.FailOnce("Which wick?", standin.Lost)
	p.Run("ok", agenttest.Calls("ask", `{"question":"Which wick?"}`))
	p.Reply(p.Take()[0], "Cotton.")
	p.Run("ok")
	testenv.Contains(t, p.Model.Prompt(), "the answer to question", "Cotton.")
	testenv.Equal(t, "the inbox", p.Open().Status(t.Context()).Inbox, 0)
}
