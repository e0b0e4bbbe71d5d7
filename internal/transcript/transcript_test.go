package transcript_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/transcript"
)

// drain returns the lines that f has to give for the moment.
func drain(f *transcript.Follower) []string {
	var lines []string
	for {
		line, ok := f.Next()
		if !ok {
			return lines
		}
		lines = append(lines, line)
	}
}

func TestTheHeaderKeepsItsStoredForm(t *testing.T) {
	testenv.Equal(t, "header", transcript.Header("Go on."), "--- prompt ---\nGo on.\n--- model ---\n")
}

func TestAFollowerGivesWholeReadableLinesHoweverTheyArrive(t *testing.T) {
	content := transcript.Header("The prompt,\non two lines.") +
		"{\"raw\":1}\n" +
		"» first\n" +
		"{\"raw\":2}\n" +
		"--- model ---\n" +
		"» unfinished"
	for cut := range len(content) + 1 {
		var file bytes.Buffer
		follower := transcript.NewFollower(&file)
		file.WriteString(content[:cut])
		lines := drain(follower)
		file.WriteString(content[cut:])
		lines = append(lines, drain(follower)...)
		testenv.Equal(t, "lines", strings.Join(lines, "|"), "» first\n|--- model ---\n")

		file.WriteString(" no longer\n")
		testenv.Equal(t, "the last line", strings.Join(drain(follower), "|"), "» unfinished no longer\n")
	}
}
