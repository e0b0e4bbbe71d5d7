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

// Env is the name of an environment variable that holds a secret.
type Env string

// Credential implements [boucle.CredentialProvider].
func (e Env) Credential(ctx context.Context) (boucle.Credential, error) {
	return found(ctx, os.Getenv(string(e)), "the environment variable "+string(e), "set it where the agent runs")
}

// File is the path of a file that holds a secret. It is read at every use.
type File string

// Credential implements [boucle.CredentialProvider].
func (f File) Credential(ctx context.Context) (boucle.Credential, error) {
	value, err := textfile.Read(paths.Expand(string(f)))
	if err != nil {
		return boucle.Credential{}, fmt.Errorf("%w: %w; put the secret in that file", boucle.ErrAuth, err)
	}
	return found(ctx, value, string(f), "put the secret in it")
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
	defer cleanup()
	if err != nil {
		return boucle.Credential{}, err
	}
	out, err := proc.Output(ctx, proc.Cmd{Args: args, Dir: c.Dir, Timeout: time.Minute}, 64<<10)
	out = strings.TrimSpace(out)
	last := out[strings.LastIndexByte(out, '\n')+1:]
	if err != nil {
		_, refused := errors.AsType[*proc.ExitError](err)
		return boucle.Credential{}, &boucle.Failure{NeedsPerson: refused, Err: fmt.Errorf("%s: %s; run it by hand to see why", c.Args[0], secret.Redact(err.Error(), []string{last}))}
	}
	return found(ctx, last, "the output of "+c.Args[0], "have it print the secret")
}

func found(ctx context.Context, value, where, advice string) (boucle.Credential, error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return boucle.Credential{}, fmt.Errorf("%w: %s is empty: %s", boucle.ErrAuth, where, advice)
	}
	if strings.ContainsAny(value, "\r\n") {
		return boucle.Credential{}, fmt.Errorf("%w: %s has several lines: it should hold the secret alone", boucle.ErrAuth, where)
	}
	return auth.Announce(ctx, boucle.NewCredential(value, time.Time{})), nil
}

// Use calls f with a credential from p. If f's error wraps [boucle.ErrAuth]
// and p can be told so, it tries once more with a new credential.
func Use(ctx context.Context, p boucle.CredentialProvider, f func(boucle.Credential) error) error {
	return auth.Use(ctx, p, f)
}
