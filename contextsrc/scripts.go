package contextsrc

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
)

// maxScriptErrorBytes has room for an exit code and the end of what the script
// wrote to standard error.
const maxScriptErrorBytes = 1100

// Scripts runs the scripts in a folder, all at once. Each gets the agent
// folder as its argument and prints Markdown, of which 256 KiB is kept.
type Scripts struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Dir holds the scripts. The default is "context.d".
	Dir string
	// Timeout bounds each script. The default is a minute.
	Timeout time.Duration
}

// Name returns "scripts".
func (Scripts) Name() string { return "scripts" }

// Gather returns an untrusted section for each script, in name order. A
// script that fails becomes a problem of the iteration.
func (s Scripts) Gather(ctx context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	dir := cmp.Or(s.Dir, "context.d")
	// The scripts that could be listed are run even if the listing has an error.
	scripts, listErr := script.List(paths.In(it.Dir, dir))

	outputs := make([]string, len(scripts))
	errs := make([]error, len(scripts))
	var wg sync.WaitGroup
	for i, sc := range scripts {
		wg.Go(func() {
			errs[i] = panics.Catch(func() error {
				output, err := sc.Run(ctx, it, script.Call{Args: []string{it.Dir}, Timeout: s.Timeout})
				outputs[i] = output
				return err
			})
		})
	}
	wg.Wait()

	var sections []boucle.Section
	for i, sc := range scripts {
		name := filepath.Join(dir, filepath.Base(sc.Path))
		if errs[i] != nil {
			it.AddProblem(boucle.Problem{Source: name, Text: text.Line(errs[i].Error(), maxScriptErrorBytes)})
			continue
		}
		sections = append(sections, boucle.Section{Title: name, Text: outputs[i]})
	}
	return sections, listErr
}
