// Package gitremote reaches a git remote: it lists, fetches and sends commits and their
// Git LFS objects, opens pull requests, and explains what goes wrong.
//
// A token reaches git only through the environment of a process that reads
// neither the repository's configuration and hooks nor the user's.
package gitremote

import (
	"context"
	"net/url"
	"path/filepath"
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

// A Remote is a repository elsewhere, as one local repository reaches it.
type Remote struct {
	// Repo is the local one, and has to come from [git.Open].
	Repo *git.Repo
	// URL is an address, a path or the name of one of Repo's remotes.
	URL string
	// Credential, if set, gives the token for an https URL.
	Credential boucle.CredentialProvider
	// APIURL is for GitHub Enterprise. The default follows from URL.
	APIURL string
	// TempDir is a folder for scratch repositories, which the caller removes.
	TempDir string
	// Config holds the keys of Repo's configuration about remotes and Git LFS.
	Config map[string]string
	Advice Advice
}

// A command is a git command that reaches the remote.
type command struct {
	args  []string
	input string
	// head is the commit whose .lfsconfig applies in a scratch repository, if any does.
	head string
}

// Run runs a git command that reaches the remote.
func (r Remote) Run(ctx context.Context, args ...string) (string, error) {
	return r.call(ctx, command{args: args})
}

func (r Remote) call(ctx context.Context, call command) (string, error) {
	call.args = slices.Concat(stallSettings, call.args)
	if r.Credential != nil {
		return r.runWithToken(ctx, call)
	}
	// A remote that is a relative path is relative to the top of the repository.
	out, err := r.Repo.AtTop().Feed(ctx, call.input, call.args...)
	if err != nil {
		return "", r.explain(err, out, nil)
	}
	return out, nil
}

// runWithToken runs git in a scratch repository, so that no program that the
// real one names is given the token.
func (r Remote) runWithToken(ctx context.Context, call command) (string, error) {
	var out string
	err := r.withToken(ctx, func(env, secrets []string) error {
		scratch, err := r.Repo.Scratch(filepath.Join(r.TempDir, "network"))
		if err != nil {
			return err
		}
		if call.head != "" {
			if _, err := scratch.Run(ctx, "update-ref", "HEAD", call.head); err != nil {
				return err
			}
		}
		scratch.Env = append(scratch.Env, env...)
		out, err = scratch.Feed(ctx, call.input, call.args...)
		if err != nil {
			return r.explain(err, out, secrets)
		}
		return nil
	})
	return out, err
}

// withToken gives use the variables that hand the token to git, and the secrets in them.
func (r Remote) withToken(ctx context.Context, use func(env, secrets []string) error) error {
	// An older git would read the user's configuration whatever [tokenEnv] says.
	if err := git.RequireVersion(ctx); err != nil {
		return err
	}
	address, err := url.Parse(r.URL)
	if err != nil {
		return err
	}
	return auth.Use(ctx, r.Credential, func(token boucle.Credential) error {
		return use(tokenEnv(address, token.Secret()), []string{token.Secret()})
	})
}

// RunInNew is like [Remote.Run] for a command that has to run in a linked work tree, in which no
// model may have been yet. One may have changed the configuration that all work trees share, so a
// command with the token sees that of a scratch repository.
func (r Remote) RunInNew(ctx context.Context, checkout *git.Repo, args ...string) error {
	run := func(env, secrets []string) error {
		repo := *checkout
		repo.Env = slices.Concat(checkout.Env, env)
		out, err := repo.Run(ctx, slices.Concat(stallSettings, args)...)
		if err != nil {
			return r.explain(err, out, secrets)
		}
		return nil
	}
	if r.Credential == nil {
		return run(nil, nil)
	}
	return r.withToken(ctx, func(env, secrets []string) error {
		scratch, err := checkout.Scratch(filepath.Join(r.TempDir, "network"))
		if err != nil {
			return err
		}
		// A submodule's address may be relative to that of origin.
		if _, err := scratch.Run(ctx, "config", "--", "remote.origin.url", r.URL); err != nil {
			return err
		}
		return run(append(env, "GIT_COMMON_DIR="+filepath.Join(scratch.Dir, ".git")), secrets)
	})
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

// Branches returns the tips of the remote's branches.
func (r Remote) Branches(ctx context.Context) (map[string]string, error) {
	out, err := r.Run(ctx, "ls-remote", "--heads", "--", r.URL)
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

// Fetch brings the commits of the remote's refs. It changes no ref here.
func (r Remote) Fetch(ctx context.Context, refs ...string) error {
	const maxAtOnce = 200 // so that the command line is never too long
	args := []string{"fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--no-auto-gc", "--refmap=", "--", r.URL}
	for some := range slices.Chunk(refs, maxAtOnce) {
		if _, err := r.Run(ctx, slices.Concat(args, some)...); err != nil {
			return err
		}
	}
	return nil
}
