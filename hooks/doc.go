// Package hooks has the bundled [boucle.Hook] implementations.
//
// Most programs start their list of hooks with [Guards], which is [Guard] and
// [Secrets] with their usual settings. These keep an agent from changing its own
// rules, and from committing or pushing a credential. They come first, so that
// no other hook meets a file that the model has altered.
//
// [Budget] and [Stall] keep an agent from overspending. [Loss] notices when it
// has wiped its memory or its goals. [Scripts] and [Plugins] run the scripts in
// an agent folder.
package hooks
