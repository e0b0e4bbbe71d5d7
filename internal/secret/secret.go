// Package secret finds and redacts credentials in text.
//
// It looks for two things: the values that the caller knows to be secret, and
// the well-known forms of services' tokens and keys.
package secret

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// minKnownLength keeps a placeholder such as "x" from matching everything.
const minKnownLength = 8

// mask takes the place of a secret.
const mask = "[redacted]"

// Find says what kind of secret s holds, or "" if none: one of the known
// values, or a well-known form.
func Find(s string, known []string) string {
	return FindIn("", s, known, false)
}

// FindIn is like Find for text that is being added to a file. If the file is
// allowed to hold fixtures, only the known values count.
func FindIn(file, s string, known []string, allowed bool) string {
	for _, spelling := range spellings(known) {
		if strings.Contains(s, spelling) {
			return "one of the agent's credentials"
		}
	}
	if allowed {
		return ""
	}
	if isEnvFile(file) && strings.TrimSpace(s) != "" {
		return "the settings of a .env file"
	}
	for _, f := range forms {
		if strings.Contains(s, f.hint) && f.pattern().MatchString(s) {
			return f.name
		}
	}
	return ""
}

// Redact masks in s whatever Find would find.
func Redact(s string, known []string) string {
	for _, spelling := range spellings(known) {
		s = strings.ReplaceAll(s, spelling, mask)
	}
	for _, f := range forms {
		if strings.Contains(s, f.hint) {
			s = f.pattern().ReplaceAllLiteralString(s, mask)
		}
	}
	return s
}

// spellings returns the known values, each also as git sends it and in base64.
// The longest come first, so that a value that holds another is masked whole.
func spellings(known []string) []string {
	var all []string
	for _, value := range known {
		if len(value) < minKnownLength {
			continue
		}
		asGitSendsIt := base64.RawStdEncoding.EncodeToString([]byte("x-access-token:" + value))
		inBase64 := base64.RawStdEncoding.EncodeToString([]byte(value))
		all = append(all, value, asGitSendsIt, inBase64)
	}
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

// templateExtensions mark a .env file that shows the settings without their real values.
var templateExtensions = []string{".example", ".sample", ".template", ".dist"}

// isEnvFile reports whether file is, by its name, a .env file and not a template for one.
func isEnvFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	if slices.Contains(templateExtensions, path.Ext(name)) {
		return false
	}
	return name == ".env" || strings.HasPrefix(name, ".env.")
}
