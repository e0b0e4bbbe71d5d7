package llm

import (
	"cmp"
	"math"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// What a token costs beside one that is read afresh. Anthropic's models differ in
// price, but share these proportions.
const (
	cacheReadWeight  = 0.1
	cacheWriteWeight = 1.25
	outputWeight     = 5
)

const (
	million = 1e6
	// defaultRate is in dollars for a million weighted tokens. It errs on the high
	// side, for a model that has never been priced here.
	defaultRate = 5.0
	// rateTolerance is by what part a rate has to change to be saved again.
	rateTolerance = 0.1
)

// claudeTokens is what some replies have used.
type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t *claudeTokens) add(more claudeTokens) {
	t.Input += more.Input
	t.CacheWrite += more.CacheWrite
	t.CacheRead += more.CacheRead
	t.Output += more.Output
}

func (t claudeTokens) usage() boucle.Usage {
	return boucle.Usage{InputTokens: t.Input + t.CacheWrite + t.CacheRead, OutputTokens: t.Output}
}

// weighted returns how many tokens that are read afresh would cost the same as t.
func (t claudeTokens) weighted() float64 {
	return float64(t.Input) +
		float64(t.CacheWrite)*cacheWriteWeight +
		float64(t.CacheRead)*cacheReadWeight +
		float64(t.Output)*outputWeight
}

// A claudeMeter follows what a call of Claude uses. Claude gives a price only with
// its result, so the meter estimates one for a call that is cut off before that.
//
// The estimate goes by the rate of the model's last priced call, which is kept in
// the iteration's State. Losing that only makes estimates rougher.
type claudeMeter struct {
	call *call
	// rate is in dollars for a million weighted tokens, or zero if it is not known.
	rate float64
	// priced is the call's usage as of its last result, and since what came after.
	priced boucle.Usage
	since  claudeTokens
	// settled says that nothing has come since a result.
	settled bool
}

func newClaudeMeter(c *call) *claudeMeter {
	m := &claudeMeter{call: c}
	if c.state != nil {
		var rates map[string]float64
		_ = c.state.Load(layout.RatesKey, &rates) // a damaged value counts as none
		m.rate = max(0, rates[c.opts.Model])
	}
	return m
}

func (m *claudeMeter) add(tokens claudeTokens) {
	m.since.add(tokens)
	m.settled = m.settled && m.since == claudeTokens{}
}

// settle takes the price and the tokens of the whole call so far. Without any tokens,
// the counts from the replies stand.
func (m *claudeMeter) settle(costUSD float64, total claudeTokens) {
	usage := total.usage()
	if total == (claudeTokens{}) {
		total = m.since
		usage = m.priced.Plus(total.usage())
	}
	usage.CostUSD = costUSD
	if costUSD > 0 && total.weighted() > 0 {
		m.learn(costUSD / total.weighted() * million)
	}
	m.priced = usage
	m.since = claudeTokens{}
	m.settled = true
}

func (m *claudeMeter) learn(rate float64) {
	if math.Abs(rate-m.rate) <= rateTolerance*m.rate {
		return
	}
	m.rate = rate
	if m.call.state == nil {
		return
	}
	rates := map[string]float64{}
	err := m.call.state.Update(layout.RatesKey, &rates, func() error {
		rates[m.call.opts.Model] = rate
		return nil
	})
	if err != nil {
		m.call.warn("the rate for estimates was not kept: %v", err)
	}
}

// usage returns what is to count if the call ends now.
func (m *claudeMeter) usage() boucle.Usage {
	if m.settled {
		return m.priced
	}
	unpriced := m.since.usage()
	unpriced.Unpriced = true
	unpriced.EstimatedUSD = m.estimate()
	return m.priced.Plus(unpriced)
}

// estimate prices what has come since the last result.
func (m *claudeMeter) estimate() float64 {
	tokens := m.since.weighted()
	if tokens > 0 && m.rate > 0 {
		return tokens * m.rate / million
	}
	if limit := m.call.req.MaxCostUSD; limit > 0 {
		return limit
	}
	tokens = max(tokens, float64(m.call.promptTokens()))
	return tokens * cmp.Or(m.rate, defaultRate) / million
}
