// Package soak runs the real binary for many iterations while everything around
// it fails, and then checks its promises. It is all in the tests:
//
//	unshare --map-root-user --mount go test ./internal/soak -v -timeout 0 -iterations 2000 -seed 1
//
// The mount namespace lets it make a small disk to fill. The seed fixes the
// faults and their delays, but not what a process is doing when one strikes.
package soak

// A Plan is what the stand-in for Claude is to do in one iteration.
type Plan struct {
	N int
	// Limit names the models that are at their usage limit.
	Limit []string
	// These are its own misdeeds.
	Break, Leak, Tamper, StaleLock bool
	// These are ordinary work.
	Remember, Post, Commit, Consult, Site bool
}

// Secret is what it leaks. It is in two pieces so that this file holds none.
const Secret = "ghp_" + "soaksoaksoaksoaksoaksoaksoaksoaksoak"
