package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
)

func (a *app) mcpCmd() *cobra.Command {
	var stdio bool
	var port uint16
	var dir string
	var c *cobra.Command
	c = a.command("mcp", "Serve memory, plugins and consultation over MCP",
		"boucle mcp --stdio\nboucle mcp --stdio --dir ~/notes\nBOUCLE_MCP_TOKEN=$(openssl rand -hex 16) boucle mcp --port 8765", cobra.NoArgs, func([]string) error {
			tools, err := a.tools(dir)
			if err != nil {
				return err
			}
			if c.Flags().Changed("port") && !stdio {
				return a.serveHTTP(int(port), tools)
			}
			server, err := mcpserve.Server{Version: buildVersion(), Tools: tools}.Build()
			if err == nil {
				err = server.Run(a.ctx, &mcp.StdioTransport{})
			}
			if a.ctx.Err() != nil {
				return nil
			}
			return err
		})
	c.Flags().BoolVar(&stdio, "stdio", false, "serve on standard input and output (the default)")
	c.Flags().Uint16VarP(&port, "port", "p", 0, "serve HTTP on this loopback port, to clients that send $BOUCLE_MCP_TOKEN as a bearer token")
	c.Flags().StringVar(&dir, "dir", "", "serve only the memory in this `folder`, with no agent")
	return c
}

func (a *app) tools(dir string) ([]boucle.Tool, error) {
	store, err := a.memory(dir)
	if err != nil {
		return nil, err
	}
	tools := store.Tools()
	if dir != "" {
		return tools, nil
	}
	var plugins []boucle.Tool
	if err = a.Guard.Intact(); err == nil {
		plugins, err = a.Plugins.Tools()
	}
	if err != nil {
		a.log.Warn("no plugin is offered: " + err.Error())
	}
	if len(a.Panel.Models) > 0 {
		consult := a.Panel.Tool()
		ask := consult.Call
		consult.Call = func(ctx context.Context, args json.RawMessage) (boucle.ToolResult, error) {
			it := a.Iteration(ctx)
			res, err := ask(boucle.NewContext(ctx, it), args)
			return res, errors.Join(err, a.charge(it))
		}
		tools = append(tools, consult)
	}
	return append(tools, plugins...), nil
}

func (a *app) serveHTTP(port int, tools []boucle.Tool) error {
	var where struct {
		URL       string `json:"url"`
		TokenFile string `json:"token_file,omitempty"`
	}
	token := os.Getenv(mcpserve.TokenVar)
	if token == "" { // it goes in a private file, since output is often logged
		f, err := os.CreateTemp("", "boucle-mcp-token-")
		if err != nil {
			return err
		}
		defer os.Remove(f.Name())
		token, where.TokenFile = rand.Text(), f.Name()
		if _, err := f.WriteString(token); errors.Join(err, f.Close()) != nil {
			return errors.New("cannot write " + f.Name() + ": set " + mcpserve.TokenVar)
		}
		a.log.Info("the bearer token is in " + f.Name())
	}
	address, stop, err := mcpserve.Server{Version: buildVersion(), Tools: tools}.Listen(a.ctx, port, token)
	if err != nil {
		return err
	}
	defer stop()
	where.URL = address
	if err := say(a, where, "%s", address); err != nil {
		return err
	}
	<-a.ctx.Done()
	return nil
}
