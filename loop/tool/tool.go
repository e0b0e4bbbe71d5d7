// Package tool makes a [boucle.Tool] of a Go function, and derives its JSON
// Schema from the struct that the function takes.
//
// Each exported field is an argument, under its JSON name. It is required
// unless its json tag has "omitempty" or "omitzero". These tags say more:
//
//	jsonschema:"who is paid"   describes the argument to the model
//	enum:"EUR,USD"             lists the values that are allowed
//	minimum:"1" maximum:"10"   limit a number
//	default:"5"                tells the model what the function assumes; it fills nothing in
//
// On a list, all but the description hold for each item.
package tool

import (
	"context"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
)

// New returns a tool that calls call. Arguments that the schema of Args does
// not allow are refused, whoever calls the tool, and the model is told why.
//
// New panics if Args is not a struct, holds something that JSON cannot
// express, such as a channel, or has a tag that cannot be read.
func New[Args any](
	name, description string,
	call func(ctx context.Context, args Args) (boucle.ToolResult, error),
) boucle.Tool {
	return schema.NewTool(name, description, call)
}
