package secret

import (
	"os"
	"slices"
	"strings"
)

// FromEnv returns the values of this process's variables that look like
// secrets: those named like API_KEY or GH_TOKEN, unless they are short or a path.
func FromEnv() []string {
	const minEnvLength = 12
	endings := []string{"KEY", "TOKEN", "SECRET", "PASSWORD"}
	var values []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		lastWord := name[strings.LastIndexByte(name, '_')+1:]
		if !slices.Contains(endings, lastWord) || len(value) < minEnvLength {
			continue
		}
		isPath := strings.ContainsAny(value[:1], "/~.")
		if !isPath {
			values = append(values, value)
		}
	}
	return values
}
