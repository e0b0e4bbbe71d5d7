// Package transcript holds the format of an iteration's transcript, for the
// loop that writes one and the command that follows it.
//
// A transcript is a [Header] that holds the prompt, and then the exchange with
// the model. That mixes what the runner wrote, which is mostly lines of JSON,
// with readable lines.
package transcript

import (
	"bufio"
	"io"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// The lines that start the two parts of a transcript.
const (
	promptLine = "--- prompt ---\n"
	modelLine  = "--- model ---\n"
)

// Header returns the start of the transcript of a call with the given prompt.
func Header(prompt string) string {
	return promptLine + prompt + "\n" + modelLine
}

// Describe returns a line of about n bytes for someone who follows a run, or "" if the event needs none.
func Describe(event boucle.Event, n int) string {
	if result := event.Result; result != nil && result.Failed {
		return text.Line(result.Tool+" failed: "+result.Text, n)
	}
	return text.Line(event.Tool+" "+event.Text, n)
}

// A Follower reads the readable lines of a transcript that is still being written.
type Follower struct {
	reader     *bufio.Reader
	partial    string // the start of a line whose end has not been written yet
	pastPrompt bool
}

// NewFollower returns a Follower of r, which is at the start of a transcript.
// Like a file, r may have more to give after it has reported its end.
func NewFollower(r io.Reader) *Follower {
	return &Follower{reader: bufio.NewReader(r)}
}

// Next returns the next whole readable line after the prompt, with its line
// feed. It returns false if there is none yet, and may be called again later.
func (f *Follower) Next() (line string, ok bool) {
	for {
		line, ok := f.wholeLine()
		if !ok {
			return "", false
		}
		if !f.pastPrompt {
			f.pastPrompt = line == modelLine
			continue
		}
		if isJSON := strings.HasPrefix(line, "{"); !isJSON {
			return line, true
		}
	}
}

// wholeLine returns the next line, or false if its end cannot be read yet.
func (f *Follower) wholeLine() (string, bool) {
	more, err := f.reader.ReadString('\n')
	f.partial += more
	if err != nil {
		return "", false
	}
	line := f.partial
	f.partial = ""
	return line, true
}
