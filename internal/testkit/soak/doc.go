// Package soak runs the real binary for many iterations while everything around
// it fails, and then checks its promises. It is all in the tests, and runs only
// when it is given a number of iterations:
//
//	unshare --map-root-user --mount go test ./internal/testkit/soak -v -timeout 0 -iterations 2000 -seed 1
//
// The mount namespace lets it make a small disk to fill. It uses bwrap and
// mailpit if they are on PATH, and says what it goes without. The seed fixes the
// faults and their delays, but not what a process is doing when one strikes.
//
// With "-run Protection -mutate" it tests its own checks: for each promise it
// builds a binary that lacks the protection, and expects the soak to notice.
//
// The exported names are what the tests share with the program in model/, which
// stands in for the model CLIs.
package soak
