package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/boucle-go/boucle"
)

// NewTool returns a tool whose schema is derived from Args, and enforced.
func NewTool[Args any](
	name, description string,
	call func(context.Context, Args) (boucle.ToolResult, error),
) boucle.Tool {
	return Enforce(boucle.NewTool(name, description, string(For[Args]()), call))
}

// Enforce returns t, changed to refuse arguments that its schema does not allow.
//
// A tool whose schema cannot be compiled is still called, since a model may
// understand that schema. The iteration, if there is one, then gets a problem.
func Enforce(t boucle.Tool) boucle.Tool {
	// The schema is compiled at the first call, since most tools get none.
	compile := sync.OnceValues(func() (*Validator, error) { return Compile(t.Schema) })
	enforced := t
	enforced.Call = func(ctx context.Context, args json.RawMessage) (boucle.ToolResult, error) {
		validator, err := compile()
		if err != nil {
			ReportUnenforced(boucle.FromContext(ctx), t.Name, err)
			return t.Call(ctx, args)
		}
		if err := validator.Check(args); err != nil {
			return boucle.ToolResult{}, fmt.Errorf("arguments of %s: %w", t.Name, err)
		}
		return t.Call(ctx, WithoutRepeatedKeys(args))
	}
	return enforced
}

// ReportUnenforced tells it, unless it is nil, that the schema of the named
// tool or action could not be compiled.
func ReportUnenforced(it *boucle.Iteration, name string, cause error) {
	if it == nil {
		return
	}
	it.AddProblem(boucle.Problem{
		ForOperator: true,
		Source:      "tools",
		Key:         name,
		Text:        fmt.Sprintf("the arguments of %s are not checked, since its Schema is not valid: %v", name, cause),
	})
}
