package cli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/cmd/internal/serve"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop/agent"
)

const defaultServePort = 7433

func (v *invocation) serveCommand() *cobra.Command {
	var port uint16
	var keepInterval bool
	cmd := v.newCommand(command{
		use:   "serve [FOLDER...]",
		short: "Show every agent on one web page, and wake each when something happens",
		examples: []string{
			"boucle serve",
			"boucle serve --port 8080 ~/agents/scout   # only this agent",
			"boucle serve --run                        # also take the place of cron",
		},
		args: cobra.ArbitraryArgs,
		run:  func(dirs []string) error { return v.serve(dirs, port, keepInterval) },
	})
	cmd.Long = "Show every agent that has run for this user on one web page, or only those in the given folders.\n" +
		"Start a run within seconds of an answer, an instruction, an approval, a new task or a webhook.\n\n" +
		"It listens on 127.0.0.1, and prints a link with a token. " + proc.ServeTokenVariable + " sets that token."
	cmd.Flags().Uint16Var(&port, "port", defaultServePort, "the `port` to listen on, or 0 for any that is free")
	cmd.Flags().BoolVar(&keepInterval, "run", false, "also run each of those agents at its interval")
	return cmd
}

func (v *invocation) serve(dirs []string, port uint16, keepInterval bool) error {
	if os.Getenv("BOUCLE_ITERATION") != "" {
		return fmt.Errorf("the page is for a person: %w", agent.ErrNotAPerson)
	}
	v.log = slog.New(progress{namesAgents: true})
	token, err := v.serveToken()
	if err != nil {
		return err
	}
	opts := serve.Options{Agent: v.agentOptions(), KeepInterval: keepInterval, Token: token, Log: v.log}
	for _, dir := range dirs {
		opts.Dirs = append(opts.Dirs, paths.Expand(dir))
		opts.OnlyDirs = true
	}
	// The agent that the command is given in may not have run yet, as in a new container.
	if dir, err := v.agentDir(); err == nil && (v.root != "" || !opts.OnlyDirs) {
		opts.Dirs = append(opts.Dirs, dir)
	}
	server, err := serve.New(opts)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w: choose another with --port", err)
	}
	defer listener.Close()
	link := struct {
		URL string `json:"url"`
	}{URL: "http://" + listener.Addr().String() + "/?token=" + url.QueryEscape(token)}
	if err := v.say(link, "%s", link.URL); err != nil {
		return err
	}
	v.log.Info("open that link in a browser; an interrupt ends the server")
	return server.Serve(v.ctx, listener)
}

// serveToken returns the token that is set, or a new one. Either way it is then in the environment,
// so that the agents in this process keep it out of messages and webhooks. Their runs do not get it.
func (v *invocation) serveToken() (string, error) {
	token := cmp.Or(strings.TrimSpace(os.Getenv(proc.ServeTokenVariable)), rand.Text())
	if len(token) < secret.MinEnvLength {
		v.log.Warn(fmt.Sprintf("%s can be guessed: use at least %d random characters",
			proc.ServeTokenVariable, secret.MinEnvLength))
	}
	return token, os.Setenv(proc.ServeTokenVariable, token)
}
