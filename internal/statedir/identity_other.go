//go:build !linux && !darwin

package statedir

// identify returns the identity of the folder at path.
func identify(path string) (identity, error) { return identifyByInode(path) }
