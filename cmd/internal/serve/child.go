package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/loop/agent"
)

const (
	// stopPatience is how long a run has to commit its work when the server stops, before it is killed.
	stopPatience = time.Minute
	// maxChildError is how much of the end of a child's output is quoted.
	maxChildError = 1000
)

// runInChild runs an iteration as this program's command "run", so that no agent can take down another.
//
// The child writes to files and not to pipes, and has a session of its own. So if the server is killed,
// the iteration runs to its end.
func (s *Server) runInChild(ctx context.Context, a *agent.Agent) error {
	if other, _ := a.OtherProgram(); other != "" {
		return fmt.Errorf("no run was started, since the program %s has taken the agent over", other)
	}
	cmd, err := runCommand(ctx, a)
	if err != nil {
		return err
	}
	stdout, err := namelessFile()
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr, err := namelessFile()
	if err != nil {
		return err
	}
	defer stderr.Close()
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	runErr := cmd.Run()

	var record boucle.Record
	if err := json.NewDecoder(fromStart(stdout)).Decode(&record); err == nil {
		s.opts.Log.Info(fmt.Sprintf("%s: %s, iteration %s: %s",
			a.Config.Name, history.Outcome(record), record.ID, history.Gist(record, maxGist)))
		return nil
	}
	lastWords := &proc.Tail{Max: maxChildError}
	_, _ = io.Copy(lastWords, fromStart(stderr)) // what can be read of them is enough
	if strings.Contains(lastWords.String(), boucle.ErrBusy.Error()) {
		return boucle.ErrBusy
	}
	return fmt.Errorf("the run of %s has left no record (%w): %s", a.Config.Name, runErr, lastWords)
}

func runCommand(ctx context.Context, a *agent.Agent) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := []string{"--root", a.Config.Dir}
	if file := jobEnvFile(a); file != "" {
		args = append(args, "--env-file", file)
	}
	cmd := exec.CommandContext(ctx, self, append(args, "run", "--json")...)
	cmd.Args[0] = os.Args[0] // the program goes by the name under which it is started
	cmd.Env = proc.WithoutServeToken(os.Environ())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopPatience
	return cmd, nil
}

// jobEnvFile returns the file of the variables that the agent's scheduled runs have, or "" if it has none.
func jobEnvFile(a *agent.Agent) string {
	if a.Plan().Method == "" {
		return ""
	}
	return schedule.EnvFile(a)
}

// namelessFile returns a file that is gone once it has been closed, however the process ends.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "boucle-run-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // at worst an empty file stays behind
	return file, nil
}

func fromStart(file *os.File) io.Reader {
	const anySize = 1 << 62
	return io.NewSectionReader(file, 0, anySize)
}
