// Package schedule installs jobs with launchd, systemd or cron.
//
// Every job ticks by the calendar, since such a timer fires when a laptop
// wakes. For an interval that no calendar can say, the job ticks faster and
// decides for itself whether a run is due.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/renameio/v2"

	"github.com/boucle-go/boucle/internal/proc"
)

// A Job is a command to be started regularly.
type Job struct {
	// Name holds only letters, digits and "-".
	Name string
	Args []string
	// Tick divides an hour, and Offset is less than it. Both are in minutes.
	Tick, Offset int
	// Log takes the output, where the scheduler keeps none.
	Log string
}

func (j Job) minutes() (list []string) {
	for m := j.Offset; m < 60; m += j.Tick {
		list = append(list, strconv.Itoa(m))
	}
	return list
}

// Tick returns the minutes between the ticks that serve interval.
func Tick(interval time.Duration) (int, error) {
	if interval < time.Minute || interval%time.Minute != 0 {
		return 0, fmt.Errorf(`a scheduler counts whole minutes, and cannot keep to %v: use "boucle run --every %[1]v"`, interval)
	}
	tick := 60
	for rest := int(interval / time.Minute); rest != 0; {
		tick, rest = rest, tick%rest
	}
	return tick, nil
}

// A File is what a scheduler is given.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// A Method is one scheduler.
type Method struct {
	Name string
	// render spells a job, and load and unload tell the scheduler of it.
	render       func(Job) []File
	load, unload func(context.Context, Job, []File) error
	loaded       func(context.Context, Job) bool
}

// Find returns the method of that name or, for "", the one that this machine has.
func Find(ctx context.Context, name string) (Method, error) {
	if name == "" {
		_, noCron := exec.LookPath("crontab")
		if runtime.GOOS == "darwin" {
			name = "launchd"
		} else if _, err := run(ctx, "", "systemctl", "--user", "show-environment"); err == nil {
			name = "systemd"
		} else if noCron == nil {
			name = "cron"
		} else {
			return Method{}, errors.New(`this machine has neither a systemd user session nor cron: install cron, or keep "boucle run --every 15m" running`)
		}
	}
	for _, m := range []Method{launchd, systemd, cron} {
		if strings.EqualFold(m.Name, name) {
			return m, nil
		}
	}
	return Method{}, fmt.Errorf("the method is %q: use launchd, systemd or cron", name)
}

// Files returns what Install would give the scheduler.
func (m Method) Files(j Job) ([]File, error) {
	if all := strings.Join(j.Args, " ") + j.Log; strings.ContainsFunc(all, unicode.IsControl) {
		return nil, errors.New("a path holds a line break or another control character, which no scheduler can take: rename it")
	}
	return m.render(j), nil
}

// Install adds the job, or replaces the one of that name.
func (m Method) Install(ctx context.Context, j Job) error {
	files, err := m.Files(j)
	for _, f := range files {
		if err == nil && filepath.IsAbs(f.Path) {
			err = errors.Join(os.MkdirAll(filepath.Dir(f.Path), 0o755), renameio.WriteFile(f.Path, []byte(f.Content), 0o644))
		}
	}
	if err != nil {
		return err
	}
	return m.load(ctx, j, files)
}

// Remove takes away the job of that name, if there is one.
func (m Method) Remove(ctx context.Context, name string) error {
	j := Job{Name: name, Tick: 60}
	files := m.render(j)
	if err := m.unload(ctx, j, files); err != nil {
		return err
	}
	for _, f := range files {
		if !filepath.IsAbs(f.Path) {
			continue
		}
		if err := os.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Installed asks the scheduler whether it has a job of that name.
func (m Method) Installed(ctx context.Context, name string) bool {
	return m.loaded(ctx, Job{Name: name})
}

func run(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	stderr := &proc.Tail{Max: 1000}
	code, err := proc.Run(ctx, proc.Cmd{Args: args, Env: append(os.Environ(), "LC_ALL=C"), Stdin: strings.NewReader(input), Stdout: &out, Stderr: stderr, Timeout: time.Minute})
	if err == nil && code != 0 {
		err = &proc.ExitError{Code: code, Stderr: stderr.String()}
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	return out.String(), nil
}

// IfHere returns name if this machine has that scheduler, and otherwise "": a
// configuration travels between machines.
func IfHere(name string) string {
	if _, err := exec.LookPath(map[string]string{"launchd": "launchctl", "systemd": "systemctl", "cron": "crontab"}[name]); err != nil {
		return ""
	}
	return name
}
