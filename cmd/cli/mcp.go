package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
)

func (v *invocation) mcpCommand() *cobra.Command {
	var stdio bool
	var port uint16
	var store storeFlags
	var cmd *cobra.Command
	cmd = v.newCommand(command{
		use:   "mcp",
		short: "Serve memory, plugins and consultation over MCP",
		examples: []string{
			"boucle mcp --stdio",
			"boucle mcp --stdio --notes ~/notes --read-only",
			"BOUCLE_MCP_TOKEN=$(openssl rand -hex 16) boucle mcp --port 8765",
		},
		run: func([]string) error {
			tools, err := v.toolsToServe(store)
			if err != nil {
				return err
			}
			server := mcpserve.Server{Version: v.opts.Version, Tools: tools}
			if cmd.Flags().Changed("port") && !stdio {
				return v.serveHTTP(server, int(port))
			}
			return v.serveStdio(server)
		},
	})
	flags := cmd.Flags()
	flags.BoolVar(&stdio, "stdio", false, "serve on standard input and output (the default)")
	flags.Uint16VarP(&port, "port", "p", 0,
		"serve HTTP on this loopback port, to clients that send $BOUCLE_MCP_TOKEN as a bearer token")
	store.addTo(flags)
	return cmd
}

// toolsToServe returns the tools of the memory that flags name, or else all the agent's.
func (v *invocation) toolsToServe(flags storeFlags) ([]boucle.Tool, error) {
	if flags.namesAFolder() {
		store, err := v.openMemoryFolder(flags)
		if err != nil {
			return nil, err
		}
		return boucle.MemoryTools(store), nil
	}
	if err := v.openForMemory(flags); err != nil {
		return nil, err
	}
	tools, err := v.agent.Tools()
	if flags.readOnly { // a plugin may do anything
		tools = slices.DeleteFunc(tools, func(t boucle.Tool) bool { return t.Effect != boucle.ToolReads })
	}
	return tools, err
}

func (v *invocation) serveStdio(server mcpserve.Server) error {
	built, err := server.Build()
	if err != nil {
		return err
	}
	err = built.Run(v.ctx, &mcp.StdioTransport{})
	if v.ctx.Err() != nil {
		return nil // an interrupt is how a person ends it
	}
	return err
}

func (v *invocation) serveHTTP(server mcpserve.Server, port int) error {
	var endpoint struct {
		URL       string `json:"url"`
		TokenFile string `json:"token_file,omitempty"`
	}
	token := os.Getenv(mcpserve.TokenVar)
	if token == "" {
		token = rand.Text()
		file, err := writeTokenFile(token)
		if err != nil {
			return fmt.Errorf("%w: set %s", err, mcpserve.TokenVar)
		}
		defer os.Remove(file)
		endpoint.TokenFile = file
		v.log.Info("the bearer token is in " + file)
	}

	address, stop, err := server.Listen(v.ctx, port, token)
	if err != nil {
		return err
	}
	defer stop()
	endpoint.URL = address
	if err := v.say(endpoint, "%s", address); err != nil {
		return err
	}
	<-v.ctx.Done()
	return nil
}

// writeTokenFile puts token in a new private file, since output is often logged.
func writeTokenFile(token string) (string, error) {
	f, err := os.CreateTemp("", "boucle-mcp-token-")
	if err != nil {
		return "", err
	}
	_, writeErr := f.WriteString(token)
	closeErr := f.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		_ = os.Remove(f.Name()) // the write's error is the one to report
		return "", err
	}
	return f.Name(), nil
}
