package cli_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/cli"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// lighthouse is a user's own program, which testdata/own_program.txtar drives.
func lighthouse() {
	cli.Main(cli.Options{
		Customize: addLighthouseParts,
		Commands:  []cli.Command{greetCommand(), ownStatsCommand(), logsCommand()},
	})
}

func addLighthouseParts(a *agent.Agent) error {
	type order struct {
		Litres int `json:"litres" maximum:"20"`
	}
	send := func(_ context.Context, _ string, o order) (string, error) {
		return "Ordered.", appendToHomeFile("orders", fmt.Sprintln(o.Litres, "litres"))
	}
	orderOil := outbox.KindFor("order_oil", "Orders oil.", nil, send)
	orderOil.NeedsApproval = true
	a.Outbox.Kinds = append(a.Outbox.Kinds, orderOil)

	calls := []looptest.Call{{Tool: "order_oil", Args: `{"litres":5}`}}
	if os.Getenv("ORDER") == "" {
		calls = nil
	}
	a.Config.Runner = lamp{looptest.Script(looptest.Step{Calls: calls})}
	a.Config.Memory = slate{}
	a.Alerts.Channels = append(a.Alerts.Channels, alert.ChannelFunc(func(_ context.Context, m alert.Message) error {
		return appendToHomeFile("alerts", m.String())
	}))
	return nil
}

func appendToHomeFile(name, text string) error {
	f, err := os.OpenFile(filepath.Join(os.Getenv("HOME"), name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(text)
	return err
}

// A lamp is a runner that needs $LAMP_KEY.
type lamp struct{ *looptest.Runner }

func (lamp) SelfCheck(_ context.Context, scope boucle.Scope, _ *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeLogins {
		return nil
	}
	var err error
	if os.Getenv("LAMP_KEY") == "" {
		err = errors.New("LAMP_KEY is not set")
	}
	return []boucle.Finding{boucle.Checked("lamp", err, "is lit")}
}

// A slate is a memory that is not Broca.
type slate struct{}

func (slate) Remember(_ context.Context, e boucle.Entry) (boucle.Entry, error) {
	e.ID = "chalk-1"
	return e, appendToHomeFile("slate", e.Content+"\n")
}

func (slate) Recall(_ context.Context, q boucle.Query) ([]boucle.Hit, error) {
	return []boucle.Hit{{Entry: boucle.Entry{ID: "chalk-1", Content: "On the slate: " + q.Text}}}, nil
}

func (slate) Journal(_ context.Context, text string) error {
	return appendToHomeFile("slate", text+"\n")
}

func greetCommand() cli.Command {
	var greeting string
	return cli.Command{
		Use:     "greet SHIP",
		Short:   "Greet a ship",
		Example: "lighthouse greet Argo",
		Flags:   func(flags *flag.FlagSet) { flags.StringVar(&greeting, "with", "Ahoy", "the greeting") },
		Run: func(_ context.Context, call *cli.Call) error {
			if len(call.Args) != 1 {
				return cli.Usagef("name one ship")
			}
			a, err := call.Agent()
			if err != nil {
				return err
			}
			words := fmt.Sprintf("%s, %s, from %s.", greeting, call.Args[0], a.Config.Name)
			return call.Print(map[string]string{"ship": call.Args[0]}, words)
		},
	}
}

// ownStatsCommand has the name of a built-in command.
func ownStatsCommand() cli.Command {
	return cli.Command{
		Use: "stats",
		Run: func(_ context.Context, call *cli.Call) error { return call.Print(3, "Three ships.") },
	}
}

// logsCommand has the name of an alias and a flag that is taken, and leaks a secret in its error.
func logsCommand() cli.Command {
	return cli.Command{
		Use:   "logs",
		Flags: func(flags *flag.FlagSet) { flags.Bool("r", false, "in reverse") },
		Run: func(ctx context.Context, call *cli.Call) error {
			a, err := call.Agent()
			if err != nil {
				return err
			}
			credential, err := a.Credential(ctx, "harbour")
			if err != nil {
				return err
			}
			return fmt.Errorf("the harbour refused %s", credential.Secret())
		},
	}
}
