package schema

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Canonical spells JSON without regard to white space, escapes or key order.
// What is not JSON becomes null.
func Canonical(raw json.RawMessage) string {
	var value any // the arguments are JSON of any shape
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber() // a float64 would round a long number
	if err := decoder.Decode(&value); err != nil {
		return "null"
	}
	var spelled strings.Builder
	encoder := json.NewEncoder(&spelled)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it has just been decoded
	return strings.TrimSpace(spelled.String())
}

// WithoutRepeatedKeys returns args as a [Validator] sees them, with only the last
// value of each key. Decoding into a struct would keep the earlier value too
// where the later is null or an object, and that value was never validated.
func WithoutRepeatedKeys(args json.RawMessage) json.RawMessage {
	if !json.Valid(args) {
		return args // whoever decodes them says what is wrong
	}
	return json.RawMessage(Canonical(args))
}
