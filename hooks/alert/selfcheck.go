package alert

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/setting"
)

const findingArea = "alerts"

// SelfCheck implements [boucle.Checker]. It warns if there is no channel, and
// passes the call on to each one. It sends nothing.
func (a Alerter) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	var findings []boucle.Finding
	for _, channel := range a.Channels {
		findings = append(findings, parts.Check(ctx, channel, scope, it)...)
	}
	if scope != boucle.ScopeServices || len(findings) > 0 {
		return findings
	}
	if len(a.Channels) == 0 {
		channels := it.Wording.Setting(setting.AlertChannels)
		message := "nobody is told when the agent fails or stops: set up a channel under " + channels
		return []boucle.Finding{boucle.Warning(findingArea, message)}
	}
	test := it.Wording.Command("alert test", "alert.Channel.Send")
	message := fmt.Sprintf("channels: %d; try them with %s", len(a.Channels), test)
	return []boucle.Finding{boucle.Checked(findingArea, nil, message)}
}

// SelfCheck implements [boucle.Checker]. It reports a program that cannot be found.
func (c Command) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeServices {
		return nil
	}
	name := it.Wording.Setting(setting.AlertCommand)
	if len(c.Args) == 0 {
		return []boucle.Finding{boucle.Checked(findingArea, fmt.Errorf("%s is empty", name), "")}
	}
	_, cleanup, err := script.Resolve(c.Dir, c.Args)
	defer cleanup()
	if err != nil {
		return []boucle.Finding{boucle.Checked(findingArea, fmt.Errorf("%s: %w", name, err), "")}
	}
	return nil
}

// String names the channel in the results of "alert test".
func (Command) String() string { return "command" }

// String names the channel in the results of "alert test".
func (Webhook) String() string { return "webhook" }

// String names the channel in the results of "alert test".
func (Email) String() string { return "email" }
