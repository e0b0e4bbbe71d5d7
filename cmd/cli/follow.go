package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/boucle-go/boucle/internal/transcript"
	"github.com/boucle-go/boucle/loop"
)

// followPause is the time between two looks at a running iteration.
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

	var lines *transcript.Follower
	for v.ctx.Err() == nil {
		// The status is read first, so that an ended iteration's last lines are printed.
		status, err := l.Status()
		if err != nil {
			return err
		}
		if lines == nil {
			// There is no transcript until the model is called.
			if f, err := os.Open(l.TranscriptFile(id)); err == nil {
				defer f.Close()
				lines = transcript.NewFollower(f)
			}
		}
		if lines != nil && !v.json {
			printNewLines(lines)
		}
		if status.Killed != nil && status.Killed.ID == id {
			return fmt.Errorf("iteration %s was killed: the next run recovers it", id)
		}
		if status.Running == nil || status.Running.ID != id {
			return v.showRecord(id)
		}
		time.Sleep(followPause)
	}
	return nil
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

func printNewLines(lines *transcript.Follower) {
	for {
		line, ok := lines.Next()
		if !ok {
			return
		}
		printf("%s", line)
	}
}
