package agent

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/transcript"
)

// followPause is the time between two looks at a running iteration.
const followPause = 100 * time.Millisecond

// Follow passes each what the model says and does in the iteration with that id, line by line from its
// start, in whichever process that runs. It returns when the iteration has ended, or with an error if
// that was killed or ctx ends first.
func (a *Agent) Follow(ctx context.Context, id string, each func(line string)) error {
	l, err := a.Loop()
	if err != nil {
		return err
	}
	var lines *transcript.Follower
	for {
		// The status is read first, so that an ended iteration's last lines are passed on.
		status, err := l.Status()
		if err != nil {
			return err
		}
		if lines == nil {
			// There is no transcript until the model is called.
			if file, err := os.Open(l.TranscriptFile(id)); err == nil {
				defer file.Close()
				lines = transcript.NewFollower(file)
			}
		}
		passOnNewLines(lines, each)
		if status.Killed != nil && status.Killed.ID == id {
			return fmt.Errorf("iteration %s was killed: the next run recovers it", id)
		}
		if status.Running == nil || status.Running.ID != id {
			return nil
		}
		if !pace.Sleep(ctx, followPause) {
			return ctx.Err()
		}
	}
}

// passOnNewLines does nothing if lines is nil.
func passOnNewLines(lines *transcript.Follower, each func(string)) {
	for lines != nil {
		line, ok := lines.Next()
		if !ok {
			return
		}
		each(strings.TrimSuffix(line, "\n"))
	}
}
