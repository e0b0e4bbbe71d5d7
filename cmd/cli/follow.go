package cli

import (
	"time"

	"github.com/boucle-go/boucle/loop"
)

// followPause is the time between two looks for an iteration.
const followPause = 100 * time.Millisecond

// follow prints what the model does in the running iteration, or the next, and
// then that iteration's record.
func (v *invocation) follow() error {
	l, err := v.agent.Loop()
	if err != nil {
		return err
	}
	id, err := v.awaitIteration(l)
	if err != nil || id == "" {
		return err
	}
	v.log.Info("following " + id)

	err = v.agent.Follow(v.ctx, id, func(line string) {
		if !v.json {
			printf("%s\n", line)
		}
	})
	if v.ctx.Err() != nil {
		return nil // an interrupt is how a person ends it
	}
	if err != nil {
		return err
	}
	return v.showRecord(id)
}

// awaitIteration returns the id of the running iteration, once there is one. It
// returns "" if the command is interrupted first.
func (v *invocation) awaitIteration(l *loop.Loop) (string, error) {
	for looks := 0; v.ctx.Err() == nil; looks++ {
		status, err := l.Status()
		if err != nil {
			return "", err
		}
		if status.Running != nil {
			return status.Running.ID, nil
		}
		if looks == 0 {
			v.log.Info("waiting for an iteration to start")
		}
		time.Sleep(followPause)
	}
	return "", nil
}
