package contextsrc

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
)

// System tells the time, the work trees and the free disk space. It changes
// on every run, so list it last.
type System struct {
	// Memory is the source whose state file's size is watched.
	Memory Memory
}

// Name returns "system".
func (System) Name() string { return "system" }

// Gather returns one trusted section.
func (s System) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "- Agent: %s\n- Iteration: %s\n- Time: %s\n", it.Agent, it.ID, it.Started.Local().Format("Monday "+time.RFC3339))
	for _, t := range it.WorkTrees {
		fmt.Fprintf(&b, "- You may edit (%s): %s\n", t.Name, t.Dir)
	}
	var disk syscall.Statfs_t
	if syscall.Statfs(it.Dir, &disk) == nil {
		fmt.Fprintf(&b, "- Free disk space: %.1f GB\n", float64(disk.Bavail)*float64(disk.Bsize)/1e9)
	}
	if warning := s.Memory.Warning(it.Dir); warning != "" {
		fmt.Fprintf(&b, "- Warning: %s\n", warning)
	}
	return []boucle.Section{{Title: "System status", Text: b.String(), Trusted: true, Priority: boucle.PriorityNormal + 5, Volatile: true}}, nil
}
