package main

// This file keeps the first release's command line and folders working. Such an agent has
// a goal in place of tasks, and edits one clone. A program of your own needs none of it.

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/tasks"
)

// cloneFolder is in the program's home.
const cloneFolder = "boucle"

// olderTemplate has the files in which the first release's agent differs.
//
//go:embed older
var olderTemplate embed.FS

// translateOlderFlags turns "-home DIR", which a crontab may still hold, into
// the command "run". It returns any other arguments as they are.
func translateOlderFlags(args []string) ([]string, error) {
	isHome := func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "-home" || name == "--home"
	}
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") || !slices.ContainsFunc(args, isHome) {
		return args, nil
	}
	flags := flag.NewFlagSet("selfbuild", flag.ContinueOnError)
	home := flags.String("home", "", "the folder for the agent and its clone")
	from := flags.String("from", ".", "the repository to clone, the first time")
	tests := flags.String("tests", "./...", "the packages whose tests must pass")
	every := flags.Duration("every", 0, "keep running at this interval")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if err := setUpOlder(context.Background(), *home, *from); err != nil {
		return nil, err
	}
	if err := os.Setenv("SELFBUILD_TESTS", *tests); err != nil {
		return nil, err
	}
	run := []string{"--root", filepath.Join(*home, agentFolder), "run"}
	if *every > 0 {
		run = append(run, "--every", every.String())
	}
	return run, nil
}

func isOlderHome(home string) bool { return exists(filepath.Join(home, cloneFolder)) }

// setUpOlder makes whatever home lacks of the clone, the local remote and the agent folder.
func setUpOlder(ctx context.Context, home, from string) error {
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
	if exists(filepath.Join(dir, "system-prompt.md")) {
		return upgradeOlderHome(home)
	}
	if err := copyFolder(filepath.Join(dir, "memory"), template, "agent/memory"); err != nil {
		return err
	}
	tools, err := template.ReadFile("agent/allowed-tools.txt")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "allowed-tools.txt"), tools, 0o666); err != nil {
		return err
	}
	return copyFolder(dir, olderTemplate, "older")
}

// addOlderClone lets the model edit the clone, and adds a pusher with the settings of repo.
func addOlderClone(a *agent.Agent, repo tasks.Repo) error {
	home := filepath.Dir(a.Config.Dir)
	if !isOlderHome(home) {
		return errors.New("boucle.toml has to have a [tasks] table: put that back")
	}
	clone := filepath.Join(home, cloneFolder)
	a.Config.WorkTrees = append(a.Config.WorkTrees, boucle.WorkTree{Name: repo.Name, Dir: clone})
	a.Config.Pushers = append(a.Config.Pushers, &gitpush.Pusher{
		Name:        repo.Name,
		Dir:         clone,
		URL:         repo.URL,
		Branch:      repo.Branch,
		Credential:  repo.Credential,
		PullRequest: repo.Credential != nil,
		Verify:      repo.Verify,
	})
	return nil
}

// upgradeOlderHome moves a home's state/ to where the commands look for it, and
// gives the agent a boucle.toml. That comes last, since it marks the work as done.
func upgradeOlderHome(home string) error {
	dir := filepath.Join(home, agentFolder)
	configFile := filepath.Join(dir, "boucle.toml")
	if exists(configFile) {
		return nil
	}
	if older := filepath.Join(home, "state"); exists(older) {
		if err := moveState(older, dir); err != nil {
			return err
		}
	}
	config, err := olderTemplate.ReadFile("older/boucle.toml")
	if err != nil {
		return err
	}
	return os.WriteFile(configFile, config, 0o666)
}

func moveState(older, agentDir string) error {
	stateDir, err := loop.DefaultStateDir(agentDir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(stateDir), 0o700); err != nil {
		return err
	}
	if err := os.Rename(older, stateDir); err != nil {
		return fmt.Errorf("%w: move that folder by hand", err)
	}
	return nil
}
