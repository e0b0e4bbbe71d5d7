package statedir

import "syscall"

// identify returns the identity of the folder at path.
func identify(path string) (identity, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil || stat.Birthtimespec.Sec <= 0 {
		return identifyByInode(path)
	}
	return identity{Inode: stat.Ino, Born: stat.Birthtimespec.Nano()}, nil
}
