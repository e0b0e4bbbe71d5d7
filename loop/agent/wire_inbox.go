package agent

import (
	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/inbox/telegram"
	"github.com/boucle-go/boucle/hooks/outbox"
)

// wireInbox makes the inbox, with a chat if [telegram] names a credential.
func (w *wiring) wireInbox() {
	w.Inbox = &inbox.Inbox{
		Approvals: allOutboxes{agent: w.Agent},
		Commands: []inbox.Command{
			{Name: "status", Help: "says how the agent is, and what waits for you", Run: w.statusForChat},
			{Name: "pause", Help: "pauses it until /resume, or for a time such as 2h", Run: w.pauseFromChat},
			{Name: "resume", Help: "ends a pause or a stall", Run: w.resumeFromChat},
			{Name: "stop", Help: "ends the iteration in progress", Run: w.stopFromChat},
		},
	}
	table := w.toml.Telegram
	if credential := w.Credentials[table.Credential]; credential != nil {
		w.Inbox.Chat = telegram.Bot{
			Credential: credential,
			ChatID:     int64(table.ChatID),
			Operators:  table.Operators,
			APIURL:     table.APIURL,
		}
	}
}

// alertInChat adds the chat to the alert channels, whether boucle.toml or a user's program has set it.
func (w *wiring) alertInChat() {
	if w.Inbox != nil && w.Inbox.Chat != nil && w.Alerts != nil {
		w.Alerts.Channels = append(w.Alerts.Channels, w.Inbox.Channel())
	}
}

// allOutboxes is the [inbox.Approvals] of the outboxes that an agent has at each call.
type allOutboxes struct{ agent *Agent }

func (o allOutboxes) List(it *boucle.Iteration) ([]outbox.Action, error) {
	return o.agent.outbox().List(it)
}

func (o allOutboxes) Approve(it *boucle.Iteration, action outbox.Action) error {
	if o.agent.Err != nil {
		return o.agent.Err
	}
	return o.agent.outbox().Approve(it, action)
}

func (o allOutboxes) Reject(it *boucle.Iteration, action outbox.Action, reason string) error {
	return o.agent.outbox().Reject(it, action, reason)
}
