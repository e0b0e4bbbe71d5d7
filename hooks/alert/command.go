package alert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
)

// sendTimeout is how long one channel, or the ping, may take.
const sendTimeout = 30 * time.Second

// Command is a [Channel] that runs a program with the message on its standard
// input, and the title in $BOUCLE_ALERT_SUBJECT. Exit code 0 means delivered.
type Command struct {
	// Args is the program and its arguments. A script needs no execute bit.
	Args []string
	// Dir is where it runs, and where a script is looked for.
	Dir string
}

// Send implements [Channel].
func (c Command) Send(ctx context.Context, m Message) error {
	if len(c.Args) == 0 {
		return errors.New("alert: the command is empty")
	}
	if err := c.run(ctx, m); err != nil {
		return fmt.Errorf("%s: %w", c.Args[0], err)
	}
	return nil
}

func (c Command) run(ctx context.Context, m Message) error {
	args, cleanup, err := script.Resolve(c.Dir, c.Args)
	defer cleanup()
	if err != nil {
		return err
	}
	cmd := proc.Cmd{
		Args:    args,
		Dir:     c.Dir,
		Env:     append(os.Environ(), "BOUCLE_ALERT_SUBJECT="+m.Title()),
		Stdin:   strings.NewReader(m.String()),
		Timeout: sendTimeout,
	}
	const outputBytesToKeep = 0
	_, err = proc.Output(ctx, cmd, outputBytesToKeep)
	return err
}
