package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"go.temporal.io/sdk/worker"
)

// A host runs iterations on this machine. Its exported method is the activity.
type host struct {
	// name is "MACHINE:PID".
	name string
	// cacheDir holds a clone of each agent that has run here.
	cacheDir string
}

// work is "fleet worker". It works until SIGTERM, and then lets its iterations finish.
func (f fleet) work(context.Context, []string) error {
	h, err := newHost(*cacheFlag)
	if err != nil {
		return err
	}
	// Temporal would otherwise send the end of a tick to the worker that began
	// it, and wait for that one even if it has died.
	worker.SetStickyWorkflowCacheSize(0)
	w := worker.New(f.temporal, taskQueue, worker.Options{
		MaxConcurrentActivityExecutionSize: *modelsFlag,
		WorkerStopTimeout:                  maxIteration,
		// Each iteration goes through the queue, to whichever worker is free.
		DisableEagerActivities: true,
	})
	w.RegisterWorkflow(Tick)
	w.RegisterActivity(h)
	return w.Run(worker.InterruptCh())
}

// newHost makes cacheDir if need be. If that is "", it uses the user's cache.
func newHost(cacheDir string) (*host, error) {
	if cacheDir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w: name a folder with -cache", err)
		}
		cacheDir = filepath.Join(userCache, "boucle-fleet")
	}
	cacheDir, err := filepath.Abs(cacheDir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cacheDir, 0o700); err != nil {
		return nil, err
	}
	machine, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &host{name: fmt.Sprintf("%s:%d", machine, os.Getpid()), cacheDir: cacheDir}, nil
}
