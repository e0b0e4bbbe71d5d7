package schedule

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
)

// systemd runs a job as a service and a timer of the user's.
type systemd struct{}

// serviceFormat has a timeout because one hang would stop every later run. Two
// days is far past any deadline of the loop's own.
const serviceFormat = `[Unit]
Description=%s

[Service]
Type=oneshot
ExecStart=%s
TimeoutStartSec=2d
KillMode=mixed
`

const timerFormat = `[Unit]
Description=%s

[Timer]
OnCalendar=*:%s
AccuracySec=1s
Persistent=true

[Install]
WantedBy=timers.target
`

func (systemd) path(unit string) string {
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), paths.Expand("~/.config"))
	return filepath.Join(configHome, "systemd", "user", unit)
}

func (s systemd) render(j Job) []File {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$")
	// The program's own path may hold no quote or "$", but an argument of env may.
	command := "/usr/bin/env"
	for _, arg := range j.Args {
		command += ` "` + escape.Replace(arg) + `"`
	}
	return []File{
		{Path: s.path(j.Name + ".service"), Content: fmt.Sprintf(serviceFormat, j.Name, command)},
		{Path: s.path(j.Name + ".timer"), Content: fmt.Sprintf(timerFormat, j.Name, strings.Join(j.minutes(), ","))},
	}
}

func (s systemd) load(ctx context.Context, j Job) error {
	if err := s.control(ctx, "daemon-reload"); err != nil {
		return err
	}
	if err := s.control(ctx, "enable", j.Name+".timer"); err != nil {
		return err
	}
	return s.control(ctx, "restart", j.Name+".timer")
}

func (s systemd) unload(ctx context.Context, name string) error {
	if !exists(s.path(name + ".timer")) {
		return nil
	}
	return s.control(ctx, "disable", "--now", name+".timer")
}

func (s systemd) loaded(ctx context.Context, name string) bool {
	return s.control(ctx, "is-active", name+".timer") == nil
}

func (systemd) control(ctx context.Context, args ...string) error {
	_, err := run(ctx, "", append([]string{"systemctl", "--user"}, args...)...)
	return err
}

// stopsAtLogout reports whether systemd ends this user's timers when they log out.
func stopsAtLogout() bool {
	u, err := user.Current()
	return err == nil && !exists("/var/lib/systemd/linger/"+u.Username)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
