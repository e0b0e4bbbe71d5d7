// Package brocaembed lets Broca recall by meaning, through a server with an
// OpenAI-compatible /embeddings, such as llama.cpp, Ollama or a hosted one.
//
// The server is sent the text of every entry and of every query.
package brocaembed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

// requestTimeout allows for a server that has to load its model first. Recall waits far less.
const requestTimeout = 2 * time.Minute

// Options say which server and model a [Client] uses.
type Options struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// URL is the API's base, such as "http://localhost:11434/v1". One without a path gets "/v1".
	URL string
	// Model is the server's name for the model.
	Model string
	// Credential, if set, gives the bearer token.
	Credential boucle.CredentialProvider
}

// A Client is a [broca.Embedder] that asks a server.
type Client struct {
	endpoint string
	query    string // of the endpoint, which may hold a key
	model    string
	key      boucle.CredentialProvider
}

var _ broca.Embedder = (*Client)(nil)

// New checks opts, and sends nothing.
func New(opts Options) (*Client, error) {
	address, err := url.Parse(strings.TrimSpace(opts.URL))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New(`the embedding server's address is no URL: give one such as "http://localhost:8080/v1"`)
	}
	if address.User != nil {
		return nil, errors.New("the embedding server's address holds a login: give that as its key")
	}
	model := strings.TrimSpace(opts.Model)
	if model == "" {
		return nil, errors.New("no embedding model is named: give the server's name for it")
	}
	base := cmp.Or(strings.TrimRight(address.Path, "/"), "/v1")
	address.Path = strings.TrimSuffix(base, "/embeddings") + "/embeddings"
	return &Client{endpoint: address.String(), query: address.RawQuery, model: model, key: opts.Credential}, nil
}

// Model returns the model's name.
func (c *Client) Model() string { return c.model }

// A statusError is a server's refusal.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the embedding server answered %d: %s", e.status, e.message)
}

// Unwrap goes by the status, since every server has its own words. That of a text which
// is too long is 500 in llama.cpp, and 400 in Ollama and OpenAI.
func (e *statusError) Unwrap() error {
	switch e.status {
	case http.StatusUnauthorized:
		return boucle.ErrAuth // so that a credential is renewed
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusInternalServerError:
		return broca.ErrTextRefused
	}
	return nil
}

// request asks for all of texts at once.
func (c *Client) request(ctx context.Context, texts []string) ([][]float32, error) {
	if c.key == nil {
		return c.post(ctx, texts, "")
	}
	var embeddings [][]float32
	err := auth.Use(ctx, c.key, func(key boucle.Credential) error {
		var err error
		embeddings, err = c.post(ctx, texts, key.Secret())
		return err
	})
	return embeddings, err
}

func (c *Client) post(ctx context.Context, texts []string, key string) ([][]float32, error) {
	body, err := json.Marshal(struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{Model: c.model, Input: texts})
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	reply, err := web.Do(ctx, http.MethodPost, c.endpoint, header, body, requestTimeout)
	if err != nil {
		return nil, fmt.Errorf("the embedding server failed: %w", err)
	}
	if reply.Status != http.StatusOK {
		const maxMessageBytes = 300
		message := secret.Redact(string(reply.Body), []string{key, c.query})
		return nil, &statusError{status: reply.Status, message: text.Line(message, maxMessageBytes)}
	}
	return decode(reply.Body, len(texts))
}

// decode returns the vectors of a reply in the order of the texts.
func decode(body []byte, texts int) ([][]float32, error) {
	type item struct {
		Index     int
		Embedding []float32
	}
	var reply struct{ Data []item }
	if err := json.Unmarshal(body, &reply); err != nil || len(reply.Data) != texts {
		return nil, errors.New("the embedding server's reply has not a vector for each text: " +
			"check that the address is that of its OpenAI-compatible API, which mostly ends in /v1")
	}
	slices.SortStableFunc(reply.Data, func(a, b item) int { return a.Index - b.Index })
	embeddings := make([][]float32, texts)
	for i, item := range reply.Data {
		embeddings[i] = item.Embedding
	}
	return embeddings, nil
}
