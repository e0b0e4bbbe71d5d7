// Package e2e holds the tests and benchmarks that run the built programs.
package e2e
