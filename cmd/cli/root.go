package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/boucle-go/boucle/internal/text"
)

// The groups under which help lists the commands.
const (
	groupRun      = "run"
	groupWatch    = "watch"
	groupReview   = "review"
	groupTalk     = "talk"
	groupTasks    = "tasks"
	groupFix      = "fix"
	groupServices = "services"
	groupCustom   = "custom"
	groupPlugins  = "plugins"
)

// coreGroups hold the commands that no plugin can replace. A new command does
// not belong in one, since an agent may already have a plugin of its name.
var coreGroups = []string{groupRun, groupWatch, groupReview}

// execute runs the command or plugin that args name, and returns which command that was.
func (v *invocation) execute(args []string) (*cobra.Command, error) {
	root := v.rootCommand()
	// What follows a plugin's name is the plugin's, so only the flags before it are read here.
	leading := pflag.NewFlagSet("", pflag.ContinueOnError)
	leading.SetInterspersed(false)
	leading.SetOutput(io.Discard)
	leading.AddFlagSet(root.PersistentFlags())
	_ = leading.Parse(args) // cobra reports what is wrong

	if name := leading.Arg(0); !isCoreCommand(root, name) {
		plugins := v.usablePlugins(root)
		for _, plugin := range plugins {
			if plugin.Name == name {
				v.started = true
				return root, v.runPlugin(plugin, leading.Args()[1:])
			}
		}
		v.addPluginCommands(root, plugins)
	}
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	return root.ExecuteC()
}

// rootCommand returns the whole tree of commands, without the plugins.
func (v *invocation) rootCommand() *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:   v.opts.Name,
		Short: "Boucle runs an AI agent unattended.",
		Example: v.examples(
			"mkdir my-agent && cd my-agent && boucle init",
			"boucle run --dry-run    # see the prompt",
			"boucle run              # one iteration",
			"boucle schedule         # keep it running",
		),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if showVersion {
				printf("%s %s\n", v.opts.Name, v.opts.Version)
				return nil
			}
			return cmd.Help()
		},
	}
	shared := root.PersistentFlags()
	shared.StringVarP(&v.root, "root", "r", "", "the agent's `folder` (default: the nearest with a boucle.toml)")
	shared.BoolVar(&v.json, "json", false, "print the result as JSON")
	shared.StringVar(&v.envFile, "env-file", "", "set variables from a `file` of NAME=value lines")
	root.Flags().BoolVarP(&showVersion, "version", "V", false, "print the version")
	root.Flags().BoolVarP(&showVersion, "v", "v", false, "") // the older programs' spelling
	root.Flags().Lookup("v").Hidden = true
	root.SetFlagErrorFunc(explainFlagError)

	addGroup(root, groupRun, "Run:",
		v.initCommand(), v.runCommand(), v.scheduleCommand(), v.pauseCommand(), v.resumeCommand(),
		v.pushCommand(), v.memoryCommand(), v.mcpCommand(), v.pluginsCommand(root))
	addGroup(root, groupWatch, "Watch:",
		v.statusCommand(), v.logCommand(), v.statsCommand(), v.reportCommand(), v.checkCommand(),
		v.doctorCommand(), v.validateCommand(), v.alertCommand(), v.authCommand())
	addGroup(root, groupReview, "Review:",
		v.actionsCommand(), v.guardCommand(), v.screenCommand())
	addGroup(root, groupTalk, "Talk (a plugin of the same name wins):",
		v.inboxCommand(), v.answerCommand(), v.tellCommand(), v.stopCommand(), v.undoCommand(), v.askCommand(),
		v.serveCommand())
	addGroup(root, groupTasks, "Tasks (a plugin of the same name wins):", v.tasksCommand())
	addGroup(root, groupFix, "Fix (a plugin of the same name wins):",
		v.holdCommand(), v.repoCommand())
	addGroup(root, groupServices, "Services (a plugin of the same name wins):",
		v.gitHubCommand(), v.linearCommand(), v.postCommand(), v.consultCommand(),
		v.olderCommand("signal", `note it with "boucle memory remember"`),
		v.olderCommand("improve", `see what fails with "boucle stats", and keep lessons with "boucle memory remember"`))
	v.addCustomCommands(root)
	return root
}

// olderCommand stands for a command of the older programs, and says what to use instead.
func (v *invocation) olderCommand(name, advice string) *cobra.Command {
	cmd := v.newCommand(command{
		use:  name,
		args: cobra.ArbitraryArgs,
		run: func([]string) error {
			return Usagef("%s has no built-in meaning here: %s", name, v.withOwnName(advice))
		},
	})
	cmd.Hidden = true
	cmd.DisableFlagParsing = true
	return cmd
}

// explainFlagError helps with text that was taken for a flag, such as "- a list item".
func explainFlagError(_ *cobra.Command, err error) error {
	message := err.Error()
	flag, isUnknown := strings.CutPrefix(message, "unknown flag: ")
	isSentence := isUnknown && strings.Contains(flag, " ")
	if isSentence || strings.HasPrefix(message, "unknown shorthand") || strings.HasPrefix(message, "bad flag") {
		return fmt.Errorf(`%s; put "--" before text that starts with "-"`, text.Line(message, 100))
	}
	return err
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	addGroupOnce(root, id, title)
	for _, cmd := range commands {
		cmd.GroupID = id
		root.AddCommand(cmd)
	}
}

func addGroupOnce(root *cobra.Command, id, title string) {
	if !root.ContainsGroup(id) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
	}
}

// named returns a test for the command that goes by name.
func named(name string) func(*cobra.Command) bool {
	return func(cmd *cobra.Command) bool { return cmd.Name() == name || cmd.HasAlias(name) }
}

func isCoreCommand(root *cobra.Command, name string) bool {
	i := slices.IndexFunc(root.Commands(), named(name))
	return i >= 0 && slices.Contains(coreGroups, root.Commands()[i].GroupID)
}
