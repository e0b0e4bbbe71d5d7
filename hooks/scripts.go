package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	// exitIdle is EX_TEMPFAIL, with which a script says that there is nothing to do.
	exitIdle = 75
	// startTimeLayout is how a script is given the iteration's start.
	startTimeLayout = "2006-01-02_15-04-05"
	// maxLoggedOutput is how much of the end of a script's output is logged.
	maxLoggedOutput = 2000
	// maxIdleDetail is how much of an idle script's output is recorded.
	maxIdleDetail = 200
)

// Scripts runs the script named after a stage, with any extension:
//
//	pre-run       $1 is the start time; exit 75 skips the iteration as idle
//	post-context  $1 is the agent folder; the prompt is on standard input,
//	              and is changed by editing $BOUCLE_PROMPT_FILE
//	post-llm      $1 is the model's exit code
//	post-commit   $1 is the start time
//
// Standard output is logged, and any other failure fails the iteration. Each line
// that a script writes to $BOUCLE_PROGRESS_FILE goes to [boucle.Iteration.AddProgress].
type Scripts struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Dir holds the scripts. The default is "hooks" in the agent folder.
	Dir string
	// Timeout bounds each script. The default is a minute.
	Timeout time.Duration
}

// Handle implements [boucle.Hook].
func (s Scripts) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	arg, mayHaveScript := scriptArgument(stage, it)
	if !mayHaveScript {
		return nil
	}
	scripts, err := script.List(paths.In(it.Dir, cmp.Or(s.Dir, "hooks")))
	hook, found := script.Pick(scripts, string(stage), ".sh", ".py", ".rb")
	if !found { // a script that was found is run, even beside an error
		return err
	}
	return runHook(ctx, stage, it, hook, script.Call{
		Args:    []string{arg},
		Timeout: s.Timeout,
		Env: []string{
			"BOUCLE_STAGE=" + string(stage),
			"BOUCLE_OUTCOME=" + string(it.Outcome),
			"BOUCLE_REASON=" + string(it.Reason),
			"BOUCLE_COMMIT=" + it.Commit,
		},
	})
}

// scriptArgument returns the $1 of a stage's script, and whether the stage can have one.
func scriptArgument(stage boucle.Stage, it *boucle.Iteration) (string, bool) {
	switch stage {
	case boucle.StagePreRun, boucle.StagePostCommit:
		return it.Started.Local().Format(startTimeLayout), true
	case boucle.StagePostContext:
		return it.Dir, true
	case boucle.StagePostLLM:
		return strconv.Itoa(exitCode(it.ModelErr)), true
	}
	return "", false
}

// runHook runs a stage's script, logs its output and words its failure.
func runHook(
	ctx context.Context, stage boucle.Stage, it *boucle.Iteration, hook script.Script, call script.Call,
) error {
	it.ReportStep("running the " + string(stage) + " script")
	var out string
	var err error
	if stage == boucle.StagePostContext {
		out, err = editPrompt(ctx, it, hook, call)
	} else {
		out, err = hook.Run(ctx, it, call)
	}
	// The output of a script that failed is logged too.
	out = strings.TrimSpace(out)
	if out != "" {
		it.Logger.Info(string(stage)+" hook", "output", text.Tail(out, maxLoggedOutput))
	}
	beforeModel := stage == boucle.StagePreRun || stage == boucle.StagePostContext
	if beforeModel && exitCode(err) == exitIdle {
		detail := cmp.Or(text.Line(out, maxIdleDetail), "the "+string(stage)+" hook found nothing to do")
		return &boucle.SkipError{Reason: boucle.ReasonIdle, Detail: detail}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", hook.Path, err)
	}
	return nil
}

// editPrompt runs a script that may change the prompt. It returns the script's
// output, also beside an error.
func editPrompt(ctx context.Context, it *boucle.Iteration, hook script.Script, call script.Call) (string, error) {
	dir, err := os.MkdirTemp("", "boucle-prompt")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "prompt.md")
	if err := os.WriteFile(file, []byte(it.Prompt), 0o600); err != nil {
		return "", err
	}

	call.Stdin = strings.NewReader(it.Prompt)
	call.Env = append(call.Env, "BOUCLE_PROMPT_FILE="+file)
	out, err := hook.Run(ctx, it, call)
	if err != nil {
		return out, err
	}
	edited, err := textfile.Read(file)
	if err != nil {
		return out, err
	}
	if edited == it.Prompt && looksLikePrompt(out, it.Prompt) {
		it.AddProblem(boucle.Problem{
			Source:      "hooks",
			ForOperator: true,
			Text: filepath.Base(hook.Path) + " printed a prompt, as older hooks did, but its output is only logged: " +
				`have it write to "$BOUCLE_PROMPT_FILE"`,
		})
	}
	it.Prompt = edited
	return out, nil
}

// looksLikePrompt reports whether out looks like prompt after a filter: it
// repeats a line of it, or is more than half as long.
func looksLikePrompt(out, prompt string) bool {
	const (
		compared  = 4000 // how much of the output is compared
		shortLine = 20   // a line of up to this length may match by chance
	)
	for line := range strings.Lines(text.Head(out, compared)) {
		if len(line) > shortLine && strings.Contains(prompt, line) {
			return true
		}
	}
	return len(out) > len(prompt)/2
}

// exitCode returns the exit code in err: 0 for no error, and 1 for one that has no code.
func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Code
	}
	return 1
}
