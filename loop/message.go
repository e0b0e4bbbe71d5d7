package loop

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on the parts of a commit message, in bytes.
const (
	maxPrefixedSubject = 60
	maxBareSubject     = 100
	maxBody            = 8000
	maxReason          = 40
)

// A commitPlan says what a commit's message is to say.
type commitPlan struct {
	// subject is the loop's own. It is empty for a commit of the model's work.
	subject string
	// words describe the model's work, and prefix starts the subject that is made of them.
	words, prefix string
	// record is the iteration that the trailers describe. One without an outcome
	// gives only its id.
	record boucle.Record
}

// planForWork returns the plan for the commits of this run's model call.
func (r *run) planForWork() commitPlan {
	rec := r.it.Snapshot()
	words := strings.ToValidUTF8(cmp.Or(r.redact(r.it.CommitMessage), rec.Answer), "\uFFFD")
	return commitPlan{
		words:  cmp.Or(strings.TrimSpace(words), rec.ID),
		prefix: *r.cfg.SubjectPrefix,
		record: rec,
	}
}

func (p commitPlan) messageIn(t *tree) string {
	if t.Own {
		p.prefix = ""
	}
	return commitmsg.Message(cmp.Or(p.subject, p.describeWork()), p.trailers()...)
}

// describeWork makes a subject of the first line of the words, and a body of the rest. A
// first line that is too long for a subject is in the body too.
func (p commitPlan) describeWork() string {
	limit := maxPrefixedSubject
	if p.prefix == "" {
		limit = maxBareSubject
	}
	firstLine, body, _ := strings.Cut(p.words, "\n")
	firstLine = strings.TrimLeft(firstLine, "# ")
	if len(firstLine) > limit {
		body = p.words
	}
	subject := p.prefix + cmp.Or(text.Line(firstLine, limit), p.record.ID)
	body = text.Head(text.Plain(strings.ReplaceAll(body, "\r\n", "\n")), maxBody)
	return strings.TrimSpace(subject + "\n\n" + commitmsg.WithoutTrailers(body))
}

func (p commitPlan) trailers() []commitmsg.Trailer {
	trailers := []commitmsg.Trailer{{Key: commitmsg.IterationKey, Value: p.record.ID}}
	if p.record.Outcome == "" {
		return trailers
	}
	trailers = append(trailers,
		commitmsg.Trailer{Key: commitmsg.OutcomeKey, Value: outcomeTrailer(p.record)},
		commitmsg.Trailer{Key: commitmsg.CostKey, Value: costTrailer(p.record.Usage)},
	)
	if p.record.Task == "" {
		return trailers
	}
	return append(trailers, commitmsg.Trailer{Key: commitmsg.TaskKey, Value: text.Line(p.record.Task, maxTitle)})
}

func outcomeTrailer(rec boucle.Record) string {
	if rec.Reason == "" {
		return string(rec.Outcome)
	}
	return fmt.Sprintf("%s (%s)", rec.Outcome, text.Line(string(rec.Reason), maxReason))
}

func costTrailer(usage boucle.Usage) string {
	switch {
	case !usage.Unpriced:
		return fmt.Sprintf("%.4f", usage.CostUSD)
	case usage.EstimatedUSD > 0:
		return fmt.Sprintf("%.4f estimated", usage.CostUSD+usage.EstimatedUSD)
	case usage.CostUSD == 0:
		return "unknown"
	default:
		return fmt.Sprintf("%.4f or more", usage.CostUSD)
	}
}
