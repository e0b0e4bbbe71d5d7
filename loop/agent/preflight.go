package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// preflight is an agent's first hook. It keeps the last good copy of the
// configuration, and fails an iteration whose configuration cannot be used.
type preflight struct {
	*wiring
	// configErr is why the iteration in progress has to fail. It is set at the
	// start and returned at pre-run. The agent's lock keeps iterations apart.
	configErr error
}

// Handle implements [boucle.Hook].
func (p *preflight) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	switch stage {
	case boucle.StageStart:
		return p.start(ctx, it)
	case boucle.StagePreRun:
		// The pushers have pulled by now, so a fix that was pushed to the
		// agent's remote arrives although this iteration fails.
		if p.configErr != nil {
			return &boucle.Failure{Reason: boucle.ReasonConfig, Err: p.configErr}
		}
	}
	return nil
}

func (p *preflight) start(ctx context.Context, it *boucle.Iteration) error {
	p.noteSecrets(ctx, it)
	for _, warning := range p.Warnings {
		it.Logger.Warn(warning)
	}
	if it.DryRun {
		return nil
	}
	p.noteProgram(it)
	p.configErr = p.currentErr()
	if p.Err != nil || p.LastGood {
		return nil
	}
	if err := p.keepAsLastGood(p.source); err != nil {
		return &boucle.Failure{Reason: boucle.ReasonState, Err: err}
	}
	return nil
}

// currentErr returns Agent.Err, unless that is about a file which has been
// fixed since. A program may keep one Config from [Load] for months.
func (p *preflight) currentErr() error {
	if p.source.fileErr == nil || !errors.Is(p.Err, p.source.fileErr) {
		return p.Err
	}
	now := readSource(p.Config.Dir)
	if now.fileErr != nil {
		return now.fileErr
	}
	if p.LastGood && maps.Equal(now.files, p.source.files) {
		return p.partErr // the files are again those that the parts were made from
	}
	return fmt.Errorf(
		"%s has been fixed since the agent was loaded: load it again, as agent.Run does for each iteration",
		config.FileName)
}
