package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

// An app is one invocation.
type app struct {
	ctx           context.Context
	log           *slog.Logger
	root, envFile string
	json, started bool

	// These are set by open.
	*agent.Agent
	loop *loop.Loop
	it   *boucle.Iteration
}

func (a *app) findRoot() (string, error) {
	if a.root != "" {
		return paths.Expand(a.root), nil
	}
	here, err := os.Getwd()
	if dir, ok := config.Find(here); ok && err == nil {
		return dir, nil
	}
	if dir := os.Getenv("BOUCLE_ROOT"); dir != "" {
		return dir, nil
	}
	return "", errors.New(`there is no boucle.toml here or above: run "boucle init", or name the agent folder with --root`)
}

// open loads the agent, even if its configuration is broken.
func (a *app) open() error {
	dir, err := a.findRoot()
	if err != nil {
		return err
	}
	opened, err := agent.Open(dir, nil)
	if err != nil {
		return err
	}
	a.Agent = opened
	if a.Config.Logger = a.log; isTerminal(os.Stderr) {
		a.Config.OnEvent = func(e boucle.Event) {
			if line := text.Line(e.Tool+" "+e.Text, 160); line != "" {
				fmt.Fprintln(os.Stderr, "  »", line)
			}
		}
	}
	a.it = a.Iteration(a.ctx)
	a.it.ID = os.Getenv("BOUCLE_ITERATION")
	a.ctx = boucle.NewContext(a.ctx, a.it)
	a.loop, err = loop.New(a.Config)
	return err
}

// onAgent makes a command that needs a sound configuration.
func (a *app) onAgent(use, short, example string, args cobra.PositionalArgs, run func([]string) error) *cobra.Command {
	return a.onAnyAgent(use, short, example, args, func(args []string) error {
		if a.Err != nil {
			return a.Err
		}
		return run(args)
	})
}

// onAnyAgent makes a command that has to work when the configuration does not.
func (a *app) onAnyAgent(use, short, example string, args cobra.PositionalArgs, run func([]string) error) *cobra.Command {
	return a.command(use, short, example, args, func(args []string) error {
		if err := a.open(); err != nil {
			return err
		}
		return run(args)
	})
}

func (a *app) secrets() []string {
	if a.it == nil {
		return nil
	}
	return a.it.Secrets()
}

// inIteration reports whether a model, hook or plugin started this process.
// It goes by ancestry too, since a variable is easily unset.
func (a *app) inIteration() bool {
	if a.it.ID != "" {
		return true
	}
	s, _ := a.loop.Status()
	if s.Running != nil && proc.DescendsFrom(s.PID) {
		a.it.ID = s.Running.ID
	}
	return a.it.ID != ""
}

// onlyPerson refuses a decision that is not the agent's to make.
func (a *app) onlyPerson() error {
	if a.inIteration() {
		return errors.New("this is a person's decision, and cannot be made from inside an iteration")
	}
	return nil
}

// input returns arg, or standard input if that is "-".
func (a *app) input(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(os.Stdin, textfile.MaxSize+1))
		done <- err
	}()
	select {
	case <-a.ctx.Done():
		return "", context.Cause(a.ctx)
	case err := <-done:
		if len(data) > textfile.MaxSize {
			return "", fmt.Errorf("the input is over the limit of %d MiB: shorten it", textfile.MaxSize>>20)
		}
		return strings.TrimRight(textfile.Decode(data), "\n"), err
	}
}

// arg returns args[i], or else def.
func arg(args []string, i int, def string) string {
	if i < len(args) {
		return args[i]
	}
	return def
}

// pick returns the one item whose id is ref, or starts or ends with it.
func pick[T any](items []T, id func(T) string, ref, what string) (found T, err error) {
	var ids []string
	for _, item := range items {
		if id, ref := strings.ToLower(id(item)), strings.ToLower(ref); id == ref {
			return item, nil
		} else if ref != "" && (strings.HasPrefix(id, ref) || strings.HasSuffix(id, ref)) {
			found, ids = item, append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		err = fmt.Errorf("there is no %s %q", what, ref)
	case 1:
	default:
		err = fmt.Errorf("%q fits more than one %s: %s", ref, what, text.Head(strings.Join(ids, ", "), 400))
	}
	return found, err
}

// A duration is a flag such as "15m" or "2 days".
type duration struct{ time.Duration }

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	if d.Duration == 0 {
		return ""
	}
	return short(d.Duration)
}

func (d *duration) Set(s string) (err error) {
	d.Duration, err = humantime.ParseDuration(s)
	return err
}

// A moment is a flag that takes a date, or a length of time before now.
type moment struct{ time.Time }

func (*moment) Type() string   { return "when" }
func (*moment) String() string { return "" }

func (m *moment) Set(s string) error {
	if d, err := humantime.ParseDuration(s); err == nil {
		m.Time = time.Now().Add(-d)
		return nil
	}
	var err error
	if m.Time, err = broca.ParseTime(s); err != nil {
		return fmt.Errorf(`%w; or give a time ago, such as "7d"`, err)
	}
	return nil
}
