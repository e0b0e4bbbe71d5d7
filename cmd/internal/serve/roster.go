package serve

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle/loop/agent"
)

// A member is an agent that the server knows of.
type member struct {
	agent.Found
	// Key is the agent's name or, if that is not enough to tell it by, its longKey.
	Key string
	// isNamed says that a person has pointed the server to its folder.
	isNamed bool
}

// longKey is a name that no other agent has, and that stays the same when others come and go.
func (m member) longKey() string {
	return fmt.Sprintf("%s~%.3x", m.Name, sha256.Sum256([]byte(m.StateDir)))
}

// Path is the address of the agent's page.
func (m member) Path() string { return "/agents/" + url.PathEscape(m.Key) }

// whyNotWoken returns "" if the server may start the agent's runs.
func (m member) whyNotWoken() string {
	other, isKnown := m.Agent.OtherProgram()
	if other != "" {
		return fmt.Sprintf("the program %s runs this agent, and may give it other parts, so this one starts no run: "+
			"use the server of that program", other)
	}
	if !isKnown && !m.isNamed {
		return "it is not known which program runs this agent, so this one starts no run: " +
			"run it once, or give the server its folder"
	}
	return ""
}

// A roster is the list of agents, as of its last refresh. Any goroutine may use it.
type roster struct {
	opts Options
	// named are the agents of opts.Dirs, as they were at the start.
	named []agent.Found

	mu      sync.Mutex // guards members
	members []member
}

func newRoster(opts Options) (*roster, error) {
	r := &roster{opts: opts}
	for _, dir := range opts.Dirs {
		a, err := agent.Open(dir, &opts.Agent)
		if err != nil {
			return nil, err
		}
		r.named = append(r.named, agent.Found{Name: a.Config.Name, Dir: a.Config.Dir, StateDir: a.Config.StateDir})
	}
	r.refresh()
	return r, nil
}

// refresh opens every agent anew, and returns them.
func (r *roster) refresh() []member {
	var all []agent.Found
	if !r.opts.OnlyDirs {
		all = agent.FindAll(&r.opts.Agent)
	}
	for _, named := range r.named {
		if slices.ContainsFunc(all, func(found agent.Found) bool { return found.StateDir == named.StateDir }) {
			continue
		}
		named.Agent, _ = agent.Open(named.Dir, &r.opts.Agent) // its status says that it has gone
		all = append(all, named)
	}
	members := withKeys(all)
	for i, m := range members {
		members[i].isNamed = slices.ContainsFunc(r.named, func(named agent.Found) bool { return named.Dir == m.Dir })
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = members
	return members
}

// withKeys gives a name to an agent that can be opened, before one that is gone.
func withKeys(all []agent.Found) []member {
	counts := map[string]int{}
	for _, found := range all {
		if found.Agent != nil {
			counts[found.Name]++
		}
	}
	var members []member
	for _, found := range all {
		m := member{Found: found, Key: found.Name}
		isDots := strings.Trim(found.Name, "./") == "" // a browser would take it for a step in the path
		isTaken := counts[found.Name] > 1 || found.Agent == nil && counts[found.Name] > 0
		if isDots || isTaken {
			m.Key = m.longKey()
		}
		if found.Agent == nil {
			counts[found.Name] = 1
		}
		members = append(members, m)
	}
	return members
}

func (r *roster) current() []member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members
}

// open returns the agent with that key, as its folder is now.
func (r *roster) open(key string) (member, error) {
	m, err := find(r.current(), key)
	if err != nil {
		m, err = find(r.refresh(), key) // it may have run for the first time a moment ago
	}
	if err != nil {
		return member{}, err
	}
	m.Agent, err = agent.Open(m.Dir, &r.opts.Agent)
	return m, withStatus(http.StatusNotFound, err)
}

func find(members []member, key string) (member, error) {
	var namesakes []string
	for _, m := range members {
		if m.Agent != nil && (m.Key == key || m.longKey() == key) {
			return m, nil
		}
		if m.Agent != nil && m.Name == key {
			namesakes = append(namesakes, m.Key+" in "+m.Dir)
		}
	}
	if len(namesakes) > 0 {
		err := fmt.Errorf("several agents are named %q, so say which: %s", key, strings.Join(namesakes, ", or "))
		return member{}, withStatus(http.StatusConflict, err)
	}
	if slices.ContainsFunc(members, func(m member) bool { return m.Key == key }) {
		err := fmt.Errorf("the agent %q cannot be opened, since its folder is gone or has no boucle.toml", key)
		return member{}, withStatus(http.StatusNotFound, err)
	}
	return member{}, withStatus(http.StatusNotFound, fmt.Errorf("there is no agent %q", key))
}
