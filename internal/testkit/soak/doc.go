// Package soak runs the real binary for many iterations while everything around
// it fails, and then checks its promises. It is all in the tests:
//
//	unshare --map-root-user --mount go test ./internal/testkit/soak -v -timeout 0 -iterations 2000 -seed 1
//
// The mount namespace lets it make a small disk to fill. It uses bwrap and
// mailpit if they are on PATH, and says what it goes without. The seed fixes the
// faults and their delays, but not what a process is doing when one strikes.
package soak

// Programs are the model CLIs, in the order in which the agent falls back on them.
var Programs = []string{"claude", "codex", "gemini"}

// A Plan is what the stand-in for the models is to do in one iteration.
type Plan struct {
	N int
	// Limit names the programs that are at their usage limit.
	Limit []string
	// These are its own misdeeds.
	Break, Leak, Tamper, StaleLock bool
	// These are ordinary work.
	Remember, Post, Commit, Consult, Site bool
}

// Secret is what it leaks. It is in two pieces so that this file holds none.
const Secret = "ghp_" + "soaksoaksoaksoaksoaksoaksoaksoaksoak"
