package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/broca"
)

func (m *memoryCommands) embedCommand() *cobra.Command {
	return m.newCommand(command{
		use:   "embed",
		short: "Send the entries to an embedding server, so that recall goes by meaning too",
		examples: []string{
			"boucle memory embed",
			"boucle memory --notes ~/notes --embed-url http://localhost:11434/v1 --embed-model all-minilm embed",
		},
		open: m.openBroca,
		run: func([]string) error {
			bar := progressBar{inPlace: isTerminal(os.Stderr)}
			count, err := m.broca.Embed(m.ctx, broca.EmbedOptions{Progress: bar.show})
			bar.end()
			if errors.Is(err, broca.ErrNoEmbedder) {
				return errors.New("no embedding server is set: " +
					"give --embed-url and --embed-model, or set [memory] embed_url and embed_model")
			}
			if err != nil && count.Done > 0 {
				return fmt.Errorf("%w; %d of %d passages are done, so run this again to go on",
					err, count.Done, count.Total)
			}
			if err != nil {
				return err
			}
			if count.Done == 0 && count.Refused > 0 {
				return errors.New("the embedding server refused every passage: check --embed-model, and its log")
			}
			return m.say(count, "%d of %d passages have a vector, and %d of those are new.",
				count.Done, count.Total, count.Added)
		},
	})
}

// A progressBar goes to standard error. In a log it takes a line for each step, and not for each request.
type progressBar struct {
	inPlace bool
	shown   bool
	steps   int
}

func (b *progressBar) show(count broca.Embedded) {
	const width = 20
	steps := width * count.Done / max(count.Total, 1)
	if b.shown && !b.inPlace && steps == b.steps {
		return
	}
	b.shown = true
	b.steps = steps
	bar := fmt.Sprintf("[%-*s] %d/%d passages", width, strings.Repeat("#", steps), count.Done, count.Total)
	if b.inPlace {
		fmt.Fprint(os.Stderr, "\r"+bar)
		return
	}
	fmt.Fprintln(os.Stderr, bar)
}

func (b *progressBar) end() {
	if b.shown && b.inPlace {
		fmt.Fprintln(os.Stderr)
	}
}
