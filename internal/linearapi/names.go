package linearapi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// A namedObject is a team, a user or a state.
type namedObject struct{ ID, Name string }

// TeamID finds a team by its key or name.
func (c Client) TeamID(ctx context.Context, name string) (string, error) {
	const query = `query Team($name: String!, $after: String) {
		teams(after: $after, filter: {or: [
			{key: {eqIgnoreCase: $name}},
			{name: {eqIgnoreCase: $name}}
		]}) { nodes { id name } ` + pageInfoFields + ` }
	}`
	teams, err := listAll[namedObject](ctx, c, query, variables{"name": name})
	if err != nil {
		return "", err
	}
	if len(teams) != 1 {
		return "", fmt.Errorf("%w: %d teams are called %q: give the key that starts its issues' names",
			ErrRefused, len(teams), name)
	}
	return teams[0].ID, nil
}

// UserID finds a user by name, display name or e-mail address.
func (c Client) UserID(ctx context.Context, name string) (string, error) {
	const query = `query User($name: String!, $after: String) {
		users(after: $after, filter: {or: [
			{name: {eqIgnoreCase: $name}},
			{displayName: {eqIgnoreCase: $name}},
			{email: {eqIgnoreCase: $name}}
		]}) { nodes { id name } ` + pageInfoFields + ` }
	}`
	users, err := listAll[namedObject](ctx, c, query, variables{"name": name})
	if err != nil {
		return "", err
	}
	if len(users) != 1 {
		return "", fmt.Errorf("%w: %d users are called %q: give a full name, a display name or an e-mail address",
			ErrRefused, len(users), name)
	}
	return users[0].ID, nil
}

// StateID finds a state of an issue's team by its name.
func (c Client) StateID(ctx context.Context, issue, name string) (string, error) {
	const query = `query States($id: String!) {
		issue(id: $id) { team { states(first: 250) { nodes { id name } } } }
	}`
	type teamStates struct {
		Issue struct {
			Team struct{ States page[namedObject] }
		}
	}
	data, err := call[teamStates](ctx, c, query, variables{"id": issue})
	if err != nil {
		return "", err
	}
	var names []string
	for _, state := range data.Issue.Team.States.Nodes {
		if strings.EqualFold(state.Name, strings.TrimSpace(name)) {
			return state.ID, nil
		}
		names = append(names, state.Name)
	}
	return "", fmt.Errorf("%w: there is no state %q: use one of %s", ErrRefused, name, strings.Join(names, ", "))
}

// CompletedStateID finds the first of the states of an issue's team that count as completed.
func (c Client) CompletedStateID(ctx context.Context, issue string) (string, error) {
	const query = `query CompletedStates($id: String!) {
		issue(id: $id) { team { states(first: 250) { nodes { id type position } } } }
	}`
	type state struct {
		ID, Type string
		Position float64
	}
	type teamStates struct {
		Issue struct {
			Team struct{ States page[state] }
		}
	}
	data, err := call[teamStates](ctx, c, query, variables{"id": issue})
	if err != nil {
		return "", err
	}
	completed := slices.DeleteFunc(data.Issue.Team.States.Nodes, func(s state) bool { return s.Type != "completed" })
	if len(completed) == 0 {
		return "", fmt.Errorf("%w: the team of %s has no completed state", ErrRefused, issue)
	}
	return slices.MinFunc(completed, func(a, b state) int { return cmp.Compare(a.Position, b.Position) }).ID, nil
}
