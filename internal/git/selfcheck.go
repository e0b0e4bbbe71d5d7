package git

import (
	"context"
	"errors"
	"fmt"
)

// Check returns what would keep work in dir from being committed. For a folder
// outside any repository, the error wraps [ErrNoRepo].
func Check(ctx context.Context, dir string) error {
	repo, err := Open(ctx, dir)
	if errors.Is(err, ErrNoRepo) {
		return fmt.Errorf("%w, so nothing there is committed: run git init in it", err)
	}
	if err != nil {
		return err
	}
	if err := repo.CheckWritable(); err != nil {
		return err
	}
	if _, err := repo.Status(ctx); err != nil {
		return fmt.Errorf("git cannot read %s, so nothing there is committed: %w", dir, err)
	}
	return repo.CheckIdle()
}
