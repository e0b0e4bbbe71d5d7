package main

// This file keeps the first release's command line and folders working. A
// program of your own needs none of it.

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/loop"
)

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
	if err := setUp(context.Background(), *home, *from); err != nil {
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
	config, err := template.ReadFile("agent/boucle.toml")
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
