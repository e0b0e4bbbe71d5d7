package serve

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/hooks/inbox/telegram"
	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/loop/agent"
)

// rosterRefresh is how often the server looks for agents that have come or gone.
const rosterRefresh = 5 * time.Second

// wakeAgents attends to each agent that is this program's, until ctx ends and their runs have ended.
func (s *Server) wakeAgents(ctx context.Context) {
	var attendants sync.WaitGroup
	defer attendants.Wait()
	dismiss := map[string]context.CancelFunc{} // by folder
	passedOver := map[string]string{}          // the reason that was logged, by folder
	for members := s.roster.current(); ctx.Err() == nil; members = s.roster.refresh() {
		var dirs []string
		for _, m := range members {
			if m.Agent == nil {
				continue
			}
			if why := m.whyNotWoken(); why != "" {
				if passedOver[m.Dir] != why {
					s.opts.Log.Info(m.Key + ": " + why)
				}
				passedOver[m.Dir] = why
				continue
			}
			dirs = append(dirs, m.Dir)
			if dismiss[m.Dir] != nil {
				continue
			}
			own, cancel := context.WithCancel(ctx)
			dismiss[m.Dir] = cancel
			attendants.Go(func() { s.attend(own, ctx, m) })
			attendants.Go(func() { s.watch(own, m) })
		}
		maps.DeleteFunc(dismiss, func(dir string, cancel context.CancelFunc) bool {
			isGone := !slices.Contains(dirs, dir)
			if isGone {
				cancel()
			}
			return isGone
		})
		pace.Sleep(ctx, rosterRefresh)
	}
}

// attend wakes one agent until ctx ends. A run that has begun is stopped only by serverCtx.
func (s *Server) attend(ctx, serverCtx context.Context, m member) {
	opts := &agent.AttendOptions{
		Options:      s.opts.Agent,
		KeepInterval: s.opts.KeepInterval,
		Since:        s.started,
		Start:        func(_ context.Context, a *agent.Agent) error { return s.runInChild(serverCtx, a) },
	}
	opts.Customize = func(a *agent.Agent) error {
		useJobsChatToken(a)
		if s.opts.Agent.Customize == nil {
			return nil
		}
		return s.opts.Agent.Customize(a)
	}
	if s.opts.KeepInterval {
		s.opts.Log.Info("keeping the interval of "+m.Key, "folder", m.Dir)
	}
	for {
		err := agent.Attend(ctx, m.Dir, opts)
		if ctx.Err() != nil {
			return
		}
		s.opts.Log.Warn(m.Key + " is not woken for now: " + err.Error())
		pace.Sleep(ctx, rosterRefresh)
	}
}

// useJobsChatToken gives the chat the token that the agent's scheduled job has. The server's
// own environment cannot hold those of several agents, which may use one name for theirs.
func useJobsChatToken(a *agent.Agent) {
	bot, isTelegram := a.Inbox.Chat.(telegram.Bot)
	variable, isVariable := bot.Credential.(credentials.Env)
	if !isTelegram || !isVariable || jobEnvFile(a) == "" {
		return
	}
	bot.Credential = boucle.CredentialFunc(func(ctx context.Context) (boucle.Credential, error) {
		vars, _ := schedule.ReadEnv(jobEnvFile(a)) // each run warns of a line that cannot be read
		if token := vars[string(variable)]; token != "" {
			return boucle.NewCredential(token, time.Time{}), nil
		}
		return variable.Credential(ctx)
	})
	a.Inbox.Chat = bot
}

// watch takes the place of the watchdog, for an agent whose interval the server keeps.
func (s *Server) watch(ctx context.Context, m member) {
	for s.opts.KeepInterval && pace.Sleep(ctx, agent.WatchdogInterval) {
		a, err := agent.Open(m.Dir, &s.opts.Agent)
		if err != nil || a.Plan().Method != "" {
			continue // the attendant reports the error, and a schedule has a watchdog of its own
		}
		if _, err := a.Watchdog(ctx); err != nil {
			s.opts.Log.Warn(m.Key + ": " + err.Error())
		}
	}
}
