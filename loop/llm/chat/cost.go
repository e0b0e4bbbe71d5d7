package chat

import (
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/setting"
)

// count adds what a reply has used to the response.
func (r *run) count(reply Reply) {
	usage := reply.Usage
	sent := r.window.start + sizeOf(r.conversation.Replies...)
	isEstimate := usage.InputTokens <= 0
	if isEstimate {
		usage.InputTokens = int64(sent)
		usage.OutputTokens = max(usage.OutputTokens, int64(sizeOf(reply)))
	} else {
		r.window.calibrate(sent, usage.InputTokens)
		r.warnOfSilentCut(sent, usage.InputTokens)
	}

	switch prices := r.runner.Prices; {
	case prices == nil:
		usage.Unpriced = usage.CostUSD <= 0
	case isEstimate && prices.of(usage) > 0:
		usage.CostUSD, usage.EstimatedUSD, usage.Unpriced = 0, prices.of(usage), true
	default:
		usage.CostUSD = prices.of(usage)
	}
	r.resp.Usage = r.resp.Usage.Plus(usage)
}

func (p *Prices) of(usage boucle.Usage) float64 {
	return (float64(usage.InputTokens)*p.InputUSD + float64(usage.OutputTokens)*p.OutputUSD) / 1e6
}

// checkBudget refuses another request once the call has cost all that it may.
func (r *run) checkBudget() error {
	spent := r.resp.Usage.CostUSD + r.resp.Usage.EstimatedUSD
	if r.req.MaxCostUSD <= 0 || spent < r.req.MaxCostUSD {
		return nil
	}
	return fmt.Errorf("%s has cost $%.2f, which reaches its limit; %w: raise %s, or set smaller goals",
		r.runner, spent, refusal.ErrOverBudget, r.wording.Setting(setting.MaxCostUSD))
}

// warnOfSilentCut notices a server that, like Ollama, cuts a prompt to its context and says
// nothing. It then counts far fewer tokens than were sent, and about a power of two.
func (r *run) warnOfSilentCut(sent int, counted int64) {
	const smallestContext, slack = 1024, 8
	for size := int64(smallestContext); size*3/2 < int64(sent); size *= 2 {
		if counted >= size-slack && counted <= size+slack {
			r.warn("%s seems to read only %d tokens of what it is sent: give its server a larger context "+
				"(for Ollama, OLLAMA_CONTEXT_LENGTH), and set %s to that",
				r.runner, size, r.wording.Setting(setting.ContextTokens))
		}
	}
}
