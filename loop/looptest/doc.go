// Package looptest helps to test agents and runners without a model.
//
// To test an agent, give it a [Script] in place of its model.
//
// To test a runner of your own, put it in front of a fake of its provider, and
// call both suites. [TestRunner] checks that answers, errors and tool calls get
// through. [TestReporting] checks what budgets and waits depend on: usage,
// progress events, and the time at which a limit ends.
package looptest
