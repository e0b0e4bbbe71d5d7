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

// watchedEvents are the ways in which a folder, or a file in it, can change.
const watchedEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE |
	unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF

const eventBufferSize = 64 << 10

// A Watcher knows which files changed since a Walk. The kernel queues an event
// before the call that caused it returns, so no finished change is missed. A
// nil Watcher never knows.
//
// It holds an inotify watch for each folder that the last Walk listed. Walk sets
// those up and Changed empties the queue of events, so a Watcher serves one
// goroutine at a time. Nothing of it outlives the process.
type Watcher struct {
	fd      int             // the inotify instance
	cleanup runtime.Cleanup // closes fd if the Watcher is dropped without Close
	buf     []byte          // for reading events

	top        fs.FileInfo      // the folder that was walked
	prefixes   map[int32]string // for each watch, the prefix of the names in its folder
	incomplete bool             // some folder cannot be watched
}

// NewWatcher returns a Watcher, or nil if the kernel has none to spare.
func NewWatcher() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &Watcher{fd: fd, buf: make([]byte, eventBufferSize)}
	w.cleanup = runtime.AddCleanup(w, closeInotify, fd)
	return w
}

// Close releases the kernel's watches.
func (w *Watcher) Close() {
	if w == nil {
		return
	}
	w.cleanup.Stop()
	closeInotify(w.fd)
}

func closeInotify(fd int) {
	_ = unix.Close(fd) // nothing was written, so nothing can be lost
}

// add watches a folder whose names have that prefix. The prefix "" starts a new Walk.
func (w *Watcher) add(dir *os.File, prefix string) {
	if w == nil {
		return
	}
	if prefix == "" {
		w.prefixes = map[int32]string{}
		w.incomplete = false
		w.top, _ = dir.Stat() // without it, Changed asks for a Walk
	}
	fd := int(dir.Fd())
	// inotify takes only a path. This one names the very folder that is open.
	watch, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(fd), watchedEvents)
	if err != nil {
		w.incomplete = true
		return
	}
	w.prefixes[int32(watch)] = prefix
	if !isLocal(fd) {
		w.incomplete = true
	}
}

// zfsSuperMagic is missing from package unix.
const zfsSuperMagic = 0x2FC12FC1

// localFileSystems are changed only by this kernel, which therefore sees every change.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC,
	unix.XFS_SUPER_MAGIC,
	unix.BTRFS_SUPER_MAGIC,
	unix.F2FS_SUPER_MAGIC,
	unix.TMPFS_MAGIC,
	unix.OVERLAYFS_SUPER_MAGIC,
	zfsSuperMagic,
}

// isLocal reports whether an open file is known to be on one of localFileSystems.
func isLocal(fd int) bool {
	var st unix.Statfs_t
	if err := unix.Fstatfs(fd, &st); err != nil {
		return false
	}
	return slices.Contains(localFileSystems, uint32(st.Type))
}

// Changed returns the files under top that were touched since the last call.
// If ok is false that is not known, and a Walk is needed.
func (w *Watcher) Changed(root *os.Root, top string) (names []string, ok bool) {
	if w == nil {
		return nil, false
	}
	defer runtime.KeepAlive(w) // or its cleanup could close fd during a read
	watching := w.isWatching(root, top)
	// The queue is emptied even if a Walk is needed, since that Walk covers its events.
	names, complete := w.drain()
	return names, watching && complete
}

// isWatching reports whether top is still the folder that was walked, and all of it is watched.
func (w *Watcher) isWatching(root *os.Root, top string) bool {
	info, err := root.Stat(top)
	if err != nil {
		return false
	}
	return os.SameFile(info, w.top) && !w.incomplete
}

// drain reads all the queued events. It returns the entries that they name, and
// whether those are all that changed.
func (w *Watcher) drain() ([]string, bool) {
	touched := map[string]bool{}
	complete := true
	for {
		n, err := unix.Read(w.fd, w.buf)
		if err != nil {
			queueIsEmpty := errors.Is(err, unix.EAGAIN)
			return slices.Collect(maps.Keys(touched)), complete && queueIsEmpty
		}
		data := w.buf[:n]
		for len(data) >= unix.SizeofInotifyEvent {
			e, rest := cutEvent(data)
			data = rest
			prefix, known := w.prefixes[e.watch]
			switch {
			case !known || e.name == "" || e.isFolder:
				// The queue overflowed, or a whole folder changed.
				complete = false
			case Wanted(e.name):
				touched[prefix+e.name] = true
			}
		}
	}
}

// An event says that something happened to a name in a watched folder, or
// without a name to that folder itself.
type event struct {
	watch    int32
	name     string
	isFolder bool
}

// cutEvent decodes the struct inotify_event that data starts with, and returns what follows it.
func cutEvent(data []byte) (event, []byte) {
	const (
		maskOffset       = 4
		nameLengthOffset = 12
	)
	mask := binary.NativeEndian.Uint32(data[maskOffset:])
	end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[nameLengthOffset:])
	paddedName := string(data[unix.SizeofInotifyEvent:end])
	e := event{
		watch:    int32(binary.NativeEndian.Uint32(data)),
		name:     strings.TrimRight(paddedName, "\x00"),
		isFolder: mask&unix.IN_ISDIR != 0,
	}
	return e, data[end:]
}
