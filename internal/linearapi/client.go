// Package linearapi is a client of Linear's GraphQL API, and keeps the list of
// answered comments.
package linearapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

// Errors that callers branch on.
var (
	// ErrRefused means that the request was understood and will never succeed.
	ErrRefused = errors.New("refused by Linear")
	// ErrExists means that an object with the given id was created before.
	ErrExists = errors.New("already exists")
)

const (
	defaultURL     = "https://api.linear.app/graphql"
	requestTimeout = 30 * time.Second
	// maxPages ends a listing that would never end.
	maxPages = 200
	// maxMessageBytes is how much of Linear's error messages is passed on.
	maxMessageBytes = 300
)

// A Client calls the API.
type Client struct {
	// URL defaults to Linear's.
	URL string
	// Credential gives an OAuth token or a personal API key.
	Credential boucle.CredentialProvider
	// CredentialField is the public field that Credential came from, for
	// messages. It defaults to [setting.LinearCredential].
	CredentialField string
}

func (c Client) credentialField() string { return cmp.Or(c.CredentialField, setting.LinearCredential) }

// variables holds an operation's variables by name. Their types are declared
// in the operation's text.
type variables map[string]any

type request struct {
	Query     string    `json:"query"`
	Variables variables `json:"variables"`
}

// call runs one operation, and decodes its data into a Data.
func call[Data any](ctx context.Context, c Client, query string, vars variables) (Data, error) {
	var data Data
	if c.Credential == nil {
		name := setting.Wording(ctx).Setting(c.credentialField())
		return data, errors.New("there is no credential for Linear: set " + name)
	}
	body, err := json.Marshal(request{Query: query, Variables: vars})
	if err != nil {
		return data, err
	}
	err = auth.Use(ctx, c.Credential, func(cred boucle.Credential) error {
		raw, err := c.post(ctx, cred, body)
		if err != nil {
			return err
		}
		return json.Unmarshal(raw, &data)
	})
	return data, err
}

// post sends one request, and returns the data in the reply.
func (c Client) post(ctx context.Context, cred boucle.Credential, body []byte) (json.RawMessage, error) {
	header := http.Header{
		"Authorization": {authorization(cred.Secret())},
		"Content-Type":  {"application/json"},
	}
	reply, err := web.Do(ctx, http.MethodPost, cmp.Or(c.URL, defaultURL), header, body, requestTimeout)
	if err != nil {
		return nil, err
	}
	var resp response
	_ = json.Unmarshal(reply.Body, &resp) // a gateway's page has neither data nor errors
	if err := c.errorIn(ctx, reply.Status, resp); err != nil {
		return nil, err
	}
	return resp.Data, nil
}

// authorization returns the header's value for a token. Linear wants a
// personal key bare, and anything else as a bearer token.
func authorization(token string) string {
	if strings.HasPrefix(token, "lin_api_") || strings.HasPrefix(token, "Bearer ") {
		return token
	}
	return "Bearer " + token
}

// A response is the body of a reply.
type response struct {
	Data   json.RawMessage
	Errors []responseError
}

type responseError struct {
	Message    string
	Extensions struct{ Code, Type, UserPresentableMessage string }
}

// message returns what all the errors say, in one line.
func (r response) message() string {
	var parts []string
	for _, e := range r.Errors {
		parts = append(parts, e.Message, e.Extensions.UserPresentableMessage)
	}
	return text.Line(strings.Join(parts, " "), maxMessageBytes)
}

// hasCode reports whether an error's code or type holds one of the words, which are
// in capitals and with spaces.
func (r response) hasCode(words ...string) bool {
	for _, e := range r.Errors {
		name := strings.ToUpper(e.Extensions.Code + " " + e.Extensions.Type)
		if containsAny(strings.ReplaceAll(name, "_", " "), words...) {
			return true
		}
	}
	return false
}

func (r response) hasData() bool { return len(r.Data) > 0 && string(r.Data) != "null" }

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// errorIn returns what went wrong in a reply, or nil. Linear reports errors
// with every status, 200 included.
func (c Client) errorIn(ctx context.Context, status int, r response) error {
	message := r.message()
	badRequest := r.hasCode("INPUT", "FORBIDDEN", "VALIDATION", "USER ERROR") ||
		strings.Contains(message, "Entity not found")
	switch {
	case r.hasCode("USAGE LIMIT"):
		return beyondPlan("usage limit exceeded", message)
	case r.hasCode("FEATURE NOT ACCESSIBLE"):
		return beyondPlan("feature not accessible", message)
	case status == http.StatusTooManyRequests || r.hasCode("RATELIMITED"):
		return errors.New("the rate limit at Linear is reached: the next run tries again")
	case status == http.StatusUnauthorized || r.hasCode("AUTHENTICATION"):
		where := setting.Wording(ctx).Command("auth status", c.credentialField())
		return fmt.Errorf("%w: Linear refused the token: see %s", boucle.ErrAuth, where)
	case containsAny(message, "conflict on insert", "already exists"):
		return ErrExists
	case badRequest && status < http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", ErrRefused, message)
	case len(r.Errors) > 0 || status != http.StatusOK || !r.hasData():
		return errors.New(strings.TrimSpace(fmt.Sprintf("no data from Linear (HTTP %d) %s", status, message)))
	}
	return nil
}

// beyondPlan returns the error for what the workspace does not pay for, such as more
// issues than a free plan has. Unlike a rate limit, that does not pass.
func beyondPlan(kind, message string) error {
	err := fmt.Errorf("%w, since the workspace's plan does not allow it (%s): %s", ErrRefused, kind, message)
	return &boucle.Failure{NeedsPerson: true, Err: err}
}

// A page is a part of a list, which GraphQL calls a connection.
type page[Node any] struct {
	Nodes    []Node
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// pageInfoFields asks for the PageInfo of a [page].
const pageInfoFields = `pageInfo { hasNextPage endCursor }`

// listAll reads every page of the one list that query asks for. The query takes
// its cursor in the variable "after", which listAll sets in vars.
func listAll[Node any](ctx context.Context, c Client, query string, vars variables) ([]Node, error) {
	var nodes []Node
	for range maxPages {
		pageByField, err := call[map[string]page[Node]](ctx, c, query, vars)
		if err != nil {
			return nil, err
		}
		for _, p := range pageByField { // there is one field, whose name depends on the query
			nodes = append(nodes, p.Nodes...)
			if !p.PageInfo.HasNextPage {
				return nodes, nil
			}
			vars["after"] = p.PageInfo.EndCursor
		}
	}
	return nil, fmt.Errorf("the list at Linear is over %d pages long: ask for less", maxPages)
}
