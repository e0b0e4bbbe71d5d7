package alert

import (
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
)

// newMessage makes a message whose body has the given lines.
func newMessage(agent, subject string, lines ...string) Message {
	return Message{Agent: agent, Subject: subject, Body: strings.Join(lines, "\n")}
}

// stamp words a time in UTC, since the reader may be far from the machine.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func (e ending) failingMessage() Message {
	advice := "reading the record of iteration " + e.record.ID + " from loop.Loop.Records"
	if program := e.wording.Program; program != "" {
		advice = fmt.Sprintf("%s doctor, and %s log %s", program, program, e.record.ID)
	}
	return newMessage(e.record.Agent, fmt.Sprintf("failing (%s)", e.current.Reason),
		"What broke: "+e.current.Error,
		fmt.Sprintf("Since: %s (%d in a row)", stamp(e.current.First), e.current.Count),
		"Where: "+e.dir,
		"Try: "+advice,
	)
}

func (e ending) recoveredMessage() Message {
	body := "It works again."
	// There is no count if the failures were of state that could not be saved.
	if ended := e.previous; ended.Count != 0 {
		body += fmt.Sprintf(" It had failed since %s (%d in a row), last with: %s",
			stamp(ended.First), ended.Count, ended.Error)
	}
	return newMessage(e.record.Agent, "recovered", body)
}

func (e ending) quotaMessage(subject string) Message {
	resume := "loop.Loop.Resume"
	if program := e.wording.Program; program != "" {
		resume = program + " resume"
	}
	return newMessage(e.record.Agent, subject,
		"What: "+e.record.Detail,
		"Since: "+stamp(e.current.QuotaSince),
		"Try: raising the limit and then "+resume+", or a model in "+e.wording.Setting(setting.Fallback),
	)
}

func (e ending) quotaLiftedMessage() Message {
	return newMessage(e.record.Agent, "recovered", "The usage limit has lifted.")
}

func (e ending) needsPersonMessage(problem boucle.Problem) Message {
	m := newMessage(e.record.Agent, "needs you ("+problem.Source+")",
		problem.Text,
		"Seen: "+stamp(e.record.Started),
		"Where: "+e.dir,
	)
	m.Item = problem.Item
	return m
}

func (e ending) lastingProblemMessage(problem boucle.Problem, since time.Time) Message {
	advice := "reading the problems of recent iterations from loop.Loop.Records"
	if program := e.wording.Program; program != "" {
		advice = program + " doctor"
	}
	return newMessage(e.record.Agent, "a problem for over a day ("+problem.Source+")",
		problem.Text,
		"Since: "+stamp(since),
		"Where: "+e.dir,
		"Try: "+advice,
	)
}

func (e ending) announcementMessage(news boucle.Announcement) Message {
	return newMessage(e.record.Agent, news.Subject, news.Text, "Where: "+e.dir)
}

func unsavableStateMessage(it *boucle.Iteration, cause error) Message {
	return newMessage(it.Agent, "failing (state)",
		"What broke: "+cause.Error(),
		"Since: "+stamp(it.Started),
		"Where: "+it.Dir,
		"Try: freeing disk space",
	)
}
