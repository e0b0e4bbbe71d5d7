package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/web"
)

// maxRefusalBodyBytes is how much is read of a response that is an error.
const maxRefusalBodyBytes = 64 << 10

// An Endpoint is the [Model] behind an OpenAI-compatible API. It streams, and sends
// the model's reasoning back in the fields in which it came.
//
// It is written on net/http, since the client libraries either drop those fields and the
// Retry-After header, or are larger than all the rest of an agent.
type Endpoint struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// URL is the address before "/chat/completions", such as "http://localhost:11434/v1".
	// One without a path gets "/v1".
	URL string
	// ID is the server's name for the model.
	ID string
	// Credential is sent as a bearer token. It is nil for a server that needs none.
	Credential boucle.CredentialProvider

	// refusesOptions says that the server does not know stream_options, which asks for the usage.
	refusesOptions atomic.Bool
	// lastKey is the secret that was sent last, for masking.
	lastKey atomic.Pointer[string]
}

// String returns e.ID.
func (e *Endpoint) String() string { return e.ID }

// Next implements [Model].
func (e *Endpoint) Next(ctx context.Context, c Conversation) (Reply, error) {
	request := newRequest(e.ID, c)
	if !e.refusesOptions.Load() {
		request.StreamOptions = &streamOptions{IncludeUsage: true}
	}
	body, err := json.Marshal(request)
	if err != nil {
		return Reply{}, err
	}
	resp, err := e.send(ctx, http.MethodPost, "chat/completions", body)
	refused, isRefused := errors.AsType[*Refusal](err)
	if isRefused && request.StreamOptions != nil && strings.Contains(refused.Body, "stream_options") {
		e.refusesOptions.Store(true)
		return e.Next(ctx, c)
	}
	if err != nil {
		return Reply{}, err
	}
	defer resp.Close()
	if strings.HasPrefix(resp.contentType, "text/html") {
		return Reply{}, badURLError(ctx, "leads to a web page")
	}
	reply, err := readReply(resp, c.Heard)
	if refused, ok := errors.AsType[*Refusal](err); ok {
		refused.Body = e.redact(refused.Body)
	}
	return reply, err
}

// A response is the body of one that has the status 200.
type response struct {
	io.ReadCloser
	contentType string
}

// send returns a response, which the caller closes. If a credential that
// is cached is refused, it tries once with a new one.
func (e *Endpoint) send(ctx context.Context, method, path string, body []byte) (*response, error) {
	if e.Credential == nil {
		return e.sendWith(ctx, boucle.Credential{}, method, path, body)
	}
	var resp *response
	err := auth.Use(ctx, e.Credential, func(key boucle.Credential) error {
		e.lastKey.Store(new(key.Secret()))
		var err error
		resp, err = e.sendWith(ctx, key, method, path, body)
		if refused, ok := errors.AsType[*Refusal](err); ok && refused.Status == http.StatusUnauthorized {
			return fmt.Errorf("%w: %w", boucle.ErrAuth, err)
		}
		return err
	})
	return resp, err
}

func (e *Endpoint) sendWith(
	ctx context.Context,
	key boucle.Credential,
	method, path string,
	body []byte,
) (*response, error) {
	base, err := url.Parse(strings.TrimSpace(e.URL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, badURLError(ctx, "is no URL")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	if base.Path == "" {
		base.Path = "/v1"
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"boucle"}}
	if key.Secret() != "" {
		header.Set("Authorization", "Bearer "+key.Secret())
	}
	resp, err := web.Open(ctx, method, base.JoinPath(path).String(), header, body)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", boucle.ErrUnavailable, err)
	}
	if resp.StatusCode == http.StatusOK {
		return &response{ReadCloser: resp.Body, contentType: resp.Header.Get("Content-Type")}, nil
	}
	defer resp.Body.Close()
	explanation, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusalBodyBytes)) // the status alone will do
	return nil, &Refusal{Status: resp.StatusCode, Header: resp.Header, Body: e.redact(string(explanation))}
}

// redact masks the key, which a server's error may quote, and any other secret of a well-known form.
func (e *Endpoint) redact(s string) string {
	if key := e.lastKey.Load(); key != nil {
		return secret.Redact(s, []string{*key})
	}
	return secret.Redact(s, nil)
}

func badURLError(ctx context.Context, fault string) error {
	name := setting.Wording(ctx).Setting(setting.ChatURL)
	return configTrouble(`%s %s: give the API's address, such as "http://localhost:11434/v1"`, name, fault).err
}
