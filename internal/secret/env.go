package secret

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
)

// FromEnv returns the values of this process's variables that look like
// secrets: those named like API_KEY or GH_TOKEN, unless they are short, a path
// or a placeholder. It leaves out the variables with the given names.
func FromEnv(except ...string) []string {
	var values []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if looksSecret(name, value) && !slices.Contains(except, name) {
			values = append(values, value)
		}
	}
	return values
}

// MinEnvLength is the length of the shortest value of a variable that is taken for a secret.
const MinEnvLength = 12

func looksSecret(name, value string) bool {
	endings := []string{"KEY", "TOKEN", "SECRET", "PASSWORD"}
	lastWord := name[strings.LastIndexByte(name, '_')+1:]
	if !slices.Contains(endings, lastWord) || len(value) < MinEnvLength {
		return false
	}
	isPath := strings.ContainsAny(value[:1], "/~.")
	return !isPath && !isPlaceholderValue(value)
}

// Variables returns the names of the variables from which [FromEnv] takes the
// value of a hit, in order.
func Variables(hit Hit) []string {
	if hit.Kind != KindKnown {
		return nil
	}
	var names []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if looksSecret(name, value) && slices.Contains(spellings([]string{value}), hit.Value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Origin returns sentences to add to a message, which say that a secret came from
// the given variables and how to exempt them. It returns "" if there are none.
func Origin(variables []string, wording boucle.Wording) string {
	if len(variables) == 0 {
		return ""
	}
	names := strings.Join(variables, " and ")
	return fmt.Sprintf(". The value of %s in the environment counts as a credential. "+
		"If it is neither a secret nor a configured credential, add %[1]s to %s",
		names, wording.Setting(setting.NotSecrets))
}

// OriginIn is [Origin] for the first secret in s.
func OriginIn(s string, known []string, wording boucle.Wording) string {
	hits := All("", s, known, false)
	if len(hits) == 0 {
		return ""
	}
	return Origin(Variables(hits[0]), wording)
}
