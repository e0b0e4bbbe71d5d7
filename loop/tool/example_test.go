package tool_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/tool"
)

func Example() {
	type blast struct {
		Seconds int    `json:"seconds" minimum:"1" maximum:"10"`
		Pitch   string `json:"pitch,omitempty" enum:"low,high" jsonschema:"low carries further"`
	}
	horn := tool.New("horn", "Sounds the foghorn.", func(_ context.Context, b blast) (boucle.ToolResult, error) {
		return boucle.ToolResult{Text: fmt.Sprintf("Sounded for %d seconds.", b.Seconds)}, nil
	})

	for _, args := range []string{`{"seconds":3}`, `{"seconds":3,"pitch":"shrill"}`, `{}`} {
		result, err := horn.Call(context.Background(), json.RawMessage(args))
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(result.Text)
	}
	// Output:
	// Sounded for 3 seconds.
	// arguments of horn: pitch: enum: shrill does not equal any of: [low high]
	// arguments of horn: required: missing properties: ["seconds"]
}
