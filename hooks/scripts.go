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

// exitIdle is EX_TEMPFAIL, with which a script says that there is nothing to do.
const exitIdle = 75

// Scripts runs the script named after a stage, with any extension:
//
//	pre-run       $1 is the start time; exit 75 skips the iteration as idle
//	post-context  $1 is the agent folder; the prompt is on standard input,
//	              and is changed by editing $BOUCLE_PROMPT_FILE
//	post-llm      $1 is the model's exit code
//	post-commit   $1 is the start time
//
// Standard output is logged, and any other failure fails the iteration.
type Scripts struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Dir holds the scripts. The default is "hooks" in the agent folder.
	Dir string
	// Timeout bounds each script. The default is a minute.
	Timeout time.Duration
}

// Handle implements [boucle.Hook].
func (s Scripts) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	var arg string
	switch stage {
	case boucle.StagePreRun, boucle.StagePostCommit:
		arg = it.Started.Local().Format("2006-01-02_15-04-05")
	case boucle.StagePostContext:
		arg = it.Dir
	case boucle.StagePostLLM:
		arg = strconv.Itoa(exitCode(it.ModelErr))
	default:
		return nil
	}
	scripts, err := script.List(paths.In(it.Dir, cmp.Or(s.Dir, "hooks")))
	sc, ok := script.Pick(scripts, string(stage), ".sh", ".py", ".rb")
	if !ok {
		return err
	}
	call := script.Call{Args: []string{arg}, Timeout: s.Timeout, Env: []string{
		"BOUCLE_STAGE=" + string(stage), "BOUCLE_OUTCOME=" + string(it.Outcome), "BOUCLE_REASON=" + string(it.Reason), "BOUCLE_COMMIT=" + it.Commit,
	}}
	var out string
	if stage == boucle.StagePostContext {
		out, err = editPrompt(ctx, it, sc, call)
	} else {
		out, err = sc.Run(ctx, it, call)
	}
	if out = strings.TrimSpace(out); out != "" {
		it.Logger.Info(string(stage)+" hook", "output", text.Tail(out, 2000))
	}
	if exitCode(err) == exitIdle && (stage == boucle.StagePreRun || stage == boucle.StagePostContext) {
		return &boucle.SkipError{Reason: boucle.ReasonIdle, Detail: cmp.Or(text.Line(out, 200), "the "+string(stage)+" hook found nothing to do")}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", sc.Path, err)
	}
	return nil
}

func editPrompt(ctx context.Context, it *boucle.Iteration, sc script.Script, call script.Call) (string, error) {
	dir, err := os.MkdirTemp("", "boucle-prompt")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "prompt.md")
	if err := os.WriteFile(file, []byte(it.Prompt), 0o600); err != nil {
		return "", err
	}
	call.Stdin, call.Env = strings.NewReader(it.Prompt), append(call.Env, "BOUCLE_PROMPT_FILE="+file)
	out, err := sc.Run(ctx, it, call)
	if err != nil {
		return out, err
	}
	edited, err := textfile.Read(file)
	if err != nil {
		return out, err
	}
	if edited == it.Prompt && echoes(out, it.Prompt) {
		it.AddProblem(boucle.Problem{Source: "hooks", Text: filepath.Base(sc.Path) +
			` printed a prompt, as older hooks did, but its output is only logged: have it write to "$BOUCLE_PROMPT_FILE"`})
	}
	it.Prompt = edited
	return out, nil
}

// echoes reports whether out looks like prompt after a filter.
func echoes(out, prompt string) bool {
	for line := range strings.Lines(text.Head(out, 4000)) {
		if len(line) > 20 && strings.Contains(prompt, line) {
			return true
		}
	}
	return len(out) > len(prompt)/2
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Code
	}
	if err != nil {
		return 1
	}
	return 0
}
