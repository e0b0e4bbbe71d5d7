package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/proc"
)

func reserved(root *cobra.Command, name string) bool {
	return name == "help" || name == "completion" ||
		slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool {
			return c.GroupID != groupServices && c.GroupID != groupPlugins && named(c, name)
		})
}

// addPlugins lists the agent's plugins among root's commands. If one is called
// name, it returns the function that runs it.
func (a *app) addPlugins(root *cobra.Command, name string) func(args []string) error {
	a.loadEnv()
	if a.open() != nil {
		return nil // whichever command follows says so, if it needs an agent
	}
	plugins, _ := a.Plugins.List()
	for _, p := range plugins {
		if reserved(root, p.Name) {
			continue
		}
		if p.Name == name {
			return func(args []string) error { return a.runPlugin(p, args) }
		}
		if !root.ContainsGroup(groupPlugins) {
			root.AddGroup(&cobra.Group{ID: groupPlugins, Title: "Plugins:"})
		}
		root.RemoveCommand(slices.DeleteFunc(slices.Clone(root.Commands()), func(c *cobra.Command) bool { return !named(c, p.Name) })...)
		root.AddCommand(&cobra.Command{
			Use: p.Name, Short: p.Description, Long: p.Help, GroupID: groupPlugins, DisableFlagParsing: true,
			RunE: func(_ *cobra.Command, args []string) error { return a.runPlugin(p, args) },
		})
	}
	return nil
}

func (a *app) runPlugin(p hooks.Plugin, args []string) error {
	if err := a.Guard.Intact(); err != nil {
		return fmt.Errorf("no plugin can run: %w", err)
	}
	err := a.Plugins.Run(a.ctx, p, args)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit(proc.ExitCode(failed.ProcessState))
	}
	return err
}

func (a *app) pluginsCmd() *cobra.Command {
	var c *cobra.Command
	c = a.onAnyAgent("plugins", "List the scripts in plugins/", "boucle plugins", cobra.NoArgs, func([]string) error {
		plugins, err := a.Plugins.List()
		for _, p := range plugins {
			if reserved(c.Root(), p.Name) {
				a.log.Warn(p.Path + " has the name of a core command, and so is only a tool for the model: rename it")
			}
		}
		return cmp.Or(err, list(a, plugins, "No plugins: put scripts in plugins/.", "NAME DESCRIPTION", func(p hooks.Plugin) []string { return []string{p.Name, p.Description} }))
	})
	return c
}
