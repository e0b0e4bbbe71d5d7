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
	var status strings.Builder
	fmt.Fprintf(&status, "- Agent: %s\n", it.Agent)
	fmt.Fprintf(&status, "- Iteration: %s\n", it.ID)
	fmt.Fprintf(&status, "- Time: %s\n", it.Started.Local().Format("Monday "+time.RFC3339))
	for _, tree := range it.WorkTrees {
		rule := "You may edit"
		if tree.Closed {
			rule = "Do not edit, until a person has seen to it"
		}
		fmt.Fprintf(&status, "- %s (%s): %s\n", rule, tree.Name, tree.Dir)
	}
	if free, known := freeGigabytes(it.Dir); known {
		fmt.Fprintf(&status, "- Free disk space: %.1f GB\n", free)
	}
	if warning := s.Memory.Warning(it.Dir); warning != "" {
		fmt.Fprintf(&status, "- Warning: %s\n", warning)
	}
	return []boucle.Section{{
		Title:    "System status",
		Text:     status.String(),
		Trusted:  true,
		Priority: priorityAboveNormal,
		Volatile: true,
	}}, nil
}

// freeGigabytes returns the space left on the disk that holds dir, and reports
// whether the system could tell.
func freeGigabytes(dir string) (float64, bool) {
	const gigabyte = 1e9
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return 0, false
	}
	return float64(disk.Bavail) * float64(disk.Bsize) / gigabyte, true
}
