package cli

import (
	"errors"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/proc"
)

var pluginListing = listing[hooks.Plugin]{
	empty:  "No plugins: put scripts in plugins/.",
	header: []string{"NAME", "DESCRIPTION"},
	row:    func(plugin hooks.Plugin) []string { return []string{plugin.Name, plugin.Description} },
}

func (v *invocation) pluginsCommand(root *cobra.Command) *cobra.Command {
	return v.newCommand(command{
		use:      "plugins",
		short:    "List the scripts in plugins/",
		examples: []string{"boucle plugins"},
		open:     v.open,
		run: func([]string) error {
			plugins, err := v.agent.Plugins.List()
			if err != nil {
				return err
			}
			for _, plugin := range plugins {
				if isReserved(root, plugin.Name) {
					v.log.Warn(plugin.Path +
						" has the name of a core command, and so is only a tool for the model: rename it")
				}
			}
			return pluginListing.show(v, plugins)
		},
	})
}

// isReserved reports whether no plugin can be a command of that name.
func isReserved(root *cobra.Command, name string) bool {
	return name == "help" || name == "completion" || isCoreCommand(root, name)
}

// usablePlugins returns the agent's plugins that can be commands. If there is no
// agent there are none, and a command that needs an agent will say so.
func (v *invocation) usablePlugins(root *cobra.Command) []hooks.Plugin {
	v.loadEnvFile()
	// A --root after the command's name has not been read yet, so this may not
	// be the agent that the command will mean.
	defer v.forgetAgent(v.ctx)
	if err := v.open(); err != nil {
		return nil
	}
	plugins, _ := v.agent.Plugins.List() // the command "plugins" reports the error
	return slices.DeleteFunc(plugins, func(plugin hooks.Plugin) bool { return isReserved(root, plugin.Name) })
}

// addPluginCommands lists the plugins in root's help, in place of any command of the same name.
func (v *invocation) addPluginCommands(root *cobra.Command, plugins []hooks.Plugin) {
	for _, plugin := range plugins {
		if i := slices.IndexFunc(root.Commands(), named(plugin.Name)); i >= 0 {
			root.RemoveCommand(root.Commands()[i])
		}
		addGroup(root, groupPlugins, "Plugins:", &cobra.Command{
			Use:                plugin.Name,
			Short:              plugin.Description,
			Long:               plugin.Help,
			DisableFlagParsing: true,
			RunE:               func(_ *cobra.Command, args []string) error { return v.runPlugin(plugin, args) },
		})
	}
}

// runPlugin runs a plugin, and passes on its exit code.
func (v *invocation) runPlugin(plugin hooks.Plugin, args []string) error {
	if err := v.open(); err != nil {
		return err
	}
	err := v.agent.RunPlugin(v.ctx, plugin, args)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError(proc.ExitCode(exited.ProcessState))
	}
	return err
}
