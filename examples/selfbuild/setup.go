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
	"strings"

	"github.com/boucle-go/boucle/cmd/cli"
)

// The folders in the program's home.
const (
	agentFolder  = "agent"
	remoteFolder = "checked.git"
)

//go:embed agent
var template embed.FS

func setupCommand() cli.Command {
	var from string
	return cli.Command{
		Use:     "setup HOME",
		Short:   "Make the agent folder, and a copy of the repository for it to work on",
		Example: "selfbuild setup ~/selfbuild",
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&from, "from", ".", "the repository to clone")
		},
		Run: func(ctx context.Context, call *cli.Call) error {
			if len(call.Args) != 1 {
				return cli.Usagef("name one folder for the agent and its repository")
			}
			if err := setUp(ctx, call.Args[0], from); err != nil {
				return err
			}
			dir := filepath.Join(call.Args[0], agentFolder)
			return call.Print(dir, fmt.Sprintf(`The agent is in %s. There, try "selfbuild doctor".`, dir))
		},
	}
}

// setUp makes whatever home lacks of the local remote and the agent folder.
func setUp(ctx context.Context, home, from string) error {
	if isOlderHome(home) {
		return setUpOlder(ctx, home, from)
	}
	if err := makeRemote(ctx, filepath.Join(home, remoteFolder), from); err != nil {
		return err
	}
	dir := filepath.Join(home, agentFolder)
	if err := makeRepository(ctx, dir, "init", "-q", "-b", "main"); err != nil {
		return err
	}
	if exists(filepath.Join(dir, "system-prompt.md")) {
		return nil
	}
	return copyFolder(dir, template, agentFolder)
}

// makeRemote makes a bare repository whose main branch is that of from, or else what that has checked out.
func makeRemote(ctx context.Context, dir, from string) error {
	if err := makeRepository(ctx, dir, "clone", "-q", "--bare", "--", from); err != nil {
		return err
	}
	if git(ctx, "-C", dir, "rev-parse", "--verify", "refs/heads/main") == nil {
		return nil
	}
	return git(ctx, "-C", dir, "branch", "main", "HEAD")
}

func copyFolder(dir string, files fs.FS, folder string) error {
	inner, err := fs.Sub(files, folder)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, inner)
}

// makeRepository runs a git command that makes dir, unless that exists.
func makeRepository(ctx context.Context, dir string, args ...string) error {
	if exists(dir) {
		return nil
	}
	return git(ctx, append(args, dir)...)
}

func git(ctx context.Context, args ...string) error {
	output, err := exec.CommandContext(ctx, "git", args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
