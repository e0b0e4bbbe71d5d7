package toolbox_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

// A runner offers the box's tools beside the request's, and calls them when its model asks.
func Example() {
	box := toolbox.Box{AllowedTools: []string{"Bash(echo *)"}}
	bash := box.Tools(boucle.Request{Dir: "."})[0]
	for _, args := range []string{`{"command": "echo hello"}`, `{"command": "echo hello; rm notes.md"}`} {
		result, err := bash.Call(context.Background(), json.RawMessage(args))
		if err != nil {
			fmt.Println("Error:", err)
			continue
		}
		fmt.Println(result.Text)
	}
	// Output:
	// hello
	// Error: not allowed: no rule allows "rm notes.md". Every command in the line has to match one of: echo *.
}
