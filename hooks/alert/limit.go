package alert

import (
	"cmp"
	"errors"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// A limitStreak says how long a usage limit has lasted. An answer from the model ends it.
type limitStreak struct {
	// QuotaSince is when a usage limit was first met since the last answer.
	QuotaSince time.Time `json:"quota_since,omitzero"`
	// QuotaEnd is when the last refusal said that the limit would end. For one that
	// named no time, it is an hour after the first such refusal.
	QuotaEnd time.Time `json:"quota_end,omitzero"`
	// QuotaOverstayed says that the model was refused again after that time.
	QuotaOverstayed bool `json:"quota_overstayed,omitempty"`
}

// withLimit returns the streak as it is after an iteration that a usage limit has
// skipped. ModelErr is nil if that made no call.
func (s limitStreak) withLimit(rec boucle.Record, modelErr error) limitStreak {
	if s.QuotaSince.IsZero() || storedtime.IsAhead(s.QuotaSince) {
		s = limitStreak{QuotaSince: rec.Started}
	}
	refusal, wasRefused := errors.AsType[*boucle.QuotaError](modelErr)
	if !wasRefused {
		return s
	}

	// A call that got work done shows that the earlier limit had lifted.
	if len(rec.Changes) > 0 {
		s.QuotaEnd = time.Time{}
	}
	s.QuotaOverstayed = !s.QuotaEnd.IsZero() && !storedtime.InForce(s.QuotaEnd, storedtime.MaxLimitWait)
	announced := cmp.Or(refusal.ResetAt, s.QuotaEnd)
	s.QuotaEnd = storedtime.LimitEnd(announced, time.Now()).UTC()
	return s
}

func (e ending) addQuotaWait(log alertLog) {
	limit := e.current.limitStreak
	isLimited := e.record.Reason == boucle.ReasonQuota
	switch {
	case isLimited && e.record.Started.Sub(limit.QuotaSince) > day:
		log.raise(quotaKey, e.quotaMessage("waiting on a usage limit for over a day"))
	case isLimited && limit.QuotaOverstayed:
		log.raise(quotaKey, e.quotaMessage("a usage limit is still there after its wait"))
	case limit.QuotaSince.IsZero():
		log.resolve(quotaKey, e.quotaLiftedMessage())
	}
}
