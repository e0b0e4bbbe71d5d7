package gitpush

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// helper answers only "get", so that git has nowhere to store the token.
const helper = `!f() { test "$1" = get && printf 'username=x-access-token\npassword=%s\n' "$BOUCLE_GIT_TOKEN"; }; f`

// network runs a git command that reaches the remote.
func (s *session) network(ctx context.Context, args ...string) (out string, err error) {
	args = slices.Concat([]string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120"}, args)
	if s.Credential == nil {
		top := *s.repo
		top.Dir = top.Top
		out, err = top.Run(ctx, args...)
		return out, explain(out, err, nil)
	}
	u, err := url.Parse(s.URL)
	if err != nil {
		return "", err
	}
	err = credentials.Use(ctx, s.Credential, func(c boucle.Credential) error {
		bare, err := s.scratch("network")
		if err != nil {
			return err
		}
		bare.Env = append(bare.Env, "GIT_CONFIG_GLOBAL=/dev/null", "BOUCLE_GIT_TOKEN="+c.Secret(), "GIT_CONFIG_COUNT=2",
			"GIT_CONFIG_KEY_0=credential.helper", "GIT_CONFIG_VALUE_0=",
			"GIT_CONFIG_KEY_1=credential."+u.Scheme+"://"+u.Host+".helper", "GIT_CONFIG_VALUE_1="+helper)
		out, err = bare.Run(ctx, args...)
		return explain(out, err, []string{c.Secret()})
	})
	return out, err
}

// fetch returns the tips of those of branches that exist, and brings their commits.
func (s *session) fetch(ctx context.Context, branches ...string) (map[string]string, error) {
	args := []string{"ls-remote", "--", s.URL}
	for _, b := range branches {
		args = append(args, "refs/heads/"+b)
	}
	out, err := s.network(ctx, args...)
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, branch, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		if !slices.Contains(branches, branch) {
			continue
		}
		if err := s.obtain(ctx, commit, "refs/heads/"+branch); err != nil {
			return nil, err
		}
		if err := s.remember(ctx, branch, commit); err != nil {
			return nil, err
		}
		tips[branch] = commit
	}
	return tips, nil
}

// obtain fetches ref, unless commit is here already.
func (s *session) obtain(ctx context.Context, commit, ref string) error {
	if _, err := s.repo.Run(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all"); err == nil {
		return nil
	}
	_, err := s.network(ctx, "fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--", s.URL, ref)
	return err
}

func (s *session) send(ctx context.Context, commit, branch string) error {
	_, err := s.network(ctx, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-recurse-submodules", "--", s.URL, commit+":refs/heads/"+branch)
	return err
}

// explain says what a failure of git's means, and what to do.
func explain(out string, err error, known []string) error {
	if err == nil {
		return nil
	}
	said := text.Line(secret.Redact(err.Error()+" "+out, known), 1200)
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(err.Error()+out), p) })
	}
	person := func(advice string) error {
		return &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("%s (%s)", advice, said)}
	}
	switch {
	case has("push cannot contain secrets"):
		return person("GitHub's push protection found a secret in these commits: revoke it, and take it out of the history with git rebase -i")
	case has("gh013", "repository rule violations"):
		return person(`a ruleset refuses this push: meet its rules, let the agent bypass it, or set strategy = "pull-request"`)
	case has("gh006", "protected branch"):
		return person(`the branch is protected: set strategy = "pull-request", or push to another branch`)
	case has("create or update workflow"):
		return person(`the commits change a workflow: revert that, or grant "workflows" and add it to the credential's permissions`)
	case has("(fetch first)", "(non-fast-forward)", "cannot lock ref", "failed to update ref", "incorrect old value"):
		return errMoved
	case has("error: 429", "http 429", "rate limit"):
		return fmt.Errorf("the remote's rate limit is reached: the next run tries again; if it lasts, run less often (%s)", said)
	case has("authentication failed", "could not read username", "error: 401", "error: 403", "permission denied (", "host key verification failed"):
		return fmt.Errorf("%w: the remote refused the credential: check it with \"boucle auth status\", and that it may write there (%s)", boucle.ErrAuth, said)
	case has("repository not found", "does not appear to be a git repository", "' not found"):
		return fmt.Errorf("the remote was not found: check its url, and that the credential may see it (%s)", said)
	}
	return errors.New(said + "; the commits are kept, and the next run tries again")
}
