// Package secret finds and redacts credentials in text.
//
// It looks for two things: the values that the caller knows to be secret, and
// the well-known forms of services' tokens and keys. A placeholder that has such
// a form is no secret.
package secret

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// minKnownLength keeps a placeholder such as "x" from matching everything.
const minKnownLength = 8

// Mask takes the place of a secret.
const Mask = "[redacted]"

// The kinds of secret that are no well-known form.
const (
	KindKnown   = "one of the agent's credentials"
	KindEnvFile = "the settings of a .env file"
)

// Find says what kind of secret s holds, or "" if none: one of the known
// values, or a well-known form.
func Find(s string, known []string) string {
	return FindIn("", s, known, false)
}

// FindIn is like Find for the text of a file. If the file is allowed to hold
// fixtures, only the known values count.
func FindIn(file, s string, known []string, allowed bool) string {
	hits := All(file, s, known, allowed)
	if len(hits) == 0 {
		return ""
	}
	return hits[0].Kind
}

// A Hit is one secret in a text.
type Hit struct {
	// Kind describes the secret, such as "a GitHub token".
	Kind string
	// Value is the secret itself. It tells whether another text has the same one.
	Value string
}

// All is like [FindIn], and returns every secret. The known values come first.
func All(file, s string, known []string, allowed bool) []Hit {
	var hits []Hit
	for _, spelling := range spellings(known) {
		if strings.Contains(s, spelling) {
			hits = append(hits, Hit{Kind: KindKnown, Value: spelling})
		}
	}
	if allowed {
		return hits
	}
	if IsEnvFile(file) {
		for line := range strings.Lines(s) {
			if setting := strings.TrimSpace(line); setting != "" {
				hits = append(hits, Hit{Kind: KindEnvFile, Value: setting})
			}
		}
	}
	for _, f := range forms {
		if !strings.Contains(s, f.hint) {
			continue
		}
		for _, match := range f.pattern().FindAllString(s, -1) {
			for _, value := range f.secretsIn(match) {
				hits = append(hits, Hit{Kind: f.name, Value: value})
			}
		}
	}
	return hits
}

// Redact masks in s whatever Find would find.
func Redact(s string, known []string) string {
	return replace(s, known, func(string) string { return Mask })
}

// RedactInPlace is like Redact, and keeps the line breaks of a secret that has several lines.
func RedactInPlace(s string, known []string) string {
	return replace(s, known, func(found string) string {
		return Mask + strings.Repeat("\n", strings.Count(found, "\n"))
	})
}

func replace(s string, known []string, mask func(found string) string) string {
	for _, spelling := range spellings(known) {
		s = strings.ReplaceAll(s, spelling, mask(spelling))
	}
	for _, f := range forms {
		if !strings.Contains(s, f.hint) {
			continue
		}
		s = f.pattern().ReplaceAllStringFunc(s, func(match string) string {
			if len(f.secretsIn(match)) == 0 {
				return match
			}
			return mask(match)
		})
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

// IsEnvFile reports whether file is, by its name, a .env file and not a template for one.
func IsEnvFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	if slices.Contains(templateExtensions, path.Ext(name)) {
		return false
	}
	return name == ".env" || strings.HasPrefix(name, ".env.")
}
