package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/setting"
)

const (
	// maxCheckOutput is how much of the end of a failed check's output is reported.
	maxCheckOutput = 3000
	// maxFetchedAtOnce is how many branches are named on one command line.
	maxFetchedAtOnce = 200
)

// verify runs the checks on a fresh checkout of commit.
func (s *session) verify(ctx context.Context, commit string) error {
	if len(s.Verify) == 0 {
		return nil
	}
	checkout, err := s.checkout(ctx, commit)
	if err != nil {
		return err
	}
	ctx, cancel := proc.WithTimeout(ctx, cmp.Or(s.VerifyTimeout, DefaultVerifyTimeout))
	defer cancel()
	dir := filepath.Join(checkout.Dir, s.repo.Prefix)
	for _, line := range s.Verify {
		s.it.ReportStep("verifying " + s.name() + ": " + line)
		output := &proc.Tail{Max: maxCheckOutput}
		if err := s.runCheck(ctx, dir, line, output); err != nil {
			return &boucle.Failure{
				Reason: boucle.ReasonVerify,
				Err: fmt.Errorf("the check %q failed (%w). The work stays committed here until it passes. "+
					"The end of its output:\n%s", line, err, cmp.Or(output.String(), "(it printed nothing)")),
			}
		}
	}
	return nil
}

// runCheck runs one shell line in dir, with no secrets in its environment.
func (s *session) runCheck(ctx context.Context, dir, line string, output io.Writer) error {
	code, err := proc.Run(ctx, proc.Cmd{
		Args:   proc.Wrap(s.Wrapper, dir, "sh", "-c", line),
		Dir:    dir,
		Env:    append(proc.Env(), "BOUCLE_ITERATION="+s.it.ID),
		Stdout: output,
		Stderr: output,
		Sweep:  true,
	})
	if err != nil {
		return err
	}
	if code != 0 {
		return &proc.ExitError{Code: code}
	}
	return nil
}

// ChecksSecrets reports whether pusher is a Pusher, which looks for secrets in
// exactly the commits that its remote lacks. [hooks.Secrets] asks, and then
// spares itself the same check. The answer is false for a type that only embeds
// a Pusher, since its own Push may send the commits elsewhere.
//
// [hooks.Secrets]: https://pkg.go.dev/github.com/boucle-go/boucle/hooks#Secrets
func (Pusher) ChecksSecrets(pusher boucle.Pusher) bool {
	switch pusher.(type) {
	case Pusher, *Pusher:
		return true
	}
	return false
}

// checkForSecrets fails if a commit that the remote lacks adds a secret, a large
// file or conflict markers, even if a later commit takes that out again.
// RemoteTips are those of the branches that the push concerns.
func (s *session) checkForSecrets(ctx context.Context, tip string, remoteTips ...string) error {
	// Most pushes pass without a look at the remote's other branches. For a new
	// branch that shortcut would mean reading the whole history.
	if cmp.Or(remoteTips...) != "" {
		leaks, err := commitscan.Find(ctx, s.repo, s.scanOptions(tip, remoteTips))
		if err != nil || len(leaks) == 0 {
			return err
		}
	}
	published, err := s.allRemoteTips(ctx)
	if err != nil {
		return err
	}
	leaks, err := commitscan.Find(ctx, s.repo, s.scanOptions(tip, slices.Concat(remoteTips, published)))
	if err != nil || len(leaks) == 0 {
		return err
	}
	return commitscan.Failure(leaks, commitscan.Advice{
		Wording:      s.it.Wording,
		Scrub:        s.scrubCommand(),
		AllowSetting: setting.PushAllowSecrets,
		SizeSetting:  setting.PushMaxFileBytes,
	})
}

func (s *session) scanOptions(tip string, published []string) commitscan.Options {
	return commitscan.Options{
		Tip:          tip,
		Published:    published,
		Known:        s.it.Secrets(),
		State:        s.it.State,
		Allowed:      commitscan.Allowed(s.AllowSecrets, s.repo, s.it.WorkTrees),
		MaxFileBytes: cmp.Or(s.MaxFileBytes, git.DefaultMaxFileBytes),
		ScratchDir:   filepath.Join(s.tempDir, "scan"),
	}
}

// allRemoteTips returns the tips of all the remote's branches, and brings their
// commits. It asks the remote, since a tracking ref may be out of date or missing.
func (s *session) allRemoteTips(ctx context.Context) ([]string, error) {
	heads, err := s.listBranches(ctx)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for branch, commit := range heads {
		refs[commit] = git.Branches + branch
	}
	tips := slices.Sorted(maps.Keys(refs))
	lacking, err := commitscan.Lacking(ctx, s.repo, tips)
	if err != nil || len(lacking) == 0 {
		return tips, err
	}
	for some := range slices.Chunk(lacking, maxFetchedAtOnce) {
		args := []string{"fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
			"--no-auto-gc", "--refmap=", "--", s.URL}
		for _, commit := range some {
			args = append(args, refs[commit])
		}
		if _, err := s.runRemote(ctx, args...); err != nil {
			return nil, err
		}
	}
	// A branch that was rewritten in the meantime has not brought its old tip.
	lacking, err = commitscan.Lacking(ctx, s.repo, lacking)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(tips, func(tip string) bool { return slices.Contains(lacking, tip) }), nil
}
