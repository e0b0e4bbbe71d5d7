// Package schedule installs an agent and its watchdog with launchd, systemd or cron.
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
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/proc"
)

// Errors to which the command adds what to do, under its own name.
var (
	// ErrNoScheduler means that the machine has none of the methods.
	ErrNoScheduler = errors.New("this machine has neither a systemd user session nor cron")
	// ErrNotWholeMinutes means that no scheduler can keep to an interval.
	ErrNotWholeMinutes = errors.New("a scheduler counts whole minutes")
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

// minutes lists the minutes of each hour at which j starts.
func (j Job) minutes() []string {
	var list []string
	for minute := j.Offset; minute < minutesInHour; minute += j.Tick {
		list = append(list, strconv.Itoa(minute))
	}
	return list
}

// Tick returns the minutes between the ticks that serve interval: the greatest
// number that divides both the interval and an hour.
func Tick(interval time.Duration) (int, error) {
	if interval < time.Minute || interval%time.Minute != 0 {
		return 0, fmt.Errorf("%w, and cannot keep to %v", ErrNotWholeMinutes, interval)
	}
	minutes := int64(interval / time.Minute)
	tick := int64(60)
	for 60%tick != 0 || minutes%tick != 0 {
		tick--
	}
	return int(tick), nil
}

// A File is what a scheduler is given. For cron, Path is not a file's but "crontab".
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// A scheduler is all that differs between launchd, systemd and cron.
type scheduler interface {
	// render spells a job as the scheduler reads it.
	render(j Job) []File
	// load tells the scheduler of a job whose files have been written.
	load(ctx context.Context, j Job) error
	// unload makes it forget the job, if it has it.
	unload(ctx context.Context, name string) error
	// loaded asks whether it has the job.
	loaded(ctx context.Context, name string) bool
}

// A Method is one scheduler.
type Method struct {
	Name string
	// program is what a machine that has the scheduler has on its PATH.
	program   string
	scheduler scheduler
	// stopsRunningJobs says that replacing or removing a job ends its process.
	stopsRunningJobs bool
}

var methods = []Method{
	{Name: "launchd", program: "launchctl", scheduler: launchd{}, stopsRunningJobs: true},
	{Name: "systemd", program: "systemctl", scheduler: systemd{}},
	{Name: "cron", program: "crontab", scheduler: cron{}},
}

// Find returns the method of that name or, for "", the one that this machine has.
func Find(ctx context.Context, name string) (Method, error) {
	if name == "" {
		return findHere(ctx)
	}
	for _, method := range methods {
		if strings.EqualFold(method.Name, name) {
			return method, nil
		}
	}
	return Method{}, fmt.Errorf("the method is %q: use launchd, systemd or cron", name)
}

func findHere(ctx context.Context) (Method, error) {
	switch {
	case runtime.GOOS == "darwin":
		return Find(ctx, "launchd")
	case succeeds(ctx, "systemctl", "--user", "show-environment"):
		return Find(ctx, "systemd")
	case isHere("cron"):
		return Find(ctx, "cron")
	}
	return Method{}, ErrNoScheduler
}

// isHere reports whether this machine has the program of the named method.
func isHere(name string) bool {
	for _, method := range methods {
		if method.Name == name {
			_, err := exec.LookPath(method.program)
			return err == nil
		}
	}
	return false
}

// Files returns what Install would give the scheduler.
func (m Method) Files(j Job) ([]File, error) {
	if strings.ContainsFunc(strings.Join(j.Args, " ")+j.Log, unicode.IsControl) {
		return nil, errors.New(
			"a path holds a line break or another control character, which no scheduler can take: rename it")
	}
	return m.scheduler.render(j), nil
}

// Install adds the job, or replaces the one of that name.
func (m Method) Install(ctx context.Context, j Job) error {
	files, err := m.Files(j)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !filepath.IsAbs(file.Path) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
			return err
		}
		opts := atomicfile.Options{Mode: 0o644, KeepMode: true}
		if err := atomicfile.WriteFile(file.Path, []byte(file.Content), opts); err != nil {
			return err
		}
	}
	return m.scheduler.load(ctx, j)
}

// Remove takes away the job of that name, if there is one.
func (m Method) Remove(ctx context.Context, name string) error {
	if err := m.scheduler.unload(ctx, name); err != nil {
		return err
	}
	for _, path := range m.paths(name) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// paths lists the files that the scheduler reads the named job from.
func (m Method) paths(name string) []string {
	var paths []string
	// A job's paths depend on its name alone, so any tick will do.
	for _, file := range m.scheduler.render(Job{Name: name, Tick: 60}) {
		if filepath.IsAbs(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// hasFiles reports whether the named job has a file, whether or not it is loaded.
func (m Method) hasFiles(name string) bool { return slices.ContainsFunc(m.paths(name), exists) }

// hasAsIs reports whether the scheduler has the job, with just the files that Install would write.
func (m Method) hasAsIs(ctx context.Context, j Job) bool {
	for _, file := range m.scheduler.render(j) {
		if content, _ := os.ReadFile(file.Path); string(content) != file.Content {
			return false
		}
	}
	return m.Installed(ctx, j.Name)
}

// Installed asks the scheduler whether it has a job of that name.
func (m Method) Installed(ctx context.Context, name string) bool {
	return m.scheduler.loaded(ctx, name)
}

// run runs a scheduler's program, with its messages in English, and returns its output.
func run(ctx context.Context, input string, args ...string) (string, error) {
	var stdout strings.Builder
	stderr := &proc.Tail{Max: 1000}
	code, err := proc.Run(ctx, proc.Cmd{
		Args:    args,
		Env:     append(os.Environ(), "LC_ALL=C"),
		Stdin:   strings.NewReader(input),
		Stdout:  &stdout,
		Stderr:  stderr,
		Timeout: time.Minute,
	})
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	if code != 0 {
		return "", fmt.Errorf("%s: %w", strings.Join(args, " "), &proc.ExitError{Code: code, Stderr: stderr.String()})
	}
	return stdout.String(), nil
}

func succeeds(ctx context.Context, args ...string) bool {
	_, err := run(ctx, "", args...)
	return err == nil
}
