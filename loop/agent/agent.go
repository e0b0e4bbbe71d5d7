package agent

import (
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
	"github.com/boucle-go/boucle/loop/tasks"
)

// An Agent is a [loop.Config] and the parts that it was made of, as the folder
// described them when it was opened. It keeps nothing else in memory: what
// changes is in the state folder, so several processes may open one agent.
// Once its fields are set, its methods may be called from several goroutines.
type Agent struct {
	// Config is ready for [loop.New]. Leave its Dir and StateDir as they are,
	// since the parts were made for them.
	Config loop.Config
	// Interval is how often the agent is meant to run.
	Interval time.Duration
	// Scheduler is the [schedule] method, or "".
	Scheduler string
	// EnvNames lists the environment variables that the parts rely on. The
	// command "schedule --copy-env" hands them to the scheduled job.
	EnvNames []string
	// Warnings are about the configuration. Each run logs them.
	Warnings []string
	// Err says why the configuration cannot be used. Every iteration then
	// fails with it, before the model is called.
	Err error
	// LastGood says that the parts come from the last good copy.
	LastGood bool

	// Config holds these same pointers, so a change to their fields takes effect.
	Memory         *broca.Store        // the memory; nil only with Err
	ContextScripts *contextsrc.Scripts // context.d/
	HookScripts    *hooks.Scripts      // hooks/
	Plugins        *hooks.Plugins      // plugins/
	Guard          *hooks.Guard        // [security] protected
	Budget         *hooks.Budget       // [budget]
	Outbox         *outbox.Outbox      // the kinds of action that are set up
	Inbox          *inbox.Inbox        // questions, messages and [telegram]; a Chat from Customize gets alerts too
	Alerts         *alert.Alerter      // [alerts]
	Pushers        []*gitpush.Pusher   // [[repos]]
	Tasks          *tasks.Queue        // [tasks], or nil; a Repo that you add needs its pusher in Config too
	GitHub         *github.Source      // [github], or nil; see [Agent.AddGitHub]
	Linear         *linear.Source      // [linear], or nil
	Panel          *llm.Panel          // [consult]; its Chair follows Config.Runner only through Customize

	// These are for use outside a run. Changing them changes nothing in Config.
	StateFile contextsrc.Memory // HOT.md
	Screen    contextsrc.Screen // with no Source, to review what was withheld
	Late      *outbox.Late      // [late], or nil
	Models    []*llm.CLI        // the agent's model and then its fallbacks, without those behind an API
	Toolbox   toolbox.Box       // allowed-tools.txt, and [llm] pass_env and wrapper, for a runner of your own
	// Credentials holds each [credentials.NAME]. A GitHub App's is for the first
	// repository that names it. One that you add is checked by [Agent.Doctor].
	Credentials map[string]boucle.CredentialProvider

	// notSecrets names the environment variables that only look like secrets.
	notSecrets []string
}

// Loop returns the loop for a.Config as it is now.
func (a *Agent) Loop() (*loop.Loop, error) { return loop.New(a.Config) }
