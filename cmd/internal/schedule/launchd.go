package schedule

import (
	"context"
	"fmt"
	"html"
	"os"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
)

// launchd runs a job as a LaunchAgent of the user who is logged in at the screen.
type launchd struct{}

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

func (l launchd) load(ctx context.Context, j Job) error {
	_, _ = run(ctx, "", "launchctl", "bootout", l.service(j.Name)) // it fails the first time
	if _, err := run(ctx, "", "launchctl", "bootstrap", l.domain(), l.path(j.Name)); err != nil {
		return fmt.Errorf("%w; launchd agents need a login at the screen: log in there, or use --method cron", err)
	}
	return nil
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
