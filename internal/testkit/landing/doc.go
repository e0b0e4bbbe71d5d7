// Package landing tests that an agent's work lands where it should, or that
// someone is told. It is all in the tests.
//
// The test is a state machine on real repositories: an agent folder, a checkout
// that the agent shares with a person, and a remote for each. A model, the person
// and the remotes take random steps, between runs and during them. Every edit
// carries a word of its own, so that the checks can follow it through git.
//
// A second state machine works through a backlog of tasks, each on a branch of its own.
//
// By default each plays a few short histories. For more:
//
//	go test ./internal/testkit/landing -v -timeout 0 -histories 500 -rapid.seed 1
package landing
