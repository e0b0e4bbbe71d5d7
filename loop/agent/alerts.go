package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/secret"
)

// CheckAlerts is the part of [Agent.Doctor] that says whether a person can be
// alerted. It sends nothing.
func (a *Agent) CheckAlerts(ctx context.Context) []boucle.Finding {
	ctx, it := a.standIn(ctx)
	it.DryRun = true
	return redactFindings(a.checkAlerts(ctx, boucle.ScopeServices, it), it)
}

// checkAlerts checks all the alerters as one, so that it warns only if none of
// them has a channel, and also if no hook is or embeds one.
func (a *Agent) checkAlerts(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if len(keep[boucle.LastHook](a.Config.Hooks)) == 0 {
		return alert.Alerter{}.SelfCheck(ctx, scope, it)
	}
	return a.mergedAlerter().SelfCheck(ctx, scope, it)
}

// TestAlerts sends a test through every channel, and the ping if there is one.
// It returns a finding for each, named after the channel's String if it has
// one. It fails only if there is nothing to test.
func (a *Agent) TestAlerts(ctx context.Context) ([]boucle.Finding, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	ctx, it := a.standIn(ctx)
	alerter := a.alerterOutsideRun()
	message := alert.Message{
		Agent:   it.Agent,
		Subject: "test",
		Body:    "This is a test. Alerts about " + it.Dir + " will arrive this way.",
	}
	var findings []boucle.Finding
	for i, channel := range alerter.Channels {
		name := parts.Name(channel, fmt.Sprintf("channel %d", i+1))
		findings = append(findings, boucle.Checked(name, channel.Send(ctx, message), "delivered"))
	}
	if alerter.Ping != nil {
		findings = append(findings, boucle.Checked("ping", alerter.SendPing(ctx), "delivered"))
	}
	if len(findings) == 0 {
		return nil, errNoChannel
	}
	return redactFindings(findings, it), nil
}

var errNoChannel = errors.New(
	"there is no channel: set [alerts] command, [alerts.email], [alerts.webhook] or [telegram]")

// SendAlert gives a message to every channel at once, without secrets. It fails if none has
// taken it, and only logs the error of one that did not. It is for a person's scripts, and
// refuses in a process that the model started.
func (a *Agent) SendAlert(ctx context.Context, subject, body string) error {
	if mcpserve.InModel() {
		return errors.New("the model sends no alerts: to reach a person, use the ask tool")
	}
	ctx, it := a.standIn(ctx)
	alerter := a.alerterOutsideRun()
	if len(alerter.Channels) == 0 {
		return cmp.Or(a.Err, errNoChannel)
	}
	delivered, err := alerter.Send(ctx, alert.Message{
		Agent:   it.Agent,
		Subject: secret.Redact(subject, it.Secrets()),
		Body:    secret.Redact(body, it.Secrets()),
	})
	if !delivered {
		return secret.RedactError(err, it.Secrets())
	}
	if err != nil {
		it.Logger.Warn(err.Error())
	}
	return nil
}

// Ping tells the service that watches for the agent's silence, if there is one,
// that the agent is well. A new check there stays quiet until its first ping.
func (a *Agent) Ping(ctx context.Context) error {
	ctx, it := a.standIn(ctx)
	return secret.RedactError(a.mergedAlerter().SendPing(ctx), it.Secrets())
}

// mergedAlerter returns a new alerter with the channels of all those among the hooks.
func (a *Agent) mergedAlerter() alert.Alerter {
	var merged alert.Alerter
	for _, alerter := range a.alerters() {
		merged.Channels = append(merged.Channels, alerter.Channels...)
		if merged.Ping == nil {
			merged.Ping = alerter.Ping
		}
	}
	return merged
}

// alerterOutsideRun returns the merged alerter, without any command that a model
// has changed. Outside a run, the guard has not yet undone such a change.
func (a *Agent) alerterOutsideRun() alert.Alerter {
	alerter := a.mergedAlerter()
	alerter.Channels = slices.DeleteFunc(alerter.Channels, func(channel alert.Channel) bool {
		command, ok := channel.(alert.Command)
		if !ok {
			return false
		}
		if err := a.Guard.Intact(paths.All(command.Dir, command.Args)...); err != nil {
			a.logger().Warn("[alerts] command is not run: " + err.Error())
			return true
		}
		return false
	})
	return alerter
}
