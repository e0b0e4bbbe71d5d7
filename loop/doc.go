// Package loop runs an agent's iterations.
//
// A [Config] needs only a folder and a runner. To fill one from an agent
// folder's boucle.toml, see [github.com/boucle-go/boucle/loop/agent].
//
//	l, err := loop.New(loop.Config{Dir: "my-agent", Runner: myRunner})
//	it, err := l.RunOnce(ctx)
//
// # One iteration
//
// [Loop.RunOnce] takes the agent's lock, tidies up after a run that died,
// gathers a prompt and fits it to its budget, calls the model, commits what
// changed, pushes, and lets hooks act. Whichever step fails, the iteration
// ends as one [boucle.Record], and what went wrong is in the next prompt.
//
// The process may be killed at any instant. The next run ends the processes
// that it left, records it as interrupted and commits its work.
//
// # Git
//
// The loop commits only inside its work trees, and never stashes, resets or
// rebases one. It runs none of a repository's git hooks and signs no commit.
// A folder outside any repository works, with a warning, and keeps no history.
package loop
