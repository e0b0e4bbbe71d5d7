package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

const (
	// maxNtfyBytes keeps a body short of the size at which ntfy makes it an attachment.
	maxNtfyBytes = 4000
	// maxReplyBytes is how much of a service's reply an error quotes.
	maxReplyBytes = 200
)

// slackEscaper keeps text from being markup. Unescaped, "<!channel>" would page everyone.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Webhook is a [Channel] that posts to a URL.
type Webhook struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// URL gives the address, which is a secret.
	URL boucle.CredentialProvider
	// Format is "slack", "ntfy" or the default "json", which posts a [Message].
	Format string
}

// A payload is the headers and the body of a POST.
type payload struct {
	header http.Header
	body   []byte
}

// Send implements [Channel].
func (w Webhook) Send(ctx context.Context, m Message) error {
	content, err := w.encode(m)
	if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	if _, err := post(ctx, w.URL, "", content); err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	return nil
}

func (w Webhook) encode(m Message) (payload, error) {
	switch w.Format {
	case "", "json":
		return jsonPayload(m)
	case "slack":
		return jsonPayload(map[string]string{"text": slackEscaper.Replace(m.String())})
	case "ntfy":
		return payload{
			header: http.Header{"Title": {mime.BEncoding.Encode("utf-8", m.Title())}},
			body:   []byte(text.Head(text.Plain(m.Body), maxNtfyBytes)),
		}, nil
	default:
		return payload{}, fmt.Errorf("the format %q is not json, slack or ntfy", w.Format)
	}
}

func jsonPayload[T Message | map[string]string](value T) (payload, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return payload{}, err
	}
	return payload{header: http.Header{"Content-Type": {"application/json"}}, body: body}, nil
}

// SendPing tells the service at Ping, if there is one, that the agent is well.
// A new check stays silent until its first ping.
func (a Alerter) SendPing(ctx context.Context) error { return a.ping(ctx, false) }

func (a Alerter) ping(ctx context.Context, failing bool) error {
	if a.Ping == nil {
		return nil
	}
	subpath := ""
	if failing {
		subpath = "fail"
	}
	reply, err := post(ctx, a.Ping, subpath, payload{header: http.Header{}})
	if err != nil {
		return fmt.Errorf("ping: %w", err)
	}
	// Healthchecks refuses a ping with status 200 and a reply such as "OK (not found)".
	if strings.HasPrefix(reply, "OK (") {
		return fmt.Errorf("ping: the answer was %q: check the URL", reply)
	}
	return nil
}

// post sends content to a secret address, or to subpath under it, and returns
// the start of the reply. Neither that nor an error shows the address's path.
func post(ctx context.Context, address boucle.CredentialProvider, subpath string, content payload) (string, error) {
	credential, err := address.Credential(ctx)
	if err != nil {
		return "", err
	}
	target, err := url.Parse(credential.Secret())
	if err != nil {
		// This error would show the secret. web.Do refuses an empty address
		// in words that do not.
		target = &url.URL{}
	}
	if subpath != "" {
		target = target.JoinPath(subpath)
	}
	response, err := web.Do(ctx, http.MethodPost, target.String(), content.header, content.body, sendTimeout)
	if err != nil {
		return "", err
	}
	reply := text.Line(string(response.Body), maxReplyBytes)
	if len(target.Path) > 1 {
		reply = strings.ReplaceAll(reply, target.Path[1:], "…")
	}
	if response.Status < http.StatusOK || response.Status >= http.StatusMultipleChoices {
		return "", fmt.Errorf("%s answered %d %s: check the URL", target.Host, response.Status, reply)
	}
	return reply, nil
}
