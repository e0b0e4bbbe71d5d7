package proc

import (
	"context"
	"os"
	"strings"

	"github.com/boucle-go/boucle"
)

// marksVariable lists, between commas, the marks of a process's ancestors. Unlike
// a process group a mark survives setsid, and unlike a PID it is never reused.
const marksVariable = "BOUCLE_MARKS"

// withMarks adds to env the marks by which [Sweep] finds a child's descendants:
// its own, the iteration's, and those that this process inherited. A nil env
// stands for this process's.
func withMarks(ctx context.Context, env []string, mark string) []string {
	if env == nil {
		env = os.Environ()
	}
	marks := []string{os.Getenv(marksVariable), mark}
	if it := boucle.FromContext(ctx); it != nil {
		marks = append(marks, it.ID)
	}
	return append(WithoutServeToken(env), marksVariable+"="+strings.Join(marks, ",")+",")
}

// hasMark reports whether a process with the given environment carries mark.
func hasMark(env []string, mark string) bool {
	for _, variable := range env {
		if strings.HasPrefix(variable, marksVariable+"=") && strings.Contains(variable, ","+mark+",") {
			return true
		}
	}
	return false
}
