package config

import (
	"fmt"
	"maps"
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
	case t.Kind() == reflect.Pointer:
		return keysOf(path, t.Elem())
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

// adviceOnKey says what may have been meant by an unknown key. It suggests another only
// if that is really near, since a wrong suggestion is worse than none.
func adviceOnKey(key toml.Key) string {
	if len(key) == 3 && (key[0] == "credentials" || key[0] == "models") {
		key = toml.Key{key[0], "NAME", key[2]}
	}
	table, name := key[:len(key)-1].String(), key[len(key)-1]
	namesByTable := map[string][]string{}
	var withThatName []string
	for _, known := range Keys() {
		if slices.Contains(olderKeys, known) {
			continue
		}
		dot := strings.LastIndexByte(known, '.')
		namesByTable[known[:dot]] = append(namesByTable[known[:dot]], known[dot+1:])
		if fold(known[dot+1:]) == fold(name) {
			withThatName = append(withThatName, known)
		}
	}

	const suggestion = "the nearest known one is "
	knownTable, hasTable := Nearest(table, slices.Sorted(maps.Keys(namesByTable)))
	if knownName, found := Nearest(name, namesByTable[knownTable]); found {
		return suggestion + knownTable + "." + knownName
	}
	// A key may be in the wrong table, unless its name is one that several tables have.
	if len(withThatName) == 1 && len(key) <= 2 {
		return suggestion + withThatName[0]
	}
	if hasTable {
		return fmt.Sprintf("the keys of [%s] are %s", knownTable, strings.Join(namesByTable[knownTable], ", "))
	}
	return "docs/configuration.md lists the known ones"
}

// Nearest returns the known name of which written is a mistyping, or the first
// words, and whether there is one.
func Nearest(written string, known []string) (string, bool) {
	// Two letters that have changed places count as two edits.
	const shortName, maxEdits = 3, 2
	best, bestEdits := "", maxEdits+1
	if len(written) <= shortName {
		bestEdits--
	}
	for _, name := range known {
		edits := levenshtein.ComputeDistance(fold(written), fold(name))
		if strings.HasPrefix(name, strings.ToLower(written)+"_") {
			edits = min(edits, maxEdits)
		}
		// Half of a short name could be changed into any other.
		isSwap := sortedLetters(written) == sortedLetters(name)
		if edits < bestEdits && (edits*2 < len(name) || isSwap) {
			best, bestEdits = name, edits
		}
	}
	return best, best != ""
}

// fold drops the differences between "max_tokens", "max-tokens" and "maxTokens".
func fold(name string) string {
	return strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
}

func sortedLetters(name string) string {
	return string(slices.Sorted(slices.Values([]rune(fold(name)))))
}
