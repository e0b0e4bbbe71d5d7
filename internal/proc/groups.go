package proc

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// How often a child's descendants are listed. Most are started early, and listing
// all processes is not free, so the looks grow rarer.
const (
	firstLook   = 100 * time.Millisecond
	longestLook = time.Second
	// lookGrowth is the part of a child's age that passes between two looks.
	lookGrowth = 10
)

// startSlack allows for start times that the system gives only in whole seconds, and
// for what was started between the last look and the end.
const startSlack = 2 * time.Second

// A group is a process group that a child has led or started. It identifies the
// processes whose environment hides their mark, as macOS does for its own programs.
//
// Once a group is empty, a stranger may get its id. All of that one's members are
// then younger than Seen, which tells the two apart, also after a restart.
type group struct {
	ID int `json:"id"`
	// Started is when its oldest member that was seen began.
	Started time.Time `json:"started"`
	// Seen is when it was last known to be the child's.
	Seen time.Time `json:"seen"`
}

// has reports whether p is a member that was there when the group was the child's.
func (g group) has(p process) bool {
	return p.group == g.ID && p.started.After(g.Started.Add(-startSlack)) && p.started.Before(g.Seen.Add(startSlack))
}

// A groupWatch keeps the groups of one running child, and writes them to a file in the
// iteration's state folder. If this process is killed, [SweepKilled] finds them there.
// The file is not synced, since no process outlives the loss of power.
//
// Its own goroutine changes groups, from the first look until stop has returned.
type groupWatch struct {
	groups map[int]group
	// file is empty outside an iteration.
	file    string
	stopped chan struct{}
	done    chan struct{}
}

func groupsDir(stateDir string) string {
	return filepath.Join(stateDir, layout.LocalDir, layout.GroupsDir)
}

// watchGroups follows the child with that pid and mark, which has just started.
func watchGroups(ctx context.Context, pid int, mark string) *groupWatch {
	now := time.Now()
	w := &groupWatch{
		groups:  map[int]group{pid: {ID: pid, Started: now, Seen: now}},
		stopped: make(chan struct{}),
		done:    make(chan struct{}),
	}
	if it := boucle.FromContext(ctx); it != nil && it.State != nil && it.ID != "" && !it.DryRun {
		w.file = filepath.Join(groupsDir(it.State.Dir()), it.ID+"."+mark)
		_ = os.MkdirAll(filepath.Dir(w.file), 0o700) // without the file, there are still the marks
		w.save()
	}
	go w.lookUntilStopped(now)
	return w
}

func (w *groupWatch) lookUntilStopped(start time.Time) {
	defer close(w.done)
	for {
		pause := min(max(firstLook, time.Since(start)/lookGrowth), longestLook)
		select {
		case <-w.stopped:
			return
		case <-time.After(pause):
		}
		w.look(listProcesses(noMark, true), time.Now())
		w.save()
	}
}

// look replaces the groups with those of the child's family as it is now.
func (w *groupWatch) look(all []process, now time.Time) {
	members := family(markMembers(all, slices.Collect(maps.Values(w.groups))), nil)
	if len(all) == 0 {
		return // the listing has failed
	}
	groups := map[int]group{}
	for _, p := range all {
		if !slices.Contains(members, p.pid) {
			continue
		}
		g, known := groups[p.group]
		if !known || p.started.Before(g.Started) {
			groups[p.group] = group{ID: p.group, Started: p.started, Seen: now}
		}
	}
	w.groups = groups
}

// save replaces the file whole. Its errors are ignored, as in watchGroups.
func (w *groupWatch) save() {
	if w.file == "" {
		return
	}
	data, _ := json.Marshal(slices.Collect(maps.Values(w.groups))) // numbers and times always marshal
	if err := os.WriteFile(w.file+".new", data, 0o600); err == nil {
		_ = os.Rename(w.file+".new", w.file)
	}
}

// stop ends the looks, and returns the groups other than the one that the child led.
func (w *groupWatch) stop(pid int) []group {
	close(w.stopped)
	<-w.done
	delete(w.groups, pid)
	return slices.Collect(maps.Values(w.groups))
}

// forget removes the file, once the groups have been ended.
func (w *groupWatch) forget() {
	if w.file != "" {
		_ = os.Remove(w.file)
	}
}

// markMembers returns all, in which the members of groups count as marked.
func markMembers(all []process, groups []group) []process {
	for i, p := range all {
		isMember := slices.ContainsFunc(groups, func(g group) bool { return g.has(p) })
		all[i].marked = p.marked || isMember
	}
	return all
}

// SweepKilled is [Sweep] for the iteration with that id, whose process was killed. It
// also ends the groups that the iteration has left on record in its state folder.
func SweepKilled(stateDir, id string) int {
	files, _ := os.ReadDir(groupsDir(stateDir)) // usually there are none
	var groups []group
	for _, file := range files {
		data, _ := os.ReadFile(filepath.Join(groupsDir(stateDir), file.Name()))
		var saved []group
		_ = json.Unmarshal(data, &saved) // a damaged file names no group
		groups = append(groups, saved...)
	}
	ended := sweep(id, groups)
	_ = os.RemoveAll(groupsDir(stateDir))
	return ended
}
