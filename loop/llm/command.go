package llm

import (
	"errors"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Command returns a runner for any program that reads a prompt on standard
// input and prints its answer. The system prompt comes first, above a "---"
// line. An exit code other than zero is a failure, and a usage limit is
// recognised by the wording that the known programs use.
//
// The program finds the request's tools at $BOUCLE_MCP_URL, with the bearer
// token $BOUCLE_MCP_TOKEN. Nothing but opts.Wrapper restricts what it does.
func Command(argv []string, opts Options) *CLI {
	d := dialect{login: "log the program in, and name the variables that it needs in [llm] pass_env"}
	if len(argv) > 0 {
		d.program = argv[0]
	}
	d.prepare = func(c *call) (reader, error) {
		if len(argv) == 0 {
			return nil, errors.New("llm: the command is empty")
		}
		c.args = argv[1:]
		c.inlineSystem()
		c.mayWrite("only [llm] wrapper restricts it")
		return &commandReader{call: c}, nil
	}
	return newCLI(opts, d)
}

type commandReader struct {
	*call
	// said holds the end of the output, which is where the closing words are.
	said []byte
}

func (r *commandReader) line(data []byte) bool {
	r.said = append(append(r.said, data[max(0, len(data)-maxAnswer):]...), '\n')
	if len(r.said) > 2*maxAnswer {
		r.said = append(r.said[:0], r.said[len(r.said)-maxAnswer:]...)
	}
	return false
}

func (r *commandReader) end(exit int, stderr string) *failure {
	said := strings.TrimSpace(textfile.Decode(r.said))
	r.resp.Usage.Unpriced = true
	if exit != 0 {
		return unfinished(exit, strings.TrimSpace(text.Tail(said, 500)+"\n"+stderr))
	}
	// An estimate, so that a daily token limit still holds.
	r.resp.Text, r.resp.Usage.InputTokens, r.resp.Usage.OutputTokens = said, int64(text.Tokens(r.stdin)), int64(text.Tokens(said))
	return nil
}
