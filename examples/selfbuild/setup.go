package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/boucle-go/boucle/cmd/cli"
)

// The folders in the program's home.
const (
	agentFolder  = "agent"
	cloneFolder  = "boucle"
	remoteFolder = "checked.git"
)

//go:embed agent
var template embed.FS

func setupCommand() cli.Command {
	var from string
	return cli.Command{
		Use:     "setup HOME",
		Short:   "Make the agent folder, and the clone that it works on",
		Example: "selfbuild setup ~/selfbuild",
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&from, "from", ".", "the repository to clone")
		},
		Run: func(ctx context.Context, call *cli.Call) error {
			if len(call.Args) != 1 {
				return cli.Usagef("name one folder for the agent and its clone")
			}
			if err := setUp(ctx, call.Args[0], from); err != nil {
				return err
			}
			dir := filepath.Join(call.Args[0], agentFolder)
			return call.Print(dir, fmt.Sprintf(`The agent is in %s. There, try "selfbuild doctor".`, dir))
		},
	}
}

// setUp makes whatever home lacks of the clone, the local remote and the agent folder.
func setUp(ctx context.Context, home, from string) error {
	if err := makeRepository(ctx, filepath.Join(home, cloneFolder), "clone", "-q", "--", from); err != nil {
		return err
	}
	if err := makeRepository(ctx, filepath.Join(home, remoteFolder), "init", "-q", "--bare", "-b", "main"); err != nil {
		return err
	}
	dir := filepath.Join(home, agentFolder)
	if err := makeRepository(ctx, dir, "init", "-q", "-b", "main"); err != nil {
		return err
	}
	if !exists(filepath.Join(dir, "system-prompt.md")) {
		files, err := fs.Sub(template, agentFolder)
		if err != nil {
			return err
		}
		return os.CopyFS(dir, files)
	}
	return upgradeOlderHome(home)
}

// makeRepository runs a git command that makes dir, unless that exists.
func makeRepository(ctx context.Context, dir string, args ...string) error {
	if exists(dir) {
		return nil
	}
	output, err := exec.CommandContext(ctx, "git", append(args, dir)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], err, output)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
