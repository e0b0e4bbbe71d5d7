package llm

import (
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// maxEventTextBytes bounds the text of a progress event.
	maxEventTextBytes = 10_000
	// maxOpenCalls bounds how many calls of tools are remembered until their results come.
	maxOpenCalls = 1000
)

// An openCall is a call of a tool whose result has not come yet.
type openCall struct {
	tool    string
	started time.Time
}

// reportText tells the caller what the model said. Without words, it only reports the usage.
func (c *call) reportText(words string) {
	if strings.TrimSpace(words) != "" {
		c.lastWords = words
	}
	c.report(boucle.Event{Text: text.Head(words, maxEventTextBytes)})
}

// reportCall tells the caller what the model gave a tool.
func (c *call) reportCall(id, tool, input string) {
	c.usedTool = true
	if len(c.openCalls) < maxOpenCalls {
		c.openCalls[id] = openCall{tool: tool, started: c.now()}
	}
	c.report(boucle.Event{Tool: tool, Text: text.Head(input, maxEventTextBytes), CallID: id})
}

// reportResult tells the caller how a call that has been reported has ended.
func (c *call) reportResult(id, output string, failed bool) {
	open, isOpen := c.openCalls[id]
	if !isOpen {
		return
	}
	delete(c.openCalls, id)
	c.report(boucle.Event{CallID: id, Result: &boucle.CallResult{
		Tool:     open.tool,
		Text:     text.Head(output, maxEventTextBytes),
		Failed:   failed,
		Duration: c.now().Sub(open.started),
	}})
}

// report passes on an event with the usage so far. It runs in the goroutine that copies the
// program's output, where a panic would end the process, so a panic is kept in eventErr.
func (c *call) report(event boucle.Event) {
	if c.eventErr != nil {
		return
	}
	event.Usage = c.resp.Usage
	err := panics.Catch(func() error {
		c.req.Report(event)
		return nil
	})
	if err != nil {
		c.eventErr = fmt.Errorf("OnEvent: %w", err)
	}
}

// textBlocks is the content of a tool's result, as MCP and Anthropic's API have it.
type textBlocks []struct{ Text string }

func (blocks textBlocks) String() string {
	var texts []string
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	return strings.Join(texts, "\n")
}
