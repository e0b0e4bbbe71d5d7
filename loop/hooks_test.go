package loop_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A lastHook is a hook that asks to be called after the others.
type lastHook struct{ boucle.Hook }

func (lastHook) RunsLast() {}

// A hookPusher is a pusher that is a hook too.
type hookPusher struct {
	boucle.Hook
	boucle.Pusher
}

// A namedPusher is a pusher with a String method.
type namedPusher struct {
	boucle.Pusher
	name string
}

func (p namedPusher) String() string { return p.name }

// A pushChecker is a hook that only checks pushes.
type pushChecker func(boucle.Pusher) error

func (pushChecker) Handle(context.Context, boucle.Stage, *boucle.Iteration) error { return nil }

func (check pushChecker) CheckPush(_ context.Context, _ *boucle.Iteration, p boucle.Pusher) error {
	return check(p)
}

// writeReceipt returns a hook that leaves a receipt, so that pushers are called twice.
func writeReceipt() boucle.Hook {
	return boucle.On(boucle.StageAct, func(_ context.Context, it *boucle.Iteration) error {
		it.Receipts = append(it.Receipts, "receipt")
		return os.WriteFile(filepath.Join(it.Dir, "receipt"), []byte(it.ID), 0o644)
	})
}

func TestALastHookFollowsAllOthers(t *testing.T) {
	r := newRig(t, step{Files: files{"a": "1"}})
	calls := map[boucle.Stage][]string{}
	hook := func(name string) boucle.Hook {
		return boucle.HookFunc(func(_ context.Context, stage boucle.Stage, _ *boucle.Iteration) error {
			calls[stage] = append(calls[stage], name)
			return nil
		})
	}
	r.Hooks = []boucle.Hook{lastHook{hook("alerter")}, hook("guard"), lastHook{hook("pinger")}, hook("appended")}
	r.Pushers = []boucle.Pusher{hookPusher{Hook: hook("pusher"), Pusher: countingPusher(new(int))}}
	r.run("ok")

	testenv.Equal(t, "stages", len(calls), 9)
	for stage, names := range calls {
		want := "guard appended pusher alerter pinger"
		if stage == boucle.StagePreRun {
			want = "pusher guard appended alerter pinger"
		}
		testenv.Equal(t, string(stage), strings.Join(names, " "), want)
	}
}

func TestAPushCheckerStandsInForThePushThatItRefuses(t *testing.T) {
	r := newRig(t)
	var refusedPushes, otherPushes int
	r.Pushers = []boucle.Pusher{
		namedPusher{Pusher: countingPusher(&refusedPushes), name: "public"},
		countingPusher(&otherPushes),
	}
	r.Hooks = []boucle.Hook{
		pushChecker(func(boucle.Pusher) error { return nil }),
		pushChecker(func(p boucle.Pusher) error {
			if _, isPublic := p.(namedPusher); isPublic {
				return errors.New("not there")
			}
			return nil
		}),
	}
	it := r.run("failed push")
	testenv.Equal(t, "name", it.Pushes[0].Name, "public")
	testenv.Equal(t, "error", it.Pushes[0].Error, "not there")
	testenv.Equal(t, "refused pushes", refusedPushes, 0)
	testenv.Equal(t, "other pushes", otherPushes, 1)
}

func TestAPushCheckerIsAskedAgainForReceipts(t *testing.T) {
	r := newRig(t)
	pushes := 0
	r.Pushers = []boucle.Pusher{countingPusher(&pushes)}
	r.Hooks = []boucle.Hook{writeReceipt(), pushChecker(func(boucle.Pusher) error {
		if pushes > 0 {
			panic("not the receipts")
		}
		return nil
	})}
	it := r.run("failed push")
	testenv.Equal(t, "pushes", pushes, 1)
	testenv.Equal(t, "name", it.Pushes[0].Name, "pusher")
	testenv.Contains(t, it.Pushes[0].Error, "panic: not the receipts")
}
