// Package contextsrc has the sources that make a prompt out of an agent folder.
//
// Each is a [boucle.ContextSource] whose zero value reads the usual place.
// Paths are relative to the agent folder, and a missing file is no error.
package contextsrc
