package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
)

// A graphQLRequest is a query with its variables. Each query uses only some of those.
type graphQLRequest struct {
	Query     string `json:"query"`
	Variables struct {
		ID    string `json:"id,omitempty"`
		After string `json:"after,omitempty"`
	} `json:"variables"`
}

// query asks the GraphQL API, for what the REST API does not tell. A node that has gone is null.
func query[Data any](ctx context.Context, c Client, request graphQLRequest) (Data, error) {
	var reply struct {
		Data   json.RawMessage
		Errors []struct{ Type, Message string }
	}
	var data Data
	// Enterprise Server has /api/graphql beside /api/v3.
	address := strings.TrimSuffix(c.API, "/v3") + "/graphql"
	err := c.call(ctx, func(client *github.Client) error {
		req, err := client.NewRequest(http.MethodPost, address, request)
		if err != nil {
			return err
		}
		_, err = client.Do(ctx, req, &reply)
		return err
	})
	if err != nil {
		return data, err
	}
	for _, failure := range reply.Errors {
		switch failure.Type {
		case "NOT_FOUND":
		case "RATE_LIMITED", "RATE_LIMIT":
			return data, ErrRateLimit
		case "FORBIDDEN", "INSUFFICIENT_SCOPES":
			return data, fmt.Errorf("%w: %s; let the credential read issues and pull requests",
				boucle.ErrAuth, failure.Message)
		default:
			return data, fmt.Errorf("GitHub's GraphQL API: %s", failure.Message)
		}
	}
	err = json.Unmarshal(reply.Data, &data)
	return data, err
}

// A connection is one page of a GraphQL list.
type connection[Node any] struct {
	Nodes    []Node
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// queryPages reads every page of a list in the node with that id. It also returns the node as the last reply has it.
func queryPages[Parent, Node any](
	ctx context.Context, c Client, source, id string, open func(Parent) connection[Node],
) (Parent, []Node, error) {
	request := graphQLRequest{Query: source}
	request.Variables.ID = id
	var all []Node
	var none Parent
	for range maxPages {
		data, err := query[struct{ Node Parent }](ctx, c, request)
		if err != nil {
			return none, nil, err
		}
		page := open(data.Node)
		all = append(all, page.Nodes...)
		if !page.PageInfo.HasNextPage {
			return data.Node, all, nil
		}
		request.Variables.After = page.PageInfo.EndCursor
	}
	return none, nil, fmt.Errorf("a list on GitHub is over the limit of %d pages", maxPages)
}

// An actor is an account as the GraphQL API gives it. That of a deleted account is zero.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

// name returns the login as the REST API spells it, so that a bot cannot pass for the person of the same name.
func (a actor) name() string {
	if a.Type == "Bot" && !IsBot(a.Login) {
		return a.Login + botSuffix
	}
	return a.Login
}

const botSuffix = "[bot]"

// IsBot reports whether a login is that of a GitHub App.
func IsBot(login string) bool { return strings.HasSuffix(login, botSuffix) }
