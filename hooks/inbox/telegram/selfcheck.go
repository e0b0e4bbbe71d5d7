package telegram

import (
	"context"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	area = "telegram"
	// maxSendersShown and maxNameBytes bound what strangers can put in the findings.
	maxSendersShown = 10
	maxNameBytes    = 40
)

// SelfCheck implements [boucle.Checker]. At [boucle.ScopeLogins] it tries the token, and
// names each user who has lately written to the bot and is not obeyed, with the ids to set.
// It confirms no update, and sends nothing.
func (b Bot) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	ctx = boucle.NewContext(ctx, it)
	isSetUp := b.ChatID != 0 && len(b.Operators) > 0
	switch {
	case scope == boucle.ScopeLogins:
		return b.checkLogin(ctx, it.Wording, isSetUp)
	case scope == boucle.ScopeFiles && !isSetUp:
		return []boucle.Finding{boucle.Warning(area, b.errNotSetUp(ctx).Error())}
	}
	return nil
}

func (b Bot) checkLogin(ctx context.Context, wording boucle.Wording, isSetUp bool) []boucle.Finding {
	name, err := b.username(ctx)
	findings := []boucle.Finding{boucle.Checked(area, err, "the token works, and the bot is @"+name)}
	if err != nil {
		return findings
	}
	updates, err := b.getUpdates(ctx, 0, 0)
	if err != nil {
		return append(findings, boucle.Checked(area, err, ""))
	}
	senders := b.describeSenders(updates, wording)
	if len(senders) == 0 && !isSetUp {
		advice := fmt.Sprintf("nobody has written to the bot lately: send /start to @%s in the chat that the agent "+
			"is to use, and check again to see the ids", name)
		return append(findings, boucle.Warning(area, advice))
	}
	for _, sender := range senders {
		findings = append(findings, boucle.Warning(area, sender))
	}
	return findings
}

// describeSenders returns a sentence for each user and chat that is not obeyed, the latest first.
func (b Bot) describeSenders(updates []update, wording boucle.Wording) []string {
	var senders []string
	for _, u := range slices.Backward(updates) {
		from, in := u.sender()
		if from.ID == 0 || b.obeys(from, in) {
			continue
		}
		sender := fmt.Sprintf("%q has written to the bot, and is not obeyed. If that is you, set %s = %d and %s = [%d]",
			text.Line(from.FirstName, maxNameBytes),
			wording.Setting(setting.TelegramChatID), in.ID, wording.Setting(setting.TelegramOperators), from.ID)
		if !slices.Contains(senders, sender) && len(senders) < maxSendersShown {
			senders = append(senders, sender)
		}
	}
	return senders
}
