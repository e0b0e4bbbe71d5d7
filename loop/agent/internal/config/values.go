package config

import (
	"errors"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/paths"
)

// Seconds is a number of seconds.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Duration is a length of time as [humantime.ParseDuration] reads it.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(b []byte) error {
	parsed, err := humantime.ParseDuration(string(b))
	if err != nil {
		return err
	}
	*d = Duration(parsed)
	return nil
}

// Lines is a list of strings, or one string.
type Lines []string

// UnmarshalTOML implements toml.Unmarshaler.
func (l *Lines) UnmarshalTOML(v any) error {
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	*l = Lines{}
	for _, item := range items {
		s, ok := item.(string)
		if !ok {
			return errors.New(`expected a list of strings, such as ["a", "b"]`)
		}
		*l = append(*l, s)
	}
	return nil
}

// List is a list of strings, or one string of them with commas between.
type List []string

// UnmarshalTOML implements toml.Unmarshaler.
func (l *List) UnmarshalTOML(v any) error {
	if s, ok := v.(string); ok {
		*l = Split(s)
		return nil
	}
	return (*Lines)(l).UnmarshalTOML(v)
}

// Split splits s at the commas that are outside brackets. It never returns nil.
func Split(s string) []string {
	items := []string{}
	add := func(item string) {
		if item := strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	depth, start := 0, 0
	for i, r := range s {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case r == ',' && depth == 0:
			add(s[start:i])
			start = i + 1
		}
	}
	add(s[start:])
	return items
}

// Command is a program and its arguments, each of which may start with "~/".
type Command []string

// UnmarshalTOML implements toml.Unmarshaler.
func (c *Command) UnmarshalTOML(v any) error {
	if s, ok := v.(string); ok && strings.Contains(s, " ") {
		return errors.New(`no shell is involved, so give the program and its arguments as a list, ` +
			`such as ["program", "--flag"]`)
	}
	if err := (*Lines)(c).UnmarshalTOML(v); err != nil {
		return err
	}
	for i, word := range *c {
		(*c)[i] = paths.Expand(word)
	}
	return nil
}
