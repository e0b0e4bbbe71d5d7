package gitremote

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/setting"
)

// A Push moves one of the remote's branches.
type Push struct {
	// Commit is where Branch is to go.
	Commit, Branch string
	// OldTip is where Branch is, or "" if there is none.
	OldTip string
	// BaseTip is the tip of the remote's main branch, or "" if there is none.
	BaseTip string
	// WithoutLease is for a remote whose OldTip is not known.
	WithoutLease bool
}

// Send moves the branch. The lease makes it fail if the branch is no longer at OldTip:
// without one, a branch that was rewound or deleted during the checks would be put back.
func (r Remote) Send(ctx context.Context, p Push) error {
	args := []string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"}
	if !p.WithoutLease {
		args = append(args, "--force-with-lease=refs/heads/"+p.Branch+":"+p.OldTip)
	}
	_, err := r.Run(ctx, append(args, "--", r.URL, p.Commit+":refs/heads/"+p.Branch)...)
	return err
}

// Scan fails if a commit that the remote lacks adds a secret, a large file or conflict
// markers, even if a later commit takes that out again. It fills in the commits of opts.
func (r Remote) Scan(ctx context.Context, p Push, opts commitscan.Options) error {
	opts.Tip = p.Commit
	opts.Published = []string{p.BaseTip, p.OldTip}
	opts.ScratchDir = r.scanDir()
	// Most pushes pass without a look at the remote's other branches. For a new
	// branch that shortcut would mean reading the whole history.
	if cmp.Or(opts.Published...) != "" {
		leaks, err := commitscan.Find(ctx, r.Repo, opts)
		if err != nil || len(leaks) == 0 {
			return err
		}
	}
	published, err := r.allTips(ctx)
	if err != nil {
		return err
	}
	opts.Published = slices.Concat(opts.Published, published)
	leaks, err := commitscan.Find(ctx, r.Repo, opts)
	if err != nil || len(leaks) == 0 {
		return err
	}
	return commitscan.Failure(leaks, commitscan.Advice{
		Wording:      r.Advice.Wording,
		Scrub:        r.Advice.Scrub,
		AllowSetting: setting.PushAllowSecrets,
		SizeSetting:  setting.PushMaxFileBytes,
	})
}

// Scrub rebuilds the commits of r.Repo.Head that the remote lacks, without what [Remote.Scan] refuses.
func (r Remote) Scrub(ctx context.Context, opts commitscan.Options) (boucle.ScrubResult, error) {
	published, err := r.allTips(ctx)
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	opts.Tip = r.Repo.Head
	opts.Published = published
	opts.ScratchDir = r.scanDir()
	return commitscan.Scrub(ctx, r.Repo, opts)
}

func (r Remote) scanDir() string { return filepath.Join(r.TempDir, "scan") }

// allTips returns the tips of all the remote's branches, and brings their
// commits. It asks the remote, since a tracking ref may be out of date or missing.
func (r Remote) allTips(ctx context.Context) ([]string, error) {
	heads, err := r.Branches(ctx)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for branch, commit := range heads {
		refs[commit] = git.Branches + branch
	}
	tips := slices.Sorted(maps.Keys(refs))
	lacking, err := commitscan.Lacking(ctx, r.Repo, tips)
	if err != nil || len(lacking) == 0 {
		return tips, err
	}
	var wanted []string
	for _, commit := range lacking {
		wanted = append(wanted, refs[commit])
	}
	if err := r.Fetch(ctx, wanted...); err != nil {
		return nil, err
	}
	// A branch that was rewritten in the meantime has not brought its old tip.
	lacking, err = commitscan.Lacking(ctx, r.Repo, lacking)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(tips, func(tip string) bool { return slices.Contains(lacking, tip) }), nil
}
