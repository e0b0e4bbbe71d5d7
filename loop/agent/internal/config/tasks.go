package config

import (
	"strings"

	"github.com/boucle-go/boucle"
)

// Tasks is the [tasks] table.
type Tasks struct {
	MaxIterations int     `toml:"max_iterations"`
	MaxUSD        float64 `toml:"max_usd"`
	MaxInReview   int     `toml:"max_in_review"`
	ReviewModel   string  `toml:"review_model"`
}

// IsPerTask reports whether each task gets a checkout and a branch of r.
func (r Repo) IsPerTask() bool { return r.Strategy == StrategyPerTask }

func (v *validator) checkPerTask(key string, repo Repo) {
	if !repo.IsPerTask() {
		if len(repo.Setup) > 0 {
			v.failf(`%s setup is only for strategy = "per-task": put those lines first in verify`, key)
		}
		return
	}
	if repo.URL == "" || repo.Path != "." {
		v.failf("%s per-task makes a clone of its own: "+
			"give the address or the folder to clone as url, and no path", key)
	}
	if repo.Name == boucle.AgentTree || strings.Contains(repo.Name, "/") {
		v.failf("%s per-task cannot use that name: choose another, without a slash", key)
	}
}
