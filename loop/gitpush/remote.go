package gitpush

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/gitremote"
)

// remote returns the remote, as far as the session knows it by now.
func (s *session) remote() gitremote.Remote {
	advice := gitremote.Advice{
		Wording: s.it.Wording,
		Scrub:   s.scrubCommand(),
		Rejoin:  s.rejoinCommand(),
		Branch:  s.Branch,
	}
	if s.PullRequest {
		advice.WorkBranch = s.workBranch()
	}
	return gitremote.Remote{
		Repo:       s.repo,
		URL:        s.URL,
		Credential: s.Credential,
		APIURL:     s.APIURL,
		TempDir:    s.tempDir,
		Config:     s.config,
		Advice:     advice,
	}
}

// fetchCommit fetches ref, unless commit is empty, or here already with all that it needs.
func (s *session) fetchCommit(ctx context.Context, commit, ref string) error {
	if commit == "" || slices.Contains(slices.Collect(maps.Values(s.notes)), commit) {
		return nil
	}
	if _, err := s.repo.Run(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all"); err == nil {
		return nil
	}
	_, err := s.remote().Run(ctx, "fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--no-auto-gc", "--", s.URL, ref)
	return err
}

// downloadLFSForPull brings what the work tree's own filter will ask for. The
// filter knows neither the pusher's URL nor its credential.
func (s *session) downloadLFSForPull(ctx context.Context, commit string) error {
	filter := cmp.Or(s.config["filter.lfs.process"], s.config["filter.lfs.smudge"])
	if filter == "" || strings.Contains(filter, "--skip") {
		return nil
	}
	uses, err := s.remote().UsesLFS(ctx, commit)
	if err != nil || !uses {
		return err
	}
	return s.remote().DownloadLFS(ctx, commit)
}
