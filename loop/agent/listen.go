package agent

import (
	"context"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// A chatListener is a goroutine that listens to an agent's chat, outside any run.
type chatListener struct {
	// configured is the time of the boucle.toml that its agent was wired from.
	configured time.Time
	cancel     context.CancelFunc
	done       chan struct{}
}

// listen starts a listener, which passes each error to log unless it repeats the one before.
func (a *Agent) listen(ctx context.Context, log func(message string)) *chatListener {
	ctx, cancel := context.WithCancel(ctx)
	l := &chatListener{configured: a.configTime(), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(l.done)
		if a.Inbox == nil || a.Inbox.Chat == nil {
			return
		}
		ctx, it := a.standIn(ctx)
		last := ""
		a.Inbox.Listen(ctx, it, func(err error) {
			if err.Error() != last {
				log(err.Error())
			}
			last = err.Error()
		})
	}()
	return l
}

func (a *Agent) configTime() time.Time { return modTime(filepath.Join(a.Config.Dir, config.FileName)) }

// renew returns l or, if boucle.toml has changed, a listener for a in its place. L may be nil.
func (l *chatListener) renew(ctx context.Context, a *Agent) *chatListener {
	// An agent that is wired from the last good copy does not have the change yet.
	if l != nil && (a.LastGood || l.configured.Equal(a.configTime())) {
		return l
	}
	l.stop()
	fresh := a.listen(ctx, func(message string) { a.logger().Warn(message) })
	if a.LastGood {
		fresh.configured = time.Time{}
	}
	return fresh
}

// stop returns when the goroutine has ended. L may be nil.
func (l *chatListener) stop() {
	if l != nil {
		l.cancel()
		<-l.done
	}
}
