package gitremote

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
)

const (
	// LFSPointerHeader is the first line of the file that git holds in place of an LFS object.
	LFSPointerHeader = "version https://git-lfs.github.com/spec/v1"
	// lfsPointerPattern matches the line in which such a file names its object.
	lfsPointerPattern = "^oid sha256:[0-9a-f]{64}$"
	// lfsAttribute hands a file to Git LFS.
	lfsAttribute = "filter=lfs"
)

// NoLFSFilter makes git leave the pointers as they are, with or without git-lfs.
var NoLFSFilter = []string{
	"GIT_CONFIG_COUNT=4",
	"GIT_CONFIG_KEY_0=filter.lfs.process", "GIT_CONFIG_VALUE_0=",
	"GIT_CONFIG_KEY_1=filter.lfs.smudge", "GIT_CONFIG_VALUE_1=",
	"GIT_CONFIG_KEY_2=filter.lfs.clean", "GIT_CONFIG_VALUE_2=",
	"GIT_CONFIG_KEY_3=filter.lfs.required", "GIT_CONFIG_VALUE_3=false",
}

// lfsStorage returns the folder in which the repository keeps its LFS objects.
func (r Remote) lfsStorage() string {
	storage := cmp.Or(r.Config["lfs.storage"], "lfs")
	if filepath.IsAbs(storage) {
		return storage
	}
	return filepath.Join(r.Repo.CommonDir, storage)
}

// UsesLFS reports whether a commit's attributes hand any file to Git LFS.
func (r Remote) UsesLFS(ctx context.Context, commit string) (bool, error) {
	_, err := r.Repo.Run(ctx, "grep", "-q", "-E", "^[^#]*"+lfsAttribute, commit, "--", ":(top,glob)**/.gitattributes")
	if git.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

func (r Remote) requireLFS(ctx context.Context) error {
	if _, err := r.Repo.Run(ctx, "lfs", "version"); err != nil {
		return &boucle.Failure{
			NeedsPerson: true,
			Err: fmt.Errorf("%s keeps files in Git LFS, and git-lfs cannot be run: "+
				"install it, on the PATH that the agent has (%w)", r.Repo.Top, err),
		}
	}
	return nil
}

// UploadLFS sends the LFS objects that the push's commits point to. Git would
// leave that to a hook, and no hook is run.
func (r Remote) UploadLFS(ctx context.Context, p Push) error {
	// The attributes may be anywhere, or gone again, in a checkout where Git LFS has run.
	if _, err := os.Stat(r.lfsStorage()); err != nil {
		uses, err := r.UsesLFS(ctx, p.Commit)
		if err != nil || !uses {
			return err
		}
	}
	pointing, err := r.Repo.Feed(ctx, git.Range(p.Commit, []string{p.BaseTip, p.OldTip}),
		"log", "-1", "--format=%H", "-m", "--root", "--no-patch", "--no-relative", "--text", "--no-textconv",
		"-G"+lfsPointerPattern, "--stdin")
	if err != nil || pointing == "" {
		return err
	}
	if err := r.requireLFS(ctx); err != nil {
		return err
	}
	if err := r.sendLFS(ctx, p); err != nil {
		return fmt.Errorf("the Git LFS objects could not be sent, so the commits were not: %w", err)
	}
	return nil
}

func (r Remote) sendLFS(ctx context.Context, p Push) error {
	published := cmp.Or(p.OldTip, p.BaseTip)
	if published == "" {
		// Git LFS would trust the remote-tracking refs, which may be those of an earlier remote.
		return r.runLFS(ctx, p.Commit, "", "push", "--all", r.lfsRemote(), p.Commit)
	}
	update := fmt.Sprintf("%s %[1]s refs/heads/%s %s\n", p.Commit, p.Branch, published)
	return r.runLFS(ctx, p.Commit, update, "pre-push", r.lfsRemote(), r.lfsRemote())
}

// DownloadLFS brings the LFS objects of a commit's files that are not here yet.
func (r Remote) DownloadLFS(ctx context.Context, commit string) error {
	if err := r.requireLFS(ctx); err != nil {
		return err
	}
	if err := r.runLFS(ctx, commit, "", "fetch", r.lfsRemote(), commit); err != nil {
		return fmt.Errorf("the Git LFS objects could not be fetched: %w", err)
	}
	return nil
}

// lfsRemote returns the remote as git-lfs takes it, which is not as a bare path.
func (r Remote) lfsRemote() string {
	if r.Config["remote."+r.URL+".url"] != "" || strings.Contains(r.URL, ":") {
		return r.URL
	}
	if filepath.IsAbs(r.URL) {
		return "file://" + r.URL
	}
	return "file://" + filepath.Join(r.Repo.Top, r.URL)
}

// runLFS runs a command of git-lfs that reaches the remote on behalf of commit.
func (r Remote) runLFS(ctx context.Context, commit, input string, args ...string) error {
	settings := []string{"-c", "lfs.allowincompletepush=false"}
	// Only a scratch repository is told where the objects are. A remote that is a
	// folder would inherit the setting, and take this storage for its own.
	if r.Credential != nil {
		settings = append(settings, "-c", "lfs.storage="+r.lfsStorage())
	}
	call := command{args: slices.Concat(settings, []string{"lfs"}, args), input: input, head: commit}
	_, err := r.call(ctx, call)
	return err
}

// EnableLFS makes a repository that shares r.Repo's objects check out the content of commit's LFS files.
func (r Remote) EnableLFS(ctx context.Context, repo *git.Repo, commit string) error {
	uses, err := r.UsesLFS(ctx, commit)
	if err != nil || !uses {
		return err
	}
	if err := r.DownloadLFS(ctx, commit); err != nil {
		return err
	}
	for key, value := range map[string]string{
		"lfs.storage":         r.lfsStorage(),
		"lfs.fetchinclude":    r.Config["lfs.fetchinclude"],
		"lfs.fetchexclude":    r.Config["lfs.fetchexclude"],
		"filter.lfs.process":  "git-lfs filter-process",
		"filter.lfs.required": "true",
	} {
		if value == "" {
			continue
		}
		if _, err := repo.Run(ctx, "config", key, value); err != nil {
			return err
		}
	}
	return nil
}
