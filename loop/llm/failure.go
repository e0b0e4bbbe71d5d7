package llm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// maxFailureBytes bounds what an error quotes of the program's message.
	maxFailureBytes = 2000
	// maxQuotedStderrBytes bounds what that message quotes of standard error.
	maxQuotedStderrBytes = 1500
)

// A failure is what a program said when it failed.
type failure struct {
	message string
	// telling, if set, is the part of message by which the cause is judged.
	telling string
	// httpStatus is the provider's, or zero if it is not known.
	httpStatus int
	// codes are the names that the program or the provider gave the error.
	codes []string
	// resetAt is the end of a limit, or zero. A reader sets it if the program
	// gave it apart from the message.
	resetAt time.Time
	// wasCutOff says that a request may have been under way, and was not counted.
	wasCutOff bool
	// loginAdvice, if set, replaces the usual advice for a refused login.
	loginAdvice string
	// explained, if set, is the error for a failure whose cause the reader knows.
	explained error
}

func (f failure) cause() refusal.Cause {
	return refusal.Signs{
		Message: cmp.Or(f.telling, f.message),
		Status:  f.httpStatus,
		Codes:   f.codes,
		HasEnd:  !f.resetAt.IsZero(),
	}.Cause()
}

// noResult returns the failure of a program that exited without a result.
func noResult(exitCode int, stderr string) *failure {
	const firstSignalCode = 129
	message := fmt.Sprintf("exit code %d with no result: %s", exitCode, text.Tail(stderr, maxQuotedStderrBytes))
	return &failure{message: strings.TrimSuffix(message, ": "), wasCutOff: exitCode >= firstSignalCode}
}

// explain returns the error that tells the loop what kind of failure f is, and
// tells a person what to do.
func (c *CLI) explain(f failure, wording boucle.Wording) error {
	if f.explained != nil {
		return f.explained
	}
	// A sandbox reports so that it has found no program.
	if strings.Contains(f.message, "execvp "+c.Program()+": No such file") {
		return c.notFoundError(c.Program())
	}
	now := c.now()
	if f.resetAt.IsZero() {
		f.resetAt = resetTime(f.message, now)
	}
	message := c.Program() + ": " + text.Head(f.message, maxFailureBytes)
	quota := &boucle.QuotaError{Message: text.Line(message, maxMessageBytes), ResetAt: f.resetAt}

	switch f.cause() {
	case refusal.OutOfMoney:
		return fmt.Errorf("%w: %s; add credit to the account, or raise its limit", boucle.ErrBilling, message)
	case refusal.OwnersLimit:
		quota.ResetAt = storedtime.LimitEnd(f.resetAt, now)
		return fmt.Errorf("%w: %w; raise the spending limit to go on sooner", boucle.ErrBilling, quota)
	case refusal.UsageLimit:
		quota.ResetAt = storedtime.LimitEnd(f.resetAt, now)
		return quota
	case refusal.Throttled:
		return quota
	case refusal.Overloaded:
		return fmt.Errorf("%w: %s", boucle.ErrUnavailable, message)
	case refusal.LoginRefused:
		return fmt.Errorf("%w: %s; %s", boucle.ErrAuth, message, cmp.Or(f.loginAdvice, c.loginAdvice(wording)))
	case refusal.PromptTooLong:
		return fmt.Errorf("%s; the prompt is too long: lower %s", message, wording.Setting(setting.MaxTokens))
	case refusal.UnknownModel:
		return c.unknownModelError(message, wording)
	case refusal.OverBudget:
		limit := wording.Setting(setting.MaxCostUSD)
		return fmt.Errorf("%s; %w: raise %s, or set smaller goals", message, refusal.ErrOverBudget, limit)
	case refusal.TimedOut:
		return &boucle.Failure{Reason: boucle.ReasonTimeout, Err: errors.New(message)}
	}
	return errors.New(message)
}

func (c *CLI) unknownModelError(message string, wording boucle.Wording) error {
	const format = `%s; the model %q was not found and may be retired: set %s to a current one, such as "sonnet"`
	return &boucle.Failure{
		Reason:      boucle.ReasonConfig,
		NeedsPerson: true,
		Err:         fmt.Errorf(format, message, c.opts.Model, wording.Setting(setting.Model)),
	}
}

// loginAdvice says how to log in. If the user has set an API key that the
// program was not passed, it says that first.
func (c *CLI) loginAdvice(wording boucle.Wording) string {
	logIn := c.dialect.howToLogIn(wording)
	for _, key := range c.dialect.keyVars {
		if os.Getenv(key) != "" && !proc.MatchesAny(c.opts.PassEnv, key) {
			passEnv := wording.Setting(setting.PassEnv)
			return fmt.Sprintf("%s is set but was withheld: add it to %s to use it, or %s", key, passEnv, logIn)
		}
	}
	return logIn
}

// notFoundError says that program, which is c's or its wrapper's, is missing.
func (c *CLI) notFoundError(program string) error {
	advice := "install it, or fix PATH"
	if program == c.dialect.program && c.dialect.installCommand != "" {
		advice = fmt.Sprintf("install it with %q, or fix PATH", c.dialect.installCommand)
	}
	return fmt.Errorf("%w: %s was not found: %s", boucle.ErrUnavailable, program, advice)
}
