// Package credentials has the simple [boucle.CredentialProvider]s, and a cache
// for any other.
//
// Each provider here tells the iteration in its context of the secret that it
// returns, which keeps that value out of the prompt, the logs and git.
package credentials

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/textfile"
)

// The limits on a [Command].
const (
	commandTimeout = time.Minute
	maxOutputBytes = 64 << 10
)

// Env is the name of an environment variable that holds a secret.
type Env string

// Credential implements [boucle.CredentialProvider].
func (e Env) Credential(ctx context.Context) (boucle.Credential, error) {
	name := string(e)
	return newCredential(ctx, os.Getenv(name), "the environment variable "+name, "set it where the agent runs")
}

// File is the path of a file that holds a secret. It is read at every use.
type File string

// Credential implements [boucle.CredentialProvider].
func (f File) Credential(ctx context.Context) (boucle.Credential, error) {
	value, err := textfile.Read(paths.Expand(string(f)))
	if err != nil {
		return boucle.Credential{}, fmt.Errorf("%w: %w; put the secret in that file", boucle.ErrAuth, err)
	}
	return newCredential(ctx, value, string(f), "put the secret in it")
}

// Command is a program that prints a secret, such as "op read …". The last
// line of its output is taken. Wrap it in [Cache] to run it less often.
type Command struct {
	// Args is the program and its arguments. A script needs no execute bit.
	Args []string
	// Dir is where it runs, and where a script is looked for first.
	Dir string
}

// Credential implements [boucle.CredentialProvider]. It allows a minute.
func (c Command) Credential(ctx context.Context) (boucle.Credential, error) {
	if len(c.Args) == 0 {
		return boucle.Credential{}, errors.New("credentials: the command is empty")
	}
	args, cleanup, err := script.Resolve(c.Dir, c.Args)
	defer cleanup() // there is one even beside an error
	if err != nil {
		return boucle.Credential{}, err
	}
	cmd := proc.Cmd{Args: args, Dir: c.Dir, Timeout: commandTimeout}
	output, err := proc.Output(ctx, cmd, maxOutputBytes)
	value := lastLine(output)
	if err != nil {
		return boucle.Credential{}, c.failure(err, value)
	}
	return newCredential(ctx, value, "the output of "+c.Args[0], "have it print the secret")
}

// failure explains why the command failed. What it printed may be a secret all
// the same, and err may repeat that, so err is redacted and not wrapped.
func (c Command) failure(err error, printed string) error {
	// A command that timed out may work next time, unlike one that said no.
	_, exited := errors.AsType[*proc.ExitError](err)
	cause := secret.Redact(err.Error(), []string{printed})
	return &boucle.Failure{
		NeedsPerson: exited,
		Err:         fmt.Errorf("%s: %s; run it by hand to see why", c.Args[0], cause),
	}
}

// lastLine returns the last line of output that is not blank.
func lastLine(output string) string {
	output = strings.TrimSpace(output)
	start := strings.LastIndexByte(output, '\n') + 1
	return output[start:]
}

// newCredential checks a value, and tells the iteration in ctx of it. For the
// errors, origin says where it came from, and advice what to do if it is empty.
func newCredential(ctx context.Context, value, origin, advice string) (boucle.Credential, error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return boucle.Credential{}, fmt.Errorf("%w: %s is empty: %s", boucle.ErrAuth, origin, advice)
	}
	if strings.ContainsAny(value, "\r\n") {
		return boucle.Credential{}, fmt.Errorf("%w: %s has several lines: it should hold the secret alone",
			boucle.ErrAuth, origin)
	}
	return auth.Announce(ctx, boucle.NewCredential(value, time.Time{})), nil
}

// Use calls f with a credential from p. If f's error wraps [boucle.ErrAuth]
// and p can be told so, it tries once more with a new credential.
func Use(ctx context.Context, p boucle.CredentialProvider, f func(boucle.Credential) error) error {
	return auth.Use(ctx, p, f)
}
