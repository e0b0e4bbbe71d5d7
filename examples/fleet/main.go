// Fleet runs many agents on many machines. Each agent is a Temporal Schedule,
// and its git remote holds it. See the README.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

const usage = `Usage:
  fleet add [-every 15m] NAME GIT_URL
  fleet list [-json] [NAME]        with a name, also its questions and waiting actions in full
  fleet answer NAME QUESTION_ID TEXT
  fleet tell NAME TEXT
  fleet approve|reject NAME ACTION_ID
  fleet pause|resume|remove NAME
  fleet lift NAME                  let an agent go on that is held for a person
  fleet worker [-models 4] [-cache DIR]

Example:
  fleet add -every 30m scout git@github.com:you/scout.git

The server is $TEMPORAL_ADDRESS, or else localhost:7233. Flags:
`

var (
	everyFlag     = flag.Duration("every", 15*time.Minute, "add: how often the agent runs")
	deadAfterFlag = flag.Duration("dead-after", time.Minute, "add: for how long a worker may be silent")
	jsonFlag      = flag.Bool("json", false, "list: print JSON")
	modelsFlag    = flag.Int("models", 4, "worker: how many agents may call their model at once")
	cacheFlag     = flag.String("cache", "", "worker: the folder for clones (default: in the user's cache)")
)

// A command is what one line of the usage does.
type command struct {
	// minArgs and maxArgs bound how many arguments may follow its name.
	minArgs int
	maxArgs int
	run     func(f fleet, ctx context.Context, args []string) error
}

var commands = map[string]command{
	"add":     {minArgs: 2, maxArgs: 2, run: fleet.add},
	"list":    {minArgs: 0, maxArgs: 1, run: fleet.list},
	"approve": {minArgs: 2, maxArgs: 2, run: fleet.approve},
	"reject":  {minArgs: 2, maxArgs: 2, run: fleet.reject},
	"answer":  {minArgs: 3, maxArgs: 3, run: fleet.answer},
	"tell":    {minArgs: 2, maxArgs: 2, run: fleet.tell},
	"lift":    {minArgs: 1, maxArgs: 1, run: fleet.lift},
	"pause":   {minArgs: 1, maxArgs: 1, run: fleet.pause},
	"resume":  {minArgs: 1, maxArgs: 1, run: fleet.resume},
	"remove":  {minArgs: 1, maxArgs: 1, run: fleet.remove},
	"worker":  {minArgs: 0, maxArgs: 0, run: fleet.work},
}

func main() {
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	args := parseFlags(os.Args[1:])
	cmd, ok := findCommand(args)
	if !ok || !flagsInRange() {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), cmd, args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}

// run connects to Temporal, and runs cmd.
func run(ctx context.Context, cmd command, args []string) error {
	temporal, err := client.Dial(client.Options{
		HostPort:  cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), client.DefaultHostPort),
		Namespace: os.Getenv("TEMPORAL_NAMESPACE"),
		Logger:    log.NewStructuredLogger(slog.Default()),
	})
	if err != nil {
		return err
	}
	defer temporal.Close()
	return cmd.run(fleet{temporal: temporal}, ctx, args)
}

// parseFlags sets the flags, which may come anywhere, and returns the other arguments.
func parseFlags(args []string) []string {
	var others []string
	for {
		// Parse stops at the first argument that is no flag. At a bad flag it exits.
		_ = flag.CommandLine.Parse(args)
		if flag.NArg() == 0 {
			return others
		}
		others = append(others, flag.Arg(0))
		args = flag.Args()[1:]
	}
}

func flagsInRange() bool {
	return *modelsFlag >= 1 && *everyFlag >= time.Second && *deadAfterFlag >= time.Second
}

// findCommand returns the command that args name, if it takes that many arguments.
func findCommand(args []string) (command, bool) {
	if len(args) == 0 {
		return command{}, false
	}
	cmd, ok := commands[args[0]]
	if !ok {
		return command{}, false
	}
	count := len(args) - 1
	return cmd, cmd.minArgs <= count && count <= cmd.maxArgs
}
