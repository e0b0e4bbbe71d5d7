package serve

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/loop/agent"
)

// surveyPatience is how long the first page waits for an agent, whose disk may have stopped answering.
const surveyPatience = 5 * time.Second

// A summary is what the first page shows of one agent.
type summary struct {
	member
	Status agent.Status
	// waiting is what waits for a person. It is empty for an agent that cannot be opened.
	waiting []inbox.Item
}

type homePage struct {
	frame
	Inbox inboxView
	// Agents has those in trouble first. Gone are those whose folders were deleted or moved.
	Agents, Gone []summary
	// Troubled are the agents that are not healthy.
	Troubled []summary
}

func (s *Server) showHome(v *visit) error {
	members := s.roster.refresh()
	page := homePage{frame: s.frame(v, "")}
	page.Events = "/events?seen=" + stampOf(members)
	var healthy []summary
	all := survey(v.ctx, members)
	for _, one := range all {
		switch {
		case !one.Status.Healthy:
			page.Troubled = append(page.Troubled, one)
		case one.Status.State == agent.HealthGone:
			page.Gone = append(page.Gone, one)
		default:
			healthy = append(healthy, one)
		}
	}
	page.Agents = slices.Concat(page.Troubled, healthy)
	page.Inbox = newInboxView(v.ctx, all, "/")
	page.Title = headline(page.Inbox.Count + len(page.Troubled))
	if len(page.Agents) == 0 {
		page.Title = "No agents yet"
	}
	return s.render(v, "home", page)
}

func headline(needs int) string {
	switch needs {
	case 0:
		return "Nothing needs you"
	case 1:
		return "1 thing needs you"
	}
	return fmt.Sprintf("%d things need you", needs)
}

// survey asks all the agents at once. One that hangs or panics shows as unhealthy, and holds up no other.
func survey(ctx context.Context, members []member) []summary {
	ctx, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	answers := make([]chan summary, len(members))
	for i, m := range members {
		answers[i] = make(chan summary, 1)
		go func() {
			err := panics.Catch(func() error {
				answers[i] <- summarize(ctx, m)
				return nil
			})
			if err != nil {
				answers[i] <- unreadable(m, err)
			}
		}()
	}
	var all []summary
	for i, m := range members {
		all = append(all, await(ctx, m, answers[i]))
	}
	return all
}

// await prefers an answer that has come to the end of ctx.
func await(ctx context.Context, m member, answer <-chan summary) summary {
	select {
	case one := <-answer:
		return one
	case <-ctx.Done():
	}
	if len(answer) > 0 {
		return <-answer
	}
	return unreadable(m, fmt.Errorf("it has not answered in %v", surveyPatience))
}

func summarize(ctx context.Context, m member) summary {
	one := summary{member: m, Status: m.Status(ctx)}
	if m.Agent != nil && one.Status.Inbox > 0 {
		one.waiting, _ = m.Agent.Waiting(ctx) // the status warns of the error
	}
	return one
}

func unreadable(m member, err error) summary {
	health := agent.Health{State: agent.HealthFailing, Detail: "its state cannot be read: " + err.Error()}
	return summary{member: m, Status: agent.Status{Agent: m.Name, Dir: m.Dir, Health: health}}
}
