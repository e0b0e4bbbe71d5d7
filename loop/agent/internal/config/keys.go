package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
)

// olderKeys still work, and are never suggested.
var olderKeys = []string{"loop.model", "loop.state_file", "loop.cadence_minutes", "memory.path", "llm.provider"}

// Keys lists every key, as in "agent.name" and "credentials.NAME.type".
func Keys() []string { return keysOf(nil, reflect.TypeFor[Config]()) }

// keysOf lists the keys under path, whose value has the type t.
func keysOf(path []string, t reflect.Type) []string {
	switch {
	case t.Kind() == reflect.Struct:
		var keys []string
		for field := range t.Fields() {
			keys = append(keys, keysOf(append(slices.Clone(path), field.Tag.Get("toml")), field.Type)...)
		}
		return keys
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Struct:
		return keysOf(append(slices.Clone(path), "NAME"), t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return keysOf(path, t.Elem())
	}
	return []string{strings.Join(path, ".")}
}

// nearestKey returns the known key that was most likely meant by key.
func nearestKey(key toml.Key) string {
	if len(key) == 3 && key[0] == "credentials" {
		key = toml.Key{key[0], "NAME", key[2]}
	}
	current := slices.DeleteFunc(Keys(), func(known string) bool { return slices.Contains(olderKeys, known) })
	return slices.MinFunc(current, func(a, b string) int { return distance(key, a) - distance(key, b) })
}

// distance says how unlike two keys are. A key's own name counts double, which
// finds one that was put in the wrong table.
func distance(key toml.Key, known string) int {
	// A table inside another is not named by chance, so the key meant is in that table.
	const otherNestedTable = 30
	table, name := key[:len(key)-1].String(), key[len(key)-1]
	dot := strings.LastIndexByte(known, '.')
	knownTable, knownName := known[:dot], known[dot+1:]

	d := levenshtein.ComputeDistance(key.String(), known) + 2*levenshtein.ComputeDistance(name, knownName)
	if len(key) > 2 && table != knownTable {
		d += otherNestedTable
	}
	return d
}
