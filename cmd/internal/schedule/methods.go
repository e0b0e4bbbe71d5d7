package schedule

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/lock"
)

func domain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func succeeds(ctx context.Context, args ...string) bool {
	_, err := run(ctx, "", args...)
	return err == nil
}

var launchd = Method{
	Name: "launchd",
	render: func(j Job) []File {
		var args, times string
		for _, arg := range j.Args {
			args += "    <string>" + html.EscapeString(arg) + "</string>\n"
		}
		for _, m := range j.minutes() {
			times += "    <dict><key>Minute</key><integer>" + m + "</integer></dict>\n"
		}
		return []File{{paths.Expand("~/Library/LaunchAgents/" + j.Name + ".plist"), fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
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
`, j.Name, args, times, html.EscapeString(j.Log))}}
	},
	load: func(ctx context.Context, j Job, files []File) error {
		succeeds(ctx, "launchctl", "bootout", domain()+"/"+j.Name) // it fails the first time
		if _, err := run(ctx, "", "launchctl", "bootstrap", domain(), files[0].Path); err != nil {
			return fmt.Errorf("%w; launchd agents need a login at the screen: log in there, or use --method cron", err)
		}
		return nil
	},
	unload: func(ctx context.Context, j Job, _ []File) (err error) {
		if succeeds(ctx, "launchctl", "print", domain()+"/"+j.Name) {
			_, err = run(ctx, "", "launchctl", "bootout", domain()+"/"+j.Name)
		}
		return err
	},
	loaded: func(ctx context.Context, j Job) bool { return succeeds(ctx, "launchctl", "print", domain()+"/"+j.Name) },
}

var systemd = Method{
	Name: "systemd",
	render: func(j Job) []File {
		// The program's own path may hold no quote or "$", but an argument of env may.
		command := "/usr/bin/env"
		for _, arg := range j.Args {
			command += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(arg) + `"`
		}
		unit := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), paths.Expand("~/.config")), "systemd", "user", j.Name)
		return []File{
			// One hang would stop every later run. This is far past any deadline of the loop's own.
			{unit + ".service", fmt.Sprintf("[Unit]\nDescription=%s\n\n[Service]\nType=oneshot\nExecStart=%s\nTimeoutStartSec=2d\nKillMode=mixed\n", j.Name, command)},
			{unit + ".timer", fmt.Sprintf("[Unit]\nDescription=%s\n\n[Timer]\nOnCalendar=*:%s\nAccuracySec=1s\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n", j.Name, strings.Join(j.minutes(), ","))},
		}
	},
	load: func(ctx context.Context, j Job, _ []File) (err error) {
		for _, args := range [][]string{{"daemon-reload"}, {"enable", j.Name + ".timer"}, {"restart", j.Name + ".timer"}} {
			if err == nil {
				_, err = run(ctx, "", append([]string{"systemctl", "--user"}, args...)...)
			}
		}
		return err
	},
	unload: func(ctx context.Context, j Job, files []File) (err error) {
		if _, missing := os.Stat(files[1].Path); missing == nil {
			_, err = run(ctx, "", "systemctl", "--user", "disable", "--now", j.Name+".timer")
		}
		return err
	},
	loaded: func(ctx context.Context, j Job) bool {
		return succeeds(ctx, "systemctl", "--user", "is-active", j.Name+".timer")
	},
}

var cron = Method{
	Name: "cron",
	render: func(j Job) []File {
		// Outside quotes, "\%" is "%" whether or not this cron removes the backslash.
		quote := func(s string) string { return "'" + strings.NewReplacer("'", `'\''`, "%", `'\%'`).Replace(s) + "'" }
		line := fmt.Sprintf("%d-59/%d * * * *", j.Offset, j.Tick)
		for _, arg := range j.Args {
			line += " " + quote(arg)
		}
		return []File{{"crontab", line + " >>" + quote(j.Log) + " 2>&1 # " + j.Name + "\n"}}
	},
	load: func(ctx context.Context, j Job, files []File) error {
		if len(files[0].Content) > 990 {
			return fmt.Errorf("the line would be %d characters long, and cron takes 990: use shorter paths", len(files[0].Content))
		}
		return editCrontab(ctx, j.Name, files[0].Content)
	},
	unload: func(ctx context.Context, j Job, _ []File) error { return editCrontab(ctx, j.Name, "") },
	loaded: func(ctx context.Context, j Job) bool {
		table, _ := run(ctx, "", "crontab", "-l")
		for line := range strings.Lines(table) {
			if isJob(line, j.Name) && !strings.HasPrefix(line, "#") {
				return true
			}
		}
		return false
	},
}

func isJob(line, name string) bool { return strings.HasSuffix(strings.TrimSpace(line), " # "+name) }

// editCrontab replaces the job's line, and leaves every other as it is.
func editCrontab(ctx context.Context, name, entry string) error {
	turn := paths.Expand("~/.cache/boucle/crontab")
	if err := os.MkdirAll(turn, 0o700); err != nil {
		return err
	}
	held, err := lock.Wait(ctx, turn)
	if err != nil {
		return err
	}
	defer held.Release()
	old, err := run(ctx, "", "crontab", "-l")
	// Any other failure must not be taken for an empty table, which would erase the real one.
	if err != nil && !strings.Contains(err.Error(), "no crontab for") && !strings.Contains(err.Error(), "No such file") {
		return err
	}
	table := ""
	for line := range strings.Lines(old) {
		if isJob(line, name) {
			table, entry = table+entry, ""
		} else {
			table += strings.TrimSuffix(line, "\n") + "\n"
		}
	}
	if table += entry; table == old {
		return nil
	}
	_, err = run(ctx, table, "crontab", "-")
	return err
}
