package llm

import (
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// caveat comes before advice, in whatever form a model gets it.
const caveat = "This is advice from other models. It may be wrong."

// An Answer is what one model said, or the reason why there is none.
type Answer struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Model names who was asked.
	Model string `json:"model"`
	// Text is the answer.
	Text string `json:"text,omitempty"`
	// Error says why Text is empty.
	Error string `json:"error,omitempty"`
	// Usage is what the call consumed.
	Usage boucle.Usage `json:"usage"`
}

// Advice is what a [Panel] came to.
type Advice struct {
	// Note warns whoever reads the JSON that advice may be wrong.
	Note string `json:"note"`
	// Answers are in the order of the panel's models.
	Answers []Answer `json:"answers"`
	// Synthesis is the chair's comparison, if it was asked for.
	Synthesis *Answer `json:"synthesis,omitempty"`
}

// String labels and fences each answer, for a model or a person to read.
func (a Advice) String() string {
	var b strings.Builder
	b.WriteString(caveat + "\n")
	for _, answer := range a.Answers {
		b.WriteString(answer.section(answer.Model))
	}
	if a.Synthesis != nil {
		b.WriteString(a.Synthesis.section("Synthesis by " + a.Synthesis.Model))
	}
	return b.String()
}

// section returns a as Markdown, under a heading.
func (a Answer) section(title string) string {
	if a.Error != "" {
		return fmt.Sprintf("\n## %s gave no answer\n%s\n", title, text.Fence(a.Error))
	}
	return fmt.Sprintf("\n## %s\n%s\n", title, text.Fence(a.Text))
}
