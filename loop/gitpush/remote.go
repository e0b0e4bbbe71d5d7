package gitpush

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
)

// credentialHelper answers only "get", so that git has nowhere to store the token.
const credentialHelper = `!f() { test "$1" = get && ` +
	`printf 'username=x-access-token\npassword=%s\n' "$BOUCLE_GIT_TOKEN"; }; f`

// stallSettings make git give up on a transfer that has stood still for two minutes.
var stallSettings = []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"}

// runRemote runs a git command that reaches the remote.
func (s *session) runRemote(ctx context.Context, args ...string) (string, error) {
	args = slices.Concat(stallSettings, args)
	if s.Credential != nil {
		return s.runWithToken(ctx, args)
	}
	// A remote that is a relative path is relative to the top of the repository.
	atTop := *s.repo
	atTop.Dir = atTop.Top
	out, err := atTop.Run(ctx, args...)
	if err != nil {
		return "", explainRemote(err, out, nil, s.it.Wording)
	}
	return out, nil
}

// runWithToken runs git in a scratch repository, so that no program that the
// real one names is given the token.
func (s *session) runWithToken(ctx context.Context, args []string) (string, error) {
	remote, err := url.Parse(s.URL)
	if err != nil {
		return "", err
	}
	var out string
	err = auth.Use(ctx, s.Credential, func(token boucle.Credential) error {
		scratch, err := s.scratch("network")
		if err != nil {
			return err
		}
		scratch.Env = append(scratch.Env, tokenEnv(remote, token.Secret())...)
		out, err = scratch.Run(ctx, args...)
		if err != nil {
			return explainRemote(err, out, []string{token.Secret()}, s.it.Wording)
		}
		return nil
	})
	return out, err
}

// tokenEnv returns the variables with which git gives the token to the remote's
// host, and to no other host or credential helper.
func tokenEnv(remote *url.URL, token string) []string {
	return []string{
		"GIT_CONFIG_GLOBAL=/dev/null",
		"BOUCLE_GIT_TOKEN=" + token,
		"GIT_CONFIG_COUNT=2",
		// An empty value clears the list of helpers.
		"GIT_CONFIG_KEY_0=credential.helper",
		"GIT_CONFIG_VALUE_0=",
		"GIT_CONFIG_KEY_1=credential." + remote.Scheme + "://" + remote.Host + ".helper",
		"GIT_CONFIG_VALUE_1=" + credentialHelper,
	}
}

// fetch returns the tips of those of branches that exist, and brings their commits.
func (s *session) fetch(ctx context.Context, branches ...string) (map[string]string, error) {
	args := []string{"ls-remote", "--", s.URL}
	for _, branch := range branches {
		args = append(args, "refs/heads/"+branch)
	}
	out, err := s.runRemote(ctx, args...)
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, branch, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		if !slices.Contains(branches, branch) { // git also lists refs that only end in the name
			continue
		}
		if err := s.fetchCommit(ctx, commit, "refs/heads/"+branch); err != nil {
			return nil, err
		}
		if err := s.track(ctx, branch, commit); err != nil {
			return nil, err
		}
		tips[branch] = commit
	}
	return tips, nil
}

// fetchCommit fetches ref, unless commit is here already with all that it needs.
func (s *session) fetchCommit(ctx context.Context, commit, ref string) error {
	if _, err := s.repo.Run(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all"); err == nil {
		return nil
	}
	_, err := s.runRemote(ctx, "fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--no-auto-gc", "--", s.URL, ref)
	return err
}

func (s *session) send(ctx context.Context, commit, branch string) error {
	_, err := s.runRemote(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-recurse-submodules",
		"--", s.URL, commit+":refs/heads/"+branch)
	return err
}

// track notes in the repository that the remote's branch is at commit.
func (s *session) track(ctx context.Context, branch, commit string) error {
	_, err := s.repo.Run(ctx, "update-ref", s.trackingRef(branch), commit)
	return err
}

// trackingRefs is the folder of refs in which the remote's branches are noted.
func (p Pusher) trackingRefs() string { return git.TrackingRefs + refName(p.name()) + "/" }

func (p Pusher) trackingRef(branch string) string { return p.trackingRefs() + refName(branch) }

// refName makes name fit to be one part of a ref.
func refName(name string) string {
	const forbidden = `~^:?*[\./@` + "\x7f"
	return strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(forbidden, r) {
			return '-'
		}
		return r
	}, name)
}
