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
  fleet list [-json] [NAME]        with a name, also its waiting actions in full
  fleet approve|reject NAME ACTION_ID
  fleet pause|resume|remove NAME
  fleet worker [-models 4] [-cache DIR]

Example:
  fleet add -every 30m scout git@github.com:you/scout.git

The server is $TEMPORAL_ADDRESS, or else localhost:7233. Flags:
`

var (
	every     = flag.Duration("every", 15*time.Minute, "add: how often the agent runs")
	deadAfter = flag.Duration("dead-after", time.Minute, "add: for how long a worker may be silent")
	asJSON    = flag.Bool("json", false, "list: print JSON")
	models    = flag.Int("models", 4, "worker: how many agents may call their model at once")
	cache     = flag.String("cache", "", "worker: the folder for clones (default: in the user's cache)")
)

func main() {
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	var args []string
	for flag.Parse(); flag.NArg() > 0; _ = flag.CommandLine.Parse(flag.Args()[1:]) { // flags may come anywhere
		args = append(args, flag.Arg(0))
	}
	command := choose(context.Background(), args)
	if command == nil || *models < 1 || *every < time.Second || *deadAfter < time.Second {
		flag.Usage()
		os.Exit(2)
	}
	c, err := client.Dial(client.Options{
		HostPort: cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), client.DefaultHostPort), Namespace: os.Getenv("TEMPORAL_NAMESPACE"),
		Logger: log.NewStructuredLogger(slog.Default()),
	})
	if err == nil {
		err = command(fleet{c})
		c.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}

// choose returns nil if args are no command.
func choose(ctx context.Context, args []string) func(fleet) error {
	n, args := len(args)-1, append(args, "", "", "")
	name := args[1]
	switch command := args[0]; {
	case command == "worker" && n == 0:
		return func(f fleet) error { return serve(f, *cache, *models) }
	case command == "add" && n == 2:
		return func(f fleet) error { return f.add(ctx, Agent{Name: name, URL: args[2], DeadAfter: *deadAfter}, *every) }
	case command == "list" && n <= 1:
		return func(f fleet) error { return f.list(ctx, name, *asJSON) }
	case (command == "approve" || command == "reject") && n == 2:
		return func(f fleet) error { return f.decide(ctx, name, args[2], command == "approve") }
	case command == "pause" && n == 1:
		return func(f fleet) error { return f.schedule(ctx, name).Pause(ctx, client.SchedulePauseOptions{}) }
	case command == "resume" && n == 1:
		return func(f fleet) error { return f.schedule(ctx, name).Unpause(ctx, client.ScheduleUnpauseOptions{}) }
	case command == "remove" && n == 1:
		return func(f fleet) error { return f.schedule(ctx, name).Delete(ctx) }
	}
	return nil
}
