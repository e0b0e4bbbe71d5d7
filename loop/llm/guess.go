package llm

import (
	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// A tokenGuess estimates the tokens of a program that counts them only when it ends
// well, so that a daily limit also holds for calls that fail or are cut off. It is
// on the low side, since it knows neither the program's own prompt nor the thinking.
type tokenGuess struct {
	// added is what the conversation holds beside the prompt.
	added int64
	usage boucle.Usage
}

// guessReply counts a reply, for which the model has read the whole conversation.
// Result is what its tool call gave back, if it made one.
func (c *call) guessReply(said, result string) {
	output := int64(text.Tokens(said))
	c.guess.usage = c.guess.usage.Plus(boucle.Usage{
		InputTokens:  c.promptTokens() + c.guess.added,
		OutputTokens: output,
		Unpriced:     true,
	})
	c.guess.added += output + int64(text.Tokens(result))
	c.resp.Usage = c.guess.usage
}

// promptTokens estimates the size of the request.
func (c *call) promptTokens() int64 {
	if c.promptSize == 0 {
		c.promptSize = int64(text.Tokens(c.req.System) + text.Tokens(c.req.Prompt))
	}
	return c.promptSize
}

// countCutOff counts the prompt, if nothing else has been counted.
func (c *call) countCutOff() {
	if c.resp.Usage.InputTokens == 0 {
		c.guessReply("", "")
	}
}
