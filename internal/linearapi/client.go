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

// maxPages ends a listing that would never end.
const maxPages = 200

// A Client calls the API.
type Client struct {
	// URL defaults to Linear's.
	URL        string
	Credential boucle.CredentialProvider
}

type object = map[string]any

// call runs one operation, and decodes its data into a Data.
func call[Data any](ctx context.Context, c Client, query string, variables object) (data Data, err error) {
	if c.Credential == nil {
		return data, errors.New("there is no credential for Linear: set [linear] credential")
	}
	body, err := json.Marshal(object{"query": query, "variables": variables})
	if err != nil {
		return data, err
	}
	err = auth.Use(ctx, c.Credential, func(cred boucle.Credential) error {
		token := cred.Secret()
		if !strings.HasPrefix(token, "lin_api_") && !strings.HasPrefix(token, "Bearer ") { // a personal key goes bare
			token = "Bearer " + token
		}
		reply, err := web.Do(ctx, http.MethodPost, cmp.Or(c.URL, "https://api.linear.app/graphql"), http.Header{"Authorization": {token}, "Content-Type": {"application/json"}}, body, 30*time.Second)
		if err != nil {
			return err
		}
		raw, err := read(reply)
		if err != nil {
			return err
		}
		return json.Unmarshal(raw, &data)
	})
	return data, err
}

// read looks for errors at every status, 200 included.
func read(reply web.Reply) (json.RawMessage, error) {
	var body struct {
		Data   json.RawMessage
		Errors []struct {
			Message    string
			Extensions struct{ Code, Type, UserPresentableMessage string }
		}
	}
	_ = json.Unmarshal(reply.Body, &body) // a gateway's page has neither data nor errors
	said, kind := "", ""
	for _, e := range body.Errors {
		said, kind = said+" "+e.Message+" "+e.Extensions.UserPresentableMessage, kind+e.Extensions.Code+strings.ToUpper(e.Extensions.Type)
	}
	said = text.Line(said, 300)
	switch {
	case reply.Status == http.StatusTooManyRequests || strings.Contains(kind, "RATELIMITED"):
		return nil, errors.New("the rate limit at Linear is reached: the next run tries again")
	case reply.Status == http.StatusUnauthorized || strings.Contains(kind, "AUTHENTICATION"):
		return nil, fmt.Errorf(`%w: Linear refused the token: see "boucle auth status"`, boucle.ErrAuth)
	case strings.Contains(said, "conflict on insert") || strings.Contains(said, "already exists"):
		return nil, ErrExists
	case reply.Status < 500 && (strings.Contains(kind, "INPUT") || strings.Contains(kind, "FORBIDDEN") || strings.Contains(kind, "VALIDATION") || strings.Contains(said, "Entity not found")):
		return nil, fmt.Errorf("%w: %s", ErrRefused, said)
	case len(body.Errors) > 0 || reply.Status != http.StatusOK || len(body.Data) == 0 || string(body.Data) == "null":
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("no data from Linear (HTTP %d) %s", reply.Status, said)))
	}
	return body.Data, nil
}

type nodes[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// all reads every page of the one connection that query asks for.
func all[T any](ctx context.Context, c Client, query string, variables object) (list []T, err error) {
	for range maxPages {
		data, err := call[map[string]nodes[T]](ctx, c, query, variables)
		if err != nil {
			return nil, err
		}
		for _, page := range data {
			if list, variables["after"] = append(list, page.Nodes...), page.PageInfo.EndCursor; !page.PageInfo.HasNextPage {
				return list, nil
			}
		}
	}
	return nil, fmt.Errorf("the list at Linear is over %d pages long: ask for less", maxPages)
}
