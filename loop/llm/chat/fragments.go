package chat

import (
	"cmp"
	"encoding/json"
	"strings"
)

// A callFragment is a piece of a tool call. By OpenAI's rules its index tells the calls apart, and
// only the first piece has the id and the name. Other servers give every call the index 0 or
// none, leave out the id, repeat the id or the name, or send the arguments as an object.
type callFragment struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// args returns the fragment's piece of the arguments.
func (f callFragment) args() string {
	var piece string
	if err := json.Unmarshal(f.Function.Arguments, &piece); err != nil {
		return string(f.Function.Arguments)
	}
	return piece
}

// A callJoiner puts tool calls together from their fragments.
type callJoiner struct {
	calls []*Call
	// latest holds the last call that was begun under each index.
	latest map[int]*Call
}

func (j *callJoiner) add(f callFragment) {
	call := j.latest[f.Index]
	if call == nil || f.beginsAfter(call) {
		call = &Call{}
		j.calls = append(j.calls, call)
		if j.latest == nil {
			j.latest = map[int]*Call{}
		}
		j.latest[f.Index] = call
	}
	call.ID = cmp.Or(call.ID, f.ID)
	if f.Function.Name != call.Name {
		call.Name += f.Function.Name
	}
	// Some servers begin with empty arguments, and then send the real ones.
	if string(call.Args) == "{}" && strings.HasPrefix(f.args(), "{") {
		call.Args = nil
	}
	call.Args = append(call.Args, f.args()...)
	if isSet(f.ExtraContent) {
		call.Native = f.ExtraContent
	}
}

// beginsAfter reports whether f starts another call, though it has the index of this one.
func (f callFragment) beginsAfter(call *Call) bool {
	name := f.Function.Name
	switch {
	case name == "" || call.Name == "":
		return false
	case f.ID != "" && call.ID != "" && f.ID != call.ID:
		return true
	case f.ID != "" && string(call.Args) == "{}" && name == call.Name:
		return false
	}
	return json.Valid(call.Args) && (name != call.Name || f.args() != "")
}

func (j *callJoiner) whole() []Call {
	var calls []Call
	for _, call := range j.calls {
		if call.Name != "" || len(call.Args) > 0 {
			calls = append(calls, *call)
		}
	}
	return calls
}
