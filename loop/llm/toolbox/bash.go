package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/sandbox"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	bashHelp = "Run a command with bash, and get what it prints. Each call has a new shell without input, " +
		"and nothing that it starts outlives it. Long output is shortened for you. " +
		"To find, read, change, move or delete files, prefer your other tools."

	// maxCommandBytes is below what a system allows for one argument.
	maxCommandBytes = 100_000
	// keptStartBytes and keptEndBytes bound what is kept of a command's output.
	keptStartBytes = 4 << 20
	keptEndBytes   = 64 << 10
)

type bashArgs struct {
	Command     string `json:"command,omitempty"`
	Timeout     int64  `json:"timeout,omitempty" minimum:"0" jsonschema:"in milliseconds"`
	Description string `json:"description,omitempty" jsonschema:"what the command is for"`
	Offset      int    `json:"offset,omitempty" minimum:"0" jsonschema:"with no command, a line of the last output"`
}

// describeCommands tells the model the rules, so that it need not find them by trial.
func (s *session) describeCommands() string {
	patterns := s.rules.Patterns("Bash")
	if slices.Contains(patterns, "*") {
		return ""
	}
	return " Every command in the line has to match one of: " + strings.Join(patterns, ", ") + "."
}

func (s *session) bash(ctx context.Context, args bashArgs) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hasCommand := strings.TrimSpace(args.Command) != ""
	switch {
	case !hasCommand && args.Offset > 0:
		wanted := page{skip: args.Offset - 1, firstOffset: 1, maxBytes: s.box.MaxResultBytes}
		return cmp.Or(wanted.of(slices.Values(s.lastOutput)), "[There is no output.]"), nil
	case !hasCommand:
		return "", errors.New("give the command to run")
	case len(args.Command) > maxCommandBytes:
		return "", fmt.Errorf("the command is over %d bytes: put long text in a file, with Write", maxCommandBytes)
	}
	script, err := s.rules.Shell(args.Command)
	if err != nil {
		return "", fmt.Errorf("%w: %w.%s", ErrDenied, err, s.describeCommands())
	}
	if script.Dir != "" {
		dir, err := s.startFolder(script.Dir)
		if err != nil {
			return "", err
		}
		script.Text = "cd " + text.ShellWord(dir) + " || exit\n" + script.Text
	}
	timeout := s.box.Timeout
	if args.Timeout > 0 && args.Timeout < timeout.Milliseconds() {
		timeout = time.Duration(args.Timeout) * time.Millisecond
	}

	output, err := s.run(ctx, script.Text, timeout)
	s.lastOutput = linesOf(output)
	shown := shorten(output, s.box.MaxResultBytes)
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, shown)
	}
	return cmp.Or(shown, "[The command printed nothing.]"), nil
}

// startFolder returns the real path of the folder that a command begins by changing to.
func (s *session) startFolder(written string) (string, error) {
	folder, err := s.trees.find(written)
	if err != nil {
		return "", err
	}
	defer folder.root.Close()
	// Git would obey the config of a repository that the model has made of plain files.
	for name := folder.name; name != "."; name = filepath.Dir(name) {
		if _, err := folder.root.Lstat(filepath.Join(name, "HEAD")); err == nil {
			return "", fmt.Errorf("%w: %s may be git's own folder: run the command from another", ErrDenied, written)
		}
	}
	return folder.path, nil
}

// run returns what a script printed, also beside an error.
func (s *session) run(ctx context.Context, script string, timeout time.Duration) (string, error) {
	env, stopServing, err := s.commandEnv(ctx)
	if err != nil {
		return "", err
	}
	defer stopServing()

	place := sandbox.ForModel(s.trees[0], s.req.WorkTrees)
	start := &proc.Head{Max: keptStartBytes}
	end := &proc.Tail{Max: keptEndBytes}
	both := io.MultiWriter(start, end)
	code, err := proc.Run(ctx, proc.Cmd{
		Args:    place.Wrap(s.box.Wrapper, "bash", "-c", script),
		Dir:     place.Dir,
		Env:     env,
		Stdout:  both,
		Stderr:  both,
		Timeout: timeout,
		Sweep:   true,
	})
	output := start.String()
	if start.Cut > 0 {
		output += "\n" + end.String()
	}
	output = s.redact(ctx, output)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return output, fmt.Errorf("the command was stopped after %s: give a timeout of up to %d milliseconds, "+
			"or run a smaller part of it", timeout, s.box.Timeout.Milliseconds())
	case err != nil:
		return output, err
	case code != 0:
		return output, &proc.ExitError{Code: code}
	}
	return output, nil
}

// shorten keeps the start of long output and, since most failures are there, more of its end.
func shorten(output string, maxBytes int) string {
	output = strings.TrimRight(output, "\n")
	if len(output) <= maxBytes {
		return output
	}
	start := text.Head(output, maxBytes/3)
	const format = "%s\n[This is the start and the end of %d lines. For the rest, call Bash with only offset=%d.]\n%s"
	lines := strings.Count(output, "\n") + 1
	return fmt.Sprintf(format, start, lines, strings.Count(start, "\n")+1, text.Tail(output, maxBytes*2/3))
}
