package gitpush

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
)

// credentialHelper answers only "get", so that git has nowhere to store the token.
// The variable has no "GIT_" in its name, since git-lfs writes all such to its logs.
const credentialHelper = `!f() { test "$1" = get && ` +
	`printf 'username=x-access-token\npassword=%s\n' "$BOUCLE_PUSH_TOKEN"; }; f`

// stallSettings make git give up on a transfer that has stood still for two minutes.
var stallSettings = []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"}

// A remoteCall is a git command that reaches the remote.
type remoteCall struct {
	args  []string
	input string
	// head is the commit whose .lfsconfig applies in a scratch repository, if any does.
	head string
}

// runRemote runs a git command that reaches the remote.
func (s *session) runRemote(ctx context.Context, args ...string) (string, error) {
	return s.callRemote(ctx, remoteCall{args: args})
}

func (s *session) callRemote(ctx context.Context, call remoteCall) (string, error) {
	call.args = slices.Concat(stallSettings, call.args)
	if s.Credential != nil {
		return s.runWithToken(ctx, call)
	}
	// A remote that is a relative path is relative to the top of the repository.
	out, err := s.atTop().Feed(ctx, call.input, call.args...)
	if err != nil {
		return "", s.explainRemote(err, out, nil)
	}
	return out, nil
}

// runWithToken runs git in a scratch repository, so that no program that the
// real one names is given the token.
func (s *session) runWithToken(ctx context.Context, call remoteCall) (string, error) {
	// An older git would read the user's configuration whatever [tokenEnv] says.
	if err := git.RequireVersion(ctx); err != nil {
		return "", err
	}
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
		if call.head != "" {
			if _, err := scratch.Run(ctx, "update-ref", "HEAD", call.head); err != nil {
				return err
			}
		}
		scratch.Env = append(scratch.Env, tokenEnv(remote, token.Secret())...)
		out, err = scratch.Feed(ctx, call.input, call.args...)
		if err != nil {
			return s.explainRemote(err, out, []string{token.Secret()})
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
		"BOUCLE_PUSH_TOKEN=" + token,
		"GIT_CONFIG_COUNT=2",
		// An empty value clears the list of helpers.
		"GIT_CONFIG_KEY_0=credential.helper",
		"GIT_CONFIG_VALUE_0=",
		"GIT_CONFIG_KEY_1=credential." + remote.Scheme + "://" + remote.Host + ".helper",
		"GIT_CONFIG_VALUE_1=" + credentialHelper,
	}
}

// listBranches returns the tips of the remote's branches.
func (s *session) listBranches(ctx context.Context) (map[string]string, error) {
	out, err := s.runRemote(ctx, "ls-remote", "--heads", "--", s.URL)
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		if commit, branch, ok := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); ok {
			tips[branch] = commit
		}
	}
	return tips, nil
}

// fetchCommit fetches ref, unless commit is empty, or here already with all that it needs.
func (s *session) fetchCommit(ctx context.Context, commit, ref string) error {
	if commit == "" || slices.Contains(slices.Collect(maps.Values(s.notes)), commit) {
		return nil
	}
	if _, err := s.repo.Run(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all"); err == nil {
		return nil
	}
	_, err := s.runRemote(ctx, "fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--no-auto-gc", "--", s.URL, ref)
	return err
}

// send moves the remote's branch from expected to commit. The lease makes it fail
// if the branch is anywhere else by now: without one, a branch that was rewound or
// deleted during the checks would be put back.
func (s *session) send(ctx context.Context, commit, branch, expected string) error {
	args := []string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-recurse-submodules"}
	// Where a repository that was not surveyed stands is not known. It gets a plain push.
	if !s.endpoint.pushesElsewhere && !s.endpoint.hasMirrors {
		args = append(args, "--force-with-lease=refs/heads/"+branch+":"+expected)
	}
	_, err := s.runRemote(ctx, append(args, "--", s.URL, commit+":refs/heads/"+branch)...)
	return err
}
