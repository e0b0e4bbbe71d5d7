package agent

import "github.com/boucle-go/boucle/hooks/outbox"

// wireLate adds the action that posts to social networks, if [late] names a credential.
func (w *wiring) wireLate() {
	table := w.toml.Late
	credential := w.Credentials[table.Credential]
	if credential == nil {
		return
	}
	w.Late = &outbox.Late{
		Credential: credential,
		APIURL:     table.APIURL,
		Accounts:   table.Accounts,
		Wording:    w.Config.Wording,
	}
	w.Outbox.Kinds = append(w.Outbox.Kinds, w.Late.Kind())
}
