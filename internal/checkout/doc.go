// Package checkout tells what is whose in a git checkout that an agent may share
// with people. It knows the agent's branch, and notes the refs and the
// uncommitted files so that they can be compared after a model call. What is
// done about a difference is the loop's decision.
package checkout
