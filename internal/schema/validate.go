// Package schema derives JSON Schemas from Go structs, and holds the arguments
// of tools and actions to their schemas.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/boucle-go/boucle/internal/text"
)

// A Validator checks arguments against one schema.
type Validator struct{ resolved *jsonschema.Resolved }

// Compile returns the validator for a schema. An empty schema allows any object.
func Compile(raw json.RawMessage) (*Validator, error) {
	if len(raw) == 0 {
		raw = json.RawMessage(`{"type":"object"}`)
	}
	var s jsonschema.Schema
	if err := json.Unmarshal(raw, &s); err != nil {
		return nil, err
	}
	// The library refuses a schema that names a draft before the seventh. What
	// such a schema says of its properties means the same in the latest draft.
	if !strings.Contains(s.Schema, "draft-07") {
		s.Schema = ""
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Validator{resolved}, nil
}

// Check returns what is wrong with args, in words that a model can act on.
// Empty args stand for an empty object.
func (v *Validator) Check(args json.RawMessage) error {
	var value any // the arguments are JSON of any shape
	if len(bytes.TrimSpace(args)) > 0 {
		if err := json.Unmarshal(args, &value); err != nil {
			return err
		}
	}
	if value == nil {
		value = map[string]any{}
	}
	if err := readAsGoDoes(value, v.resolved.Schema()); err != nil {
		return err
	}
	if err := v.resolved.Validate(value); err != nil {
		return errors.New(text.Line(plainer(err.Error()), 500))
	}
	return nil
}

// boundMessage matches how the library words a number that is out of bounds,
// which is like "3/2 is greater than 1.000000".
var boundMessage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(-?\d+/\d+) (is (?:greater|less) than(?: or equal to)?) (-?\d+\.\d+)$`)
})

// plainer takes the library's own jargon out of its message.
func plainer(message string) string {
	message = strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(message)
	match := boundMessage().FindStringSubmatch(message)
	if match == nil {
		return message
	}
	given, comparison, bound := match[1], match[2], match[3]
	return fmt.Sprintf("%s%s %s %s", strings.TrimSuffix(message, match[0]), decimal(given), comparison, decimal(bound))
}

// decimal spells a fraction or a padded number as a person would.
func decimal(number string) string {
	exact, ok := new(big.Rat).SetString(number)
	if !ok {
		return number
	}
	nearest, _ := exact.Float64()
	return strconv.FormatFloat(nearest, 'f', -1, 64)
}

// readAsGoDoes changes value into what a tool will make of it, so that this is
// what gets checked. Go's decoder takes a key in any letter case, which would
// let "N" past the limit on "n", and it takes null for a value that was left out.
func readAsGoDoes(value any, s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		return readObject(value, s)
	case []any:
		for _, item := range value {
			if err := readAsGoDoes(item, s.Items); err != nil {
				return err
			}
		}
	}
	return nil
}

func readObject(object map[string]any, s *jsonschema.Schema) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		name, declared := propertyFor(key, s)
		if !declared {
			continue
		}
		if _, taken := object[name]; taken && name != key {
			return fmt.Errorf("%q and %q are one argument: give it once", name, key)
		}
		value := object[key]
		delete(object, key)
		if value == nil && !requiresAndAllowsNull(s, name) {
			continue
		}
		object[name] = value
		if err := readAsGoDoes(value, s.Properties[name]); err != nil {
			return err
		}
	}
	return nil
}

// requiresAndAllowsNull reports whether null is a proper value for a required
// property of s. Any other null counts as a value that was left out.
func requiresAndAllowsNull(s *jsonschema.Schema, name string) bool {
	property := s.Properties[name]
	if property == nil || !slices.Contains(s.Required, name) {
		return false
	}
	if len(property.Types) > 0 {
		return slices.Contains(property.Types, "null")
	}
	return property.Type == "" || property.Type == "null"
}

// propertyFor returns the property of s that key stands for.
func propertyFor(key string, s *jsonschema.Schema) (name string, ok bool) {
	if _, exact := s.Properties[key]; exact {
		return key, true
	}
	for name := range s.Properties {
		if strings.EqualFold(name, key) {
			return name, true
		}
	}
	return "", false
}
