package schedule

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
)

// launchd runs a job as a LaunchAgent of the user who is logged in at the screen.
type launchd struct{}

// The retries of bootstrap. Users have measured about five seconds of refusals.
const (
	bootstrapPatience = 30 * time.Second
	bootstrapPause    = 500 * time.Millisecond
)

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>StartCalendarInterval</key>
  <array>
%s  </array>
  <key>StandardOutPath</key><string>%s</string>
  <key>StandardErrorPath</key><string>%[4]s</string>
</dict>
</plist>
`

func (launchd) path(name string) string {
	return paths.Expand("~/Library/LaunchAgents/" + name + ".plist")
}

func (launchd) domain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func (l launchd) service(name string) string { return l.domain() + "/" + name }

func (l launchd) render(j Job) []File {
	var args, times strings.Builder
	for _, arg := range j.Args {
		fmt.Fprintf(&args, "    <string>%s</string>\n", html.EscapeString(arg))
	}
	for _, minute := range j.minutes() {
		fmt.Fprintf(&times, "    <dict><key>Minute</key><integer>%s</integer></dict>\n", minute)
	}
	plist := fmt.Sprintf(plistFormat, j.Name, args.String(), times.String(), html.EscapeString(j.Log))
	return []File{{Path: l.path(j.Name), Content: plist}}
}

// load retries, since launchd goes on clearing a job away for some seconds after
// bootout has returned, and refuses one of that name until then.
func (l launchd) load(ctx context.Context, j Job) error {
	_, _ = run(ctx, "", "launchctl", "bootout", l.service(j.Name)) // it fails the first time

	// The old job is gone now, so an interrupt must not leave the agent with none.
	ctx = context.WithoutCancel(ctx)
	deadline := time.Now().Add(bootstrapPatience)
	for {
		_, err := run(ctx, "", "launchctl", "bootstrap", l.domain(), l.path(j.Name))
		if err == nil {
			return nil
		}
		if !isStillClearing(err) || time.Now().After(deadline) {
			return fmt.Errorf("%w; the job %s is not loaded. launchd agents need a login at the screen: "+
				"log in there and schedule the agent again, or use --method cron", err, j.Name)
		}
		time.Sleep(bootstrapPause)
	}
}

// isStillClearing reports whether bootstrap has failed as it does just after bootout.
func isStillClearing(err error) bool {
	const inputOutputError, alreadyInProgress = 5, 37
	exit, ok := errors.AsType[*proc.ExitError](err)
	if !ok {
		return false
	}
	return exit.Code == inputOutputError || exit.Code == alreadyInProgress || strings.Contains(exit.Stderr, "failed: 5")
}

// running reports whether the job has a process now.
func (l launchd) running(ctx context.Context, name string) bool {
	description, _ := run(ctx, "", "launchctl", "print", l.service(name)) // a job that is not loaded has none
	return strings.Contains(description, "state = running")
}

func (l launchd) unload(ctx context.Context, name string) error {
	if !l.loaded(ctx, name) {
		return nil
	}
	_, err := run(ctx, "", "launchctl", "bootout", l.service(name))
	return err
}

func (l launchd) loaded(ctx context.Context, name string) bool {
	return succeeds(ctx, "launchctl", "print", l.service(name))
}
