// Package github lets people work with an agent on GitHub alone.
//
// An issue is a task once an operator has put the label on it. The agent's questions are comments
// there, and an operator's reply answers them. A pull request in review goes back to the model
// when an operator comments on it or a check fails, and each thread gets one answer after the
// fix has been pushed. Nothing here merges, approves, closes or labels.
//
// Anyone may write on a public repository, so only the operators' words are trusted. Anybody
// else's reach the model only fenced, and only as they stood when an operator labelled
// the issue or wrote after them.
//
// agent.Agent.AddGitHub puts a [Source] in all its places.
package github
