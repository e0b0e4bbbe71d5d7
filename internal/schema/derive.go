package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// For returns the schema of the struct Args. The package loop/tool documents
// the tags that it reads. It panics for a type or a tag that has no schema,
// which is a mistake in the program and shows at its first start.
func For[Args any]() json.RawMessage {
	raw, err := derive(reflect.TypeFor[Args]())
	if err != nil {
		panic(fmt.Sprintf("the arguments %v have no JSON Schema: %v", reflect.TypeFor[Args](), err))
	}
	return raw
}

func derive(t reflect.Type) (json.RawMessage, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("they are a %v: use a struct", t.Kind())
	}
	s, err := jsonschema.ForType(t, nil)
	if err != nil {
		return nil, err
	}
	if err := refine(s, t); err != nil {
		return nil, err
	}
	// Some model APIs refuse an object that has no "properties".
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	return json.Marshal(s)
}

// refine adds what the struct tags in t say to s, which is the schema of t.
func refine(s *jsonschema.Schema, t reflect.Type) error {
	// The library lets a slice or a pointer be null, as in ["null", "array"].
	// Some model APIs take only one type, and a validator allows the null anyway.
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type = s.Types[1]
		s.Types = nil
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case s.Items != nil:
		return refine(s.Items, t.Elem())
	case t.Kind() == reflect.Map:
		return refine(s.AdditionalProperties, t.Elem())
	case t.Kind() == reflect.Struct:
		return refineFields(s, t)
	}
	return nil
}

func refineFields(s *jsonschema.Schema, t reflect.Type) error {
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		property := s.Properties[name]
		if property == nil || field.Anonymous || !field.IsExported() {
			continue
		}
		if err := refine(property, field.Type); err != nil {
			return err
		}
		if err := applyTags(property, field.Tag); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

// applyTags adds one field's limits to its schema. For a list, they hold for each item.
func applyTags(s *jsonschema.Schema, tags reflect.StructTag) error {
	for s.Items != nil {
		s = s.Items
	}
	for _, name := range []string{"enum", "minimum", "maximum", "default"} {
		value, ok := tags.Lookup(name)
		if !ok {
			continue
		}
		if err := applyTag(s, name, value); err != nil {
			return fmt.Errorf("tag %s: %w", name, err)
		}
	}
	return nil
}

func applyTag(s *jsonschema.Schema, name, value string) error {
	var err error
	switch name {
	case "minimum":
		s.Minimum, err = parseBound(s, value)
	case "maximum":
		s.Maximum, err = parseBound(s, value)
	case "default":
		s.Default, err = parseValue(s, value)
	case "enum":
		s.Enum, err = parseChoices(s, value)
	}
	return err
}

func parseBound(s *jsonschema.Schema, word string) (*float64, error) {
	if !slices.Contains([]string{"integer", "number"}, s.Type) {
		return nil, fmt.Errorf("it limits a number, and the field is a %s", s.Type)
	}
	bound, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return nil, err
	}
	return &bound, nil
}

// parseValue returns word as JSON of the type that s describes.
func parseValue(s *jsonschema.Schema, word string) (json.RawMessage, error) {
	if s.Type == "string" {
		return json.Marshal(word)
	}
	if !json.Valid([]byte(word)) {
		return nil, fmt.Errorf("%q is not a value of the type %s", word, s.Type)
	}
	return json.RawMessage(word), nil
}

func parseChoices(s *jsonschema.Schema, list string) ([]any, error) {
	var choices []any
	for word := range strings.SplitSeq(list, ",") {
		choice, err := parseValue(s, strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return choices, nil
}
