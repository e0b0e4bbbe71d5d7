package chat

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/setting"
)

// The words with which servers say that a conversation is too long, and that they take no tools.
const (
	tooLongWords = `context (length|size)|maximum model length|(prompt|input) (is )?too long|request too large`
	noToolsWords = `not support (tools|tool use|function)|support tool use|--jinja|--enable-auto-tool-choice`
)

// A trouble is what a failed request comes to.
type trouble struct {
	// err is what Run returns if the trouble lasts.
	err error
	// mayPass says that the same request may succeed later, and retryAfter when, if that is known.
	mayPass    bool
	retryAfter time.Duration
	isLimit    bool
	isTooLong  bool
}

// judge turns a Model's error into one that tells the loop what kind of failure it is.
func (r *run) judge(err error) trouble {
	if stopped, ok := errors.AsType[stoppedError](err); ok {
		return trouble{err: fmt.Errorf("%s was stopped: %w", r.runner, stopped.error)}
	}
	if refused, ok := errors.AsType[*Refusal](err); ok {
		return r.judgeRefusal(refused)
	}
	err = fmt.Errorf("%s: %w", r.runner, err)
	_, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, boucle.ErrUnavailable):
		return trouble{err: err, mayPass: true}
	case boucle.NeedsPerson(err):
		return trouble{err: err}
	case isNetwork || errors.Is(err, io.ErrUnexpectedEOF):
		return trouble{err: fmt.Errorf("%w: %w", boucle.ErrUnavailable, err), mayPass: true}
	}
	return trouble{err: err}
}

func (r *run) judgeRefusal(refused *Refusal) trouble {
	signs := refused.signs()
	cause := signs.Cause()
	message := fmt.Sprintf("%s: %v", r.runner, refused)
	wait := refused.retryAfter()

	switch {
	case cause == refusal.PromptTooLong || isTooLong(signs):
		return trouble{err: r.tooLongError(message), isTooLong: true}
	case signs.Says(noToolsWords):
		return configTrouble("%s; choose a model that has tools, and start its server with them", message)
	case cause == refusal.OutOfMoney || signs.HasCode("insufficient_quota"):
		const advice = "add credit to the account, or raise its limit"
		return trouble{err: fmt.Errorf("%w: %s; %s", boucle.ErrBilling, message, advice)}
	case cause == refusal.Throttled || cause == refusal.UsageLimit || cause == refusal.OwnersLimit:
		quota := &boucle.QuotaError{Message: message}
		if wait > 0 {
			quota.ResetAt = time.Now().Add(wait)
		}
		return trouble{err: quota, mayPass: true, retryAfter: wait, isLimit: true}
	case cause == refusal.LoginRefused:
		return trouble{err: fmt.Errorf("%w: %s; %s", boucle.ErrAuth, message, r.endpointAdvice(setting.ChatCredential))}
	case cause == refusal.UnknownModel || signs.HasCode("model_not_found"):
		return configTrouble("%s; %s", message, r.endpointAdvice(setting.ChatID, setting.ChatURL))
	case signs.Status >= http.StatusMultipleChoices && signs.Status < http.StatusBadRequest:
		return configTrouble("%s; no redirect is followed: %s", message, r.endpointAdvice(setting.ChatURL))
	case cause != refusal.Unknown || signs.Status == 0 || signs.Status == http.StatusRequestTimeout:
		return trouble{err: fmt.Errorf("%w: %s", boucle.ErrUnavailable, message), mayPass: true, retryAfter: wait}
	}
	return trouble{err: errors.New(message)}
}

func isTooLong(signs refusal.Signs) bool {
	return signs.Status == http.StatusRequestEntityTooLarge ||
		signs.HasCode("context_length_exceeded", "exceed_context_size_error") ||
		signs.Says(tooLongWords)
}

func configTrouble(format string, args ...any) trouble {
	err := fmt.Errorf(format, args...)
	return trouble{err: &boucle.Failure{Reason: boucle.ReasonConfig, NeedsPerson: true, Err: err}}
}

// endpointAdvice names the settings to look at, which only an [Endpoint] has.
func (r *run) endpointAdvice(first string, others ...string) string {
	if _, ok := r.runner.Model.(*Endpoint); !ok {
		return "check how its client is set up"
	}
	advice := "check " + r.wording.Setting(first)
	for _, other := range others {
		advice += " and " + r.wording.Setting(other)
	}
	return advice
}

func (r *run) tooLongError(message string) error {
	return fmt.Errorf("%s; the prompt is too long: lower %s, or %s",
		message, r.wording.Setting(setting.MaxTokens), r.contextAdvice())
}

func (r *run) contextAdvice() string {
	return fmt.Sprintf("set %s to what its server allows", r.wording.Setting(setting.ContextTokens))
}
