package alert

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// errUnsavableState marks trouble with the State itself, such as a full disk.
var errUnsavableState = errors.New("the agent's state cannot be saved")

// stateAlertFlags are the files in the agent folder that say, by being there
// and empty, that a person was told that the state cannot be saved. The time of
// the file is that of the alert. The log cannot hold this, since it is part of
// the state, but even a full disk has room for an empty file.
//
// Only the first is ever written. The second is the flag of the first release,
// and may be there if the program was upgraded while the disk was full.
var stateAlertFlags = []string{layout.StateAlertFile, layout.OlderStateAlertFile}

// alertUnsavableState alerts at once, since failures cannot be counted, and
// then at most once a day.
func (a Alerter) alertUnsavableState(ctx context.Context, it *boucle.Iteration, cause error) error {
	if storedtime.Age(stateAlertSent(it.Dir)) < day {
		return nil
	}
	delivered, err := a.Send(ctx, unsavableStateMessage(it, cause))
	if delivered {
		setStateAlertFlag(it.Dir)
	}
	return err
}

// announceWithoutLog sends the announcements that the log had no room for. A trouble is raised again
// while it lasts, but an announcement comes only once.
func (a Alerter) announceWithoutLog(ctx context.Context, end ending) error {
	var messages []Message
	for _, news := range end.record.Announcements {
		messages = append(messages, end.announcementMessage(news))
	}
	if len(messages) == 0 {
		return nil
	}
	_, err := a.send(ctx, messages...)
	return err
}

// stateAlertSent returns when the flag was set, or zero if it is not set.
func stateAlertSent(dir string) time.Time {
	for _, name := range stateAlertFlags {
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		if info.Size() == 0 {
			return info.ModTime().UTC()
		}
	}
	return time.Time{}
}

// setStateAlertFlag ignores errors: without the flag, the alert is only repeated.
func setStateAlertFlag(dir string) {
	clearStateAlertFlag(dir)
	// The open is exclusive, so it cannot follow a link to somewhere else.
	flag, err := os.OpenFile(filepath.Join(dir, layout.StateAlertFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return
	}
	_ = flag.Close()
}

func clearStateAlertFlag(dir string) {
	for _, name := range stateAlertFlags {
		_ = os.Remove(filepath.Join(dir, name)) // usually there is none
	}
}
