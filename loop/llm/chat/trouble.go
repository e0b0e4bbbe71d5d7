package chat

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/setting"
)

// The words with which servers say that a conversation is too long, that they take no tools,
// and that they could not read the model's call of one.
const (
	tooLongWords = `context (length|size)|maximum (model|prompt) length|(prompt|input) (is )?too long|` +
		`request too large|reduce the length|model token limit|max_tokens must be at least 1`
	noToolsWords = `not support (tools|tool use|function)|support tool use|--jinja|--enable-auto-tool-choice`
	badCallWords = `error parsing tool call|failed to parse (tool call|input at)|malformed_function_call|` +
		`tool call validation failed`
)

// errBadCall marks a reply in which the model tried to call a tool, and the server has not recognised that.
var errBadCall = errors.New("wrote a tool call as text")

var limitCauses = []refusal.Cause{refusal.Throttled, refusal.UsageLimit, refusal.OwnersLimit, refusal.OutOfMoney}

// A trouble is what a failed request comes to.
type trouble struct {
	// err is what Run returns if the trouble lasts.
	err error
	// mayPass says that the same request may succeed later, and retryAfter when, if that is known.
	mayPass    bool
	retryAfter time.Duration
	isLimit    bool
	isTooLong  bool
	// isBadCall says that the model is at fault, and may do better if it is told.
	isBadCall bool
}

// judge turns a Model's error into one that tells the loop what kind of failure it is.
func (r *run) judge(err error) trouble {
	if stopped, ok := errors.AsType[stoppedError](err); ok {
		return trouble{err: fmt.Errorf("%s was stopped: %w", r.runner, stopped.error)}
	}
	if refused, ok := errors.AsType[*Refusal](err); ok {
		return r.judgeRefusal(refused)
	}
	if errors.Is(err, errBadCall) {
		return r.judgeBadCall(fmt.Sprintf("%s %v", r.runner, err))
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
	case signs.HasCode("tool_use_failed") || signs.Says(badCallWords):
		// This comes first, since the message quotes the model, whose words can suggest any cause.
		return r.judgeBadCall(message)
	case cause == refusal.PromptTooLong || isTooLong(signs):
		// A server that blames itself may have a context that other requests have filled.
		mayPass := signs.Status >= http.StatusInternalServerError
		return trouble{err: r.tooLongError(message), isTooLong: true, mayPass: mayPass}
	case signs.Says(noToolsWords):
		return configTrouble("%s; choose a model that has tools, and start its server with them", message)
	case signs.HasCode("insufficient_quota") || cause == refusal.OutOfMoney && !endsByItself(signs):
		const advice = "add credit to the account, or raise its limit"
		return trouble{err: fmt.Errorf("%w: %s; %s", boucle.ErrBilling, message, advice)}
	case slices.Contains(limitCauses, cause):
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

// judgeBadCall blames the set-up for a model that has not made one good call.
func (r *run) judgeBadCall(message string) trouble {
	t := trouble{err: errors.New(message)}
	if len(r.conversation.Replies) == 0 {
		t = configTrouble("%s; turn on the server's parser of tool calls, or choose a model that has tools", message)
	}
	t.mayPass, t.isBadCall = true, true
	return t
}

// endsByItself knows the limits of OpenRouter and Gemini that speak of money only to advertise.
func endsByItself(signs refusal.Signs) bool {
	return signs.Status == http.StatusTooManyRequests &&
		(signs.Says(`rate limit`) || signs.HasCode("RESOURCE_EXHAUSTED") && signs.Says(`current quota`))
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
