// Package cli is the boucle command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// version is set by the release script.
var version string

// An exit ends the command with that code. It has said what it had to say.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

// A usageError is a mistake in the command line that only the command could see.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command line and returns the exit code.
func Main(args []string) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{ctx: ctx, log: newLogger()}
	cmd, err := a.execute(args)
	if code, ok := errors.AsType[exit](err); ok || err == nil {
		return int(code)
	}
	if !a.started && strings.HasPrefix(err.Error(), "accepts ") {
		err = fmt.Errorf("%w; the form is: %s, with quotes around text that has spaces", err, cmd.Use)
	}
	fmt.Fprintln(os.Stderr, "boucle:", text.Plain(secret.Redact(strings.TrimSpace(err.Error()), a.secrets())))
	if _, ok := errors.AsType[usageError](err); ok || !a.started {
		fmt.Fprintf(os.Stderr, "See %q.\n", cmd.CommandPath()+" --help")
		return 2
	}
	return 1
}

func (a *app) execute(args []string) (*cobra.Command, error) {
	root := a.commands()
	// What follows a plugin's name is the plugin's, so only this much is read here.
	leading := pflag.NewFlagSet("", pflag.ContinueOnError)
	leading.SetInterspersed(false)
	leading.SetOutput(io.Discard)
	leading.AddFlagSet(root.PersistentFlags())
	_ = leading.Parse(args) // cobra reports what is wrong
	if !slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.GroupID != groupServices && named(c, leading.Arg(0)) }) {
		if run := a.addPlugins(root, leading.Arg(0)); run != nil {
			a.started = true
			return root, run(leading.Args()[1:])
		}
	}
	root.SetArgs(args)
	return root.ExecuteC()
}

func named(c *cobra.Command, name string) bool { return c.Name() == name || c.HasAlias(name) }

const (
	groupRun      = "run"
	groupWatch    = "watch"
	groupReview   = "review"
	groupServices = "services"
	groupPlugins  = "plugins"
)

func (a *app) commands() *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:   "boucle",
		Short: "Boucle runs an AI agent unattended.",
		Example: `  mkdir my-agent && cd my-agent && boucle init
  boucle run --dry-run    # see the prompt
  boucle run              # one iteration
  boucle schedule         # keep it running`,
		SilenceErrors: true, SilenceUsage: true,
		RunE: func(c *cobra.Command, _ []string) error {
			if showVersion {
				a.printf("boucle %s\n", buildVersion())
				return nil
			}
			return c.Help()
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.root, "root", "r", "", "the agent's `folder` (default: the nearest with a boucle.toml)")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.StringVar(&a.envFile, "env-file", "", "set variables from a `file` of NAME=value lines")
	root.Flags().BoolVarP(&showVersion, "version", "V", false, "print the version")
	root.Flags().BoolVarP(&showVersion, "v", "v", false, "")
	root.Flags().Lookup("v").Hidden = true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown shorthand") || strings.HasPrefix(err.Error(), "bad flag") {
			return fmt.Errorf(`%s; put "--" before text that starts with "-"`, text.Line(err.Error(), 100))
		}
		return err
	})
	add := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, c := range commands {
			c.GroupID = id
			root.AddCommand(c)
		}
	}
	add(groupRun, "Run:", a.initCmd(), a.runCmd(), a.scheduleCmd(), a.pauseCmd(), a.resumeCmd(), a.pushCmd(), a.memoryCmd(), a.mcpCmd(), a.pluginsCmd())
	add(groupWatch, "Watch:", a.statusCmd(), a.logCmd(), a.statsCmd(), a.reportCmd(), a.checkCmd(), a.doctorCmd(), a.validateCmd(), a.alertCmd(), a.authCmd())
	add(groupReview, "Review:", a.actionsCmd(), a.guardCmd(), a.screenCmd())
	add(groupServices, "Services (a plugin of the same name wins):", a.linearCmd(), a.postCmd(), a.consultCmd())
	for name, advice := range map[string]string{
		"signal":  `note it with "boucle memory remember"`,
		"improve": `see what fails with "boucle stats", and keep lessons with "boucle memory remember"`,
	} {
		c := a.command(name, "", "", cobra.ArbitraryArgs, func([]string) error { return usage("%s has no built-in meaning here: %s", name, advice) })
		c.Hidden, c.DisableFlagParsing, c.GroupID = true, true, groupServices
		root.AddCommand(c)
	}
	return root
}

// command makes a command. An error from before run is called is one of usage.
func (a *app) command(use, short, example string, args cobra.PositionalArgs, run func(args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Example: "  " + strings.ReplaceAll(example, "\n", "\n  "), Args: args, RunE: func(_ *cobra.Command, args []string) error {
		a.started = true
		a.loadEnv()
		return run(args)
	}}
}

// group makes a command of commands, which shows an example of each.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2}
	var names, examples []string
	for _, sub := range commands {
		first, _, _ := strings.Cut(sub.Example, "\n")
		names, examples = append(names, sub.Name()), append(examples, first)
	}
	c.Example = strings.Join(examples[:min(len(examples), 6)], "\n")
	c.RunE = func(_ *cobra.Command, args []string) error {
		if near := c.SuggestionsFor(arg(args, 0, "")); len(args) > 0 && len(near) > 0 {
			return fmt.Errorf("%s has no command %q: did you mean %s?", name, args[0], near[0])
		}
		return fmt.Errorf("%s needs a command: %s", name, strings.Join(names, ", "))
	}
	c.AddCommand(commands...)
	return c
}

// loadEnv goes on without the file, so that the run can still report what it lacks.
func (a *app) loadEnv() {
	if a.envFile == "" {
		return
	}
	vars, err := schedule.ReadEnv(a.envFile)
	for name, value := range vars {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		a.log.Warn(err.Error())
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
