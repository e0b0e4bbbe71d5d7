package cli

import (
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
)

// entryFlags are the flags that describe an entry, for "remember" and "update".
type entryFlags struct {
	set        *pflag.FlagSet
	entryType  string
	tags       []string
	confidence float64
	ttlDays    uint16
	validUntil time.Time
}

func (f *entryFlags) addTo(set *pflag.FlagSet) {
	f.set = set
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "entry-type" { // the older programs' spelling
			return "type"
		}
		return pflag.NormalizedName(name)
	})
	set.StringVarP(&f.entryType, "type", "t", "fact", "any word, such as decision (also --entry-type)")
	set.StringArrayVar(&f.tags, "tags", nil, "tags, with commas between")
	set.Float64Var(&f.confidence, "confidence", 0.8, "from 0 to 1")
	set.Uint16Var(&f.ttlDays, "ttl", 0, "for how many `days` it stays fresh")
	set.Func("valid-until", "the last `date` on which it is fresh", func(s string) error {
		var err error
		f.validUntil, err = broca.ParseTime(s)
		return err
	})
}

// apply copies to e the flags that were given.
func (f *entryFlags) apply(e *boucle.Entry) {
	if f.set.Changed("type") {
		e.Type = f.entryType
	}
	if f.set.Changed("tags") {
		e.Tags = strings.Split(strings.Join(f.tags, ","), ",")
	}
	if f.set.Changed("confidence") {
		e.Confidence = f.confidence
	}
	if f.set.Changed("ttl") {
		e.TTLDays = int(f.ttlDays)
	}
	if f.set.Changed("valid-until") {
		e.ValidUntil = f.validUntil
	}
}

// asksForZeroConfidence tells --confidence 0 from no such flag.
func (f *entryFlags) asksForZeroConfidence() bool {
	return f.set.Changed("confidence") && f.confidence == 0
}
