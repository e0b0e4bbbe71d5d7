package scan

import (
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

var errLink = errors.New("it is a symbolic link, and links are not followed: put the file itself here")

// A kind says what a name in a folder stands for.
type kind uint8

const (
	kindOther kind = iota // a file, or something that could not be looked at
	kindFolder
	kindLink
)

// minBatch is the fewest names that are worth a goroutine.
const minBatch = 512

// statAll calls stat for each of names. This is where a one-shot recall spends
// its time, so it uses every core.
func statAll(dirFD int, names []string) ([]File, []kind) {
	files := make([]File, len(names))
	kinds := make([]kind, len(names))
	now := time.Now()
	batch := max(minBatch, len(names)/runtime.GOMAXPROCS(0)+1)
	var wg sync.WaitGroup
	for start := 0; start < len(names); start += batch {
		end := min(start+batch, len(names))
		wg.Go(func() {
			for i := start; i < end; i++ {
				files[i], kinds[i] = stat(dirFD, names[i], now)
			}
		})
	}
	wg.Wait()
	return files, kinds
}

// stat looks at a name in an open folder. It leaves the File's Name to the caller.
func stat(dirFD int, name string, now time.Time) (File, kind) {
	var st unix.Stat_t
	if err := lstatAt(dirFD, name, &st); err != nil {
		return File{Err: err}, kindOther
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		return File{Err: errLink}, kindLink
	case unix.S_IFDIR:
		return File{Stamp: stampOf(&st, now)}, kindFolder
	default:
		return File{Stamp: stampOf(&st, now)}, kindOther
	}
}

// lstatAt does not follow a link, and tries again if a signal interrupts it.
func lstatAt(dirFD int, name string, st *unix.Stat_t) error {
	for {
		err := unix.Fstatat(dirFD, name, st, unix.AT_SYMLINK_NOFOLLOW)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// A file's clock moves in ticks, so two changes within one tick get the same time.
const (
	fineTick = 25 * time.Millisecond
	// coarseTick is for a file system whose times have no fraction of a second.
	coarseTick = 2 * time.Second
)

// stampOf returns a File's Stamp.
func stampOf(st *unix.Stat_t, now time.Time) uint64 {
	tick := fineTick
	if st.Ctim.Nsec == 0 {
		tick = coarseTick
	}
	changed := time.Unix(st.Ctim.Unix())
	if now.Sub(changed).Abs() < tick {
		return 0
	}

	// The change time gives away an edit that restored the size and mtime.
	parts := [...]uint64{st.Ino, uint64(st.Size), uint64(st.Mtim.Nano()), uint64(st.Ctim.Nano())}
	const goldenRatio = 0x9E3779B97F4A7C15 // the usual multiplier for mixing bits
	var hash uint64
	for _, part := range parts {
		hash = (hash ^ part) * goldenRatio
		hash ^= hash >> 32
	}
	return hash | 1 // never 0, which stands for no stamp
}
