// Package tasks gives an agent work that ends.
//
// A task is a Markdown file in the agent's folder tasks/, or comes from a [Source] such as an
// issue tracker. A [Queue] gives each iteration one of them, and calls no model while there
// is nothing to do.
//
//	open ──► working ──► review ──► done
//	           │  ▲         │
//	           ▼  │         ├──► working   (a conflict, a failed check, or a person's words)
//	          blocked       └──► dropped   (closed without a merge)
//
// A task in a [Repo] gets a checkout and a branch of its own, in a clone that no person
// uses. When the model says that it has finished, the queue verifies and pushes the branch,
// and tells a person. The task is done once the base branch holds its changes. Any other task
// is done once its work is committed and pushed.
//
// The tasks and the model's notes on them are in the agent folder. What became of each is in
// the State, where the model cannot write.
package tasks
