package statedir

import (
	"time"

	"golang.org/x/sys/unix"
)

// identify returns the identity of the folder at path.
func identify(path string) (identity, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 { // old kernels and some sandboxes have no statx
		return identifyByInode(path)
	}
	born := time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
	return identity{Inode: stat.Ino, Born: born.UnixNano()}, nil
}
