// Package cli is the boucle command line, as a library. A program built on it has
// every command, with its own parts in the agent:
//
//	func main() {
//		cli.Main(cli.Options{Customize: func(a *agent.Agent) error {
//			a.Config.Runner = myRunner
//			return nil
//		}})
//	}
//
// Its "doctor" checks those parts, its "actions" approves their actions, and its
// "schedule" installs the program itself. This package only reads flags and
// prints. All that the commands do is in [github.com/boucle-go/boucle/loop/agent].
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
)

// Options make the command line a program's own. The zero value is the bundled agent.
type Options struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is what help, alerts and findings call the program. The default is
	// the name under which it was started.
	Name string
	// Version is what --version prints. The default is the main module's.
	Version string
	// Customize may change the agent each time that a command opens it: see
	// [agent.Options].
	Customize func(*agent.Agent) error
	// Commands are added to the built-in ones. One that has a built-in command's
	// name replaces it, so a later release cannot take a name from your program.
	Commands []Command
}

// The exit codes.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// Main runs the command that the process was started with, and exits. An
// interrupt stops the command in good order, and a second one ends it at once.
func Main(opts Options) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stopListening := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stopListening)
	os.Exit(Run(ctx, os.Args[1:], opts))
}

// Run runs the command in args, which do not include the program's name. It uses
// the process's standard streams, and returns the exit code: 0, 1 for a failure,
// or 2 for a mistake in args.
func Run(ctx context.Context, args []string, opts Options) int {
	if opts.Name == "" {
		opts.Name = ownName()
	}
	if opts.Version == "" {
		opts.Version = ownVersion()
	}
	v := &invocation{ctx: ctx, opts: opts, log: newLogger()}
	cmd, err := v.execute(args)
	return v.exitCode(cmd, err)
}

// An exitError ends the command with that code. It has said what it had to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// A usageError is a mistake in the command line that only the command could see.
type usageError struct{ error }

// Usagef returns an error for a mistake in a [Command]'s arguments. The program
// then points to the command's help, and exits with 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode prints the error with which cmd ended, and returns the code to exit with.
func (v *invocation) exitCode(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	if code, ok := errors.AsType[exitError](err); ok {
		return int(code)
	}
	message := secret.Redact(strings.TrimSpace(err.Error()), v.secrets())
	fmt.Fprintf(os.Stderr, "%s: %s\n", v.opts.Name, text.Plain(message))
	if _, isUsage := errors.AsType[usageError](err); isUsage || !v.started {
		fmt.Fprintf(os.Stderr, "See %q.\n", cmd.CommandPath()+" --help")
		return exitUsage
	}
	return exitFailure
}

// ownName returns the name under which this program was started. The watchdog is
// a copy under another name, so it goes by the name that "go install" gives.
func ownName() string {
	name := filepath.Base(os.Args[0])
	if info, ok := debug.ReadBuildInfo(); ok && name == layout.WatchdogFile {
		return path.Base(info.Path)
	}
	return name
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}
