// Package e2e holds the tests and benchmarks that run the built programs.
//
// Most tests have a shell script for a model. Those that run a real model CLI
// point it at a scripted endpoint on loopback, and skip unless that CLI is on
// PATH and the network has nothing but loopback. See .ci/run for how to get both.
package e2e
