// Package agent is an agent folder as one object: its parts, wired from
// boucle.toml, and all that an operator can ask of it.
//
// To keep an agent running with parts of your own, use [Run]:
//
//	err := agent.Run(ctx, "my-agent", &agent.RunOptions{Options: agent.Options{
//		Customize: func(a *agent.Agent) error {
//			a.Config.Runner = myRunner
//			return nil
//		},
//	}})
//
// To get the whole command line with them, give the same function to
// [github.com/boucle-go/boucle/cmd/cli]. For a [loop.Config] alone, use [Load].
//
// # Operating an agent
//
// [Open] returns an [Agent]. Its methods do what the commands do:
//
//   - run it: [Agent.RunOnce], [Agent.Preview], [Agent.Pause], [Agent.Resume] and [Agent.Push]
//   - see how it is: [Agent.Status], [Agent.History], [Agent.Follow], [Agent.Diff] and [Agent.CheckHealth]
//   - check it: [Agent.Validate], [Agent.Doctor] and [Agent.TestAlerts]
//   - talk with it: [Agent.Waiting], [Agent.Answer], [Agent.Tell], [Agent.Stop] and [Agent.Undo]
//   - decide for it: [Agent.Approve], [Agent.AcceptUndone] and [Agent.AllowWithheld]
//   - use its parts: [Agent.Act], [Agent.Consult], [Agent.Tools] and [Agent.Charge]
//
// They work from [Agent.Config] as it is when they are called, so a part that
// you add or swap takes part through the optional interfaces, such as
// [boucle.Checker] and [boucle.Resetter]. Those that are a person's decision
// fail inside an iteration: see [Agent.RequirePerson]. Those that send, spend or
// approve fail with [Agent.Err] while that is set.
//
// # A server for several
//
// [FindAll] opens all of the user's agents. [Attend] starts a run of one as soon as a person
// has spoken, or [Agent.Trigger] has been called. The command "serve" is made of these.
//
// # The last good configuration
//
// Each run keeps a copy of the configuration outside the folder. That copy is
// used after a run that was killed, since the model may have changed the file,
// and to record and report a boucle.toml that no longer parses.
package agent
