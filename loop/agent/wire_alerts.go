package agent

import "github.com/boucle-go/boucle/hooks/alert"

// wireAlerts makes the alerter, with a channel for each that [alerts] sets up.
func (w *wiring) wireAlerts() {
	table := w.toml.Alerts
	var channels []alert.Channel
	if len(table.Command) > 0 {
		channels = append(channels, alert.Command{Args: table.Command, Dir: w.Config.Dir})
	}
	if email := table.Email; email.Host != "" {
		channels = append(channels, alert.Email{
			Host:     email.Host,
			Port:     email.Port,
			TLS:      email.TLS,
			From:     email.From,
			To:       email.To,
			Username: email.Username,
			Password: w.Credentials[email.Credential],
		})
	}
	if address := w.Credentials[table.Webhook.Credential]; address != nil {
		channels = append(channels, alert.Webhook{URL: address, Format: table.Webhook.Format})
	}
	w.Alerts = &alert.Alerter{
		Channels:      channels,
		AfterFailures: table.AfterFailures,
		Ping:          w.Credentials[table.PingCredential],
	}
}
