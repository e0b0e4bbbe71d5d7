package llm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/text"
)

// deadSandboxPattern matches the line with which one of Codex's sandboxes fails to start.
const deadSandboxPattern = `(?im)^\W*(bwrap: |sandbox-exec: |codex-linux-sandbox\b).*|` +
	`^.*\b(error running landlock|bubblewrap (is )?(unavailable|not found)|` +
	`(failed|unable) to (start|create|initiali[sz]e|apply|set ?up) (the )?(\w+ )?sandbox|` +
	`sandbox (\w+ )?(failed to start|setup failed)).*`

// checkCodexSandbox has Codex run a command in its sandbox, with no model. Where that
// cannot start, a turn fails at every command and is paid for all the same, and
// nothing in Codex's output need show it.
func checkCodexSandbox(ctx context.Context, cli *CLI, c *call) error {
	if c.req.AnswerOnly {
		return nil
	}
	// Another program in Codex's place might take the word "sandbox" for a prompt.
	version, _ := cli.ask(ctx, c, "--version")
	if !strings.HasPrefix(version, "codex-cli") {
		return nil
	}
	_, err := cli.ask(ctx, c, "sandbox", "-c", `sandbox_mode="read-only"`, "--", "true")
	exit, failed := errors.AsType[*proc.ExitError](err)
	if !failed {
		return nil
	}
	if complaint := sandboxComplaint(exit.Stderr); complaint != "" {
		return deadSandboxError(complaint)
	}
	return nil // whatever else is wrong, the call itself says it better
}

// sandboxComplaint returns the line of output which says that the sandbox did not start, or "".
func sandboxComplaint(output string) string {
	const searchedBytes = 2000
	line := regexp.MustCompile(deadSandboxPattern).FindString(text.Head(output, searchedBytes))
	return text.Line(line, maxMessageBytes)
}

func deadSandboxError(complaint string) error {
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("%w: Codex's sandbox cannot start, so the model can run no command and change no file (%s): "+
			`make "codex sandbox -- true" work, which on Linux takes bubblewrap and user namespaces, `+
			"and may not work inside another sandbox", boucle.ErrUnavailable, complaint),
	}
}
