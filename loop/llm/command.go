package llm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

// Command returns a runner for any program that reads a prompt on standard
// input and prints its answer. The system prompt comes first, above a "---"
// line. An exit code other than zero is a failure, and so is an output that is
// nothing but a provider's notice of a limit. Its kind is told by its wording.
//
// The program finds the request's tools, and those of a [toolbox.Box], at
// $BOUCLE_MCP_URL, with the bearer token $BOUCLE_MCP_TOKEN. Nothing but opts.Wrapper
// restricts what it does by itself. The box's file tools work outside that sandbox,
// so a program with a wrapper gets the box only if opts.AllowedTools is set.
func Command(argv []string, opts Options) *CLI {
	program := ""
	if len(argv) > 0 {
		program = argv[0]
	}
	return newCLI(opts, dialect{
		program: program,
		howToLogIn: func(wording boucle.Wording) string {
			return "log the program in, and name the variables that it needs in " + wording.Setting(setting.PassEnv)
		},
		setUp:   offerToolbox,
		prepare: func(c *call) (reader, error) { return prepareCommand(c, argv) },
	})
}

func offerToolbox(c *call) error {
	if c.hasNoFolder || len(c.opts.Wrapper) > 0 && c.opts.AllowedTools == nil {
		return nil
	}
	box := toolbox.Box{
		AllowedTools: c.opts.AllowedTools,
		PassEnv:      c.opts.PassEnv,
		Env:          c.opts.Env,
		Wrapper:      c.opts.Wrapper,
	}
	c.req.Tools = slices.Concat(c.req.Tools, box.Tools(c.req))
	return nil
}

func prepareCommand(c *call, argv []string) (reader, error) {
	if len(argv) == 0 {
		return nil, errors.New("llm: the command is empty")
	}
	c.addArgs(argv[1:]...)
	c.addArgs(c.opts.Args...)
	c.inlineSystemPrompt()
	c.warnOfUnenforcedTools("only " + c.wording.Setting(setting.Wrapper) + " restricts it")
	if slices.ContainsFunc(c.serverNames(), func(name string) bool { return name != ownServerName }) {
		c.warnOfConfig("a command is not given these servers, so it has to read the file itself")
	}
	return &commandReader{call: c}, nil
}

// A commandReader is the reader of plain text.
type commandReader struct {
	*call
	// tail holds the end of the output, which is where the closing words are.
	tail []byte
}

func (r *commandReader) readLine(line []byte) bool {
	r.tail = append(r.tail, lastBytes(line, maxAnswerBytes)...)
	r.tail = append(r.tail, '\n')
	// The tail may grow to twice its size, so that it is seldom copied.
	if len(r.tail) > 2*maxAnswerBytes {
		r.tail = append(r.tail[:0], lastBytes(r.tail, maxAnswerBytes)...)
	}
	return false
}

func lastBytes(data []byte, n int) []byte { return data[max(0, len(data)-n):] }

func (r *commandReader) finish(exitCode int, stderr string) *failure {
	output := strings.TrimSpace(textfile.Decode(r.tail))
	if exitCode != 0 {
		// The program may have explained itself on either stream.
		explanation := text.Tail(output, maxMessageBytes) + "\n" + stderr
		failed := noResult(exitCode, strings.TrimSpace(explanation))
		failed.telling = errorLines(text.Tail(output, maxMessageBytes), stderr)
		failed.wasCutOff = true
		if output != "" && !isOnlyANotice(output) {
			r.countCutOff() // whatever stopped it, it may have been paid for
		}
		return failed
	}
	if said := cmp.Or(output, strings.TrimSpace(stderr)); isOnlyANotice(said) {
		return &failure{message: said}
	}
	r.resp.Text = output
	r.guessReply(output, "")
	return nil
}

// errorLines leaves out of a failed program's words the account of its work, which
// may speak of limits and payments too. The last line of all is always kept.
func errorLines(output, stderr string) string {
	stderr = strings.TrimSpace(text.Tail(stderr, maxQuotedStderrBytes))
	lines := strings.Split(output, "\n")
	var kept []string
	for i, line := range lines {
		isLast := i == len(lines)-1 && stderr == ""
		if isLast || strings.Contains(strings.ToLower(line), "error") || isOnlyANotice(line) {
			kept = append(kept, line)
		}
	}
	return strings.Join(append(kept, stderr), "\n")
}
