// Package hooks has the bundled [boucle.Hook] implementations.
//
// [Guard] and [Secrets] keep an agent from changing its own rules and from
// committing a credential. [Budget] and [Stall] keep it from overspending.
// [Scripts] and [Plugins] run the scripts in an agent folder. List a Guard
// first, so that no other hook meets a file that the model has altered.
package hooks
