package scan

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Watcher knows which files changed since a Walk. The kernel queues an event
// before the call that caused it returns, so no finished change is missed. A
// nil Watcher never knows.
type Watcher struct {
	fd      int
	cleanup runtime.Cleanup
	dirs    map[int32]string // watch → prefix of the names in it
	top     fs.FileInfo
	blind   bool // some folder cannot be watched
	buf     []byte
}

// NewWatcher returns a Watcher, or nil if the kernel has none to spare.
func NewWatcher() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &Watcher{fd: fd, buf: make([]byte, 64<<10)}
	w.cleanup = runtime.AddCleanup(w, func(fd int) { _ = unix.Close(fd) }, fd)
	return w
}

// Close releases the kernel's watches.
func (w *Watcher) Close() {
	if w != nil {
		w.cleanup.Stop()
		_ = unix.Close(w.fd) // nothing was written
	}
}

func (w *Watcher) add(dir *os.File, prefix string) {
	if w == nil {
		return
	}
	if prefix == "" {
		w.dirs, w.blind = map[int32]string{}, false
		w.top, _ = dir.Stat() // without it, Changed asks for a Walk
	}
	const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	fd := int(dir.Fd())
	wd, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(fd), events)
	w.dirs[int32(wd)] = prefix
	w.blind = w.blind || err != nil || !local(fd)
}

// local reports whether only this kernel changes the file system.
func local(fd int) bool {
	const zfs = 0x2FC12FC1
	var st unix.Statfs_t
	return unix.Fstatfs(fd, &st) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs,
	}, uint32(st.Type))
}

// Changed returns the files under top that were touched since the last call.
// If ok is false that is not known, and a Walk is needed.
func (w *Watcher) Changed(root *os.Root, top string) (names []string, ok bool) {
	if w == nil {
		return nil, false
	}
	defer runtime.KeepAlive(w)
	info, err := root.Stat(top)
	ok = err == nil && os.SameFile(info, w.top) && !w.blind
	touched := map[string]bool{}
	for {
		n, err := unix.Read(w.fd, w.buf)
		if err != nil {
			return slices.Collect(maps.Keys(touched)), ok && errors.Is(err, unix.EAGAIN)
		}
		for event := w.buf[:n]; len(event) >= unix.SizeofInotifyEvent; {
			prefix, known := w.dirs[int32(binary.NativeEndian.Uint32(event))]
			mask := binary.NativeEndian.Uint32(event[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(event[12:])
			name := strings.TrimRight(string(event[unix.SizeofInotifyEvent:end]), "\x00")
			event = event[end:]
			switch {
			case !known || name == "" || mask&unix.IN_ISDIR != 0: // an overflow, or a whole folder
				ok = false
			case Wanted(name):
				touched[prefix+name] = true
			}
		}
	}
}
