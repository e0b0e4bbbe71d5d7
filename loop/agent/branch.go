package agent

import "context"

// UseBranch makes branch the agent's, in each of its checkouts that has it checked
// out, and returns their folders. It is a person's decision.
func (a *Agent) UseBranch(ctx context.Context, branch string) ([]string, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return nil, err
	}
	l, err := a.Loop()
	if err != nil {
		return nil, err
	}
	return l.UseBranch(ctx, branch)
}
