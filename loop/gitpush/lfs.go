package gitpush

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
	// lfsPointerHeader is the first line of the file that git holds in place of an LFS object.
	lfsPointerHeader = "version https://git-lfs.github.com/spec/v1"
	// lfsPointerPattern matches the line in which such a file names its object.
	lfsPointerPattern = "^oid sha256:[0-9a-f]{64}$"
	// lfsAttribute hands a file to Git LFS.
	lfsAttribute = "filter=lfs"
)

// noLFSFilter makes git leave the pointers as they are, with or without git-lfs.
var noLFSFilter = []string{
	"GIT_CONFIG_COUNT=4",
	"GIT_CONFIG_KEY_0=filter.lfs.process", "GIT_CONFIG_VALUE_0=",
	"GIT_CONFIG_KEY_1=filter.lfs.smudge", "GIT_CONFIG_VALUE_1=",
	"GIT_CONFIG_KEY_2=filter.lfs.clean", "GIT_CONFIG_VALUE_2=",
	"GIT_CONFIG_KEY_3=filter.lfs.required", "GIT_CONFIG_VALUE_3=false",
}

// lfsStorage returns the folder in which the repository keeps its LFS objects.
func (s *session) lfsStorage() string {
	storage := cmp.Or(s.config["lfs.storage"], "lfs")
	if filepath.IsAbs(storage) {
		return storage
	}
	return filepath.Join(s.repo.CommonDir, storage)
}

// usesLFS reports whether a commit's attributes hand any file to Git LFS.
func (s *session) usesLFS(ctx context.Context, commit string) (bool, error) {
	_, err := s.repo.Run(ctx, "grep", "-q", "-E", "^[^#]*"+lfsAttribute, commit, "--", ":(top,glob)**/.gitattributes")
	if git.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

func (s *session) requireLFS(ctx context.Context) error {
	if _, err := s.repo.Run(ctx, "lfs", "version"); err != nil {
		return &boucle.Failure{
			NeedsPerson: true,
			Err: fmt.Errorf("%s keeps files in Git LFS, and git-lfs cannot be run: "+
				"install it, on the PATH that the agent has (%w)", s.repo.Top, err),
		}
	}
	return nil
}

// uploadLFS sends the LFS objects that the plan's commits point to. Git would
// leave that to a hook, and no hook is run.
func (s *session) uploadLFS(ctx context.Context, p plan) error {
	// The attributes may be anywhere, or gone again, in a checkout where Git LFS has run.
	if _, err := os.Stat(s.lfsStorage()); err != nil {
		uses, err := s.usesLFS(ctx, p.tip)
		if err != nil || !uses {
			return err
		}
	}
	pointing, err := s.repo.Feed(ctx, git.Range(p.tip, []string{p.baseTip, p.targetTip}),
		"log", "-1", "--format=%H", "-m", "--root", "--no-patch", "--no-relative", "--text", "--no-textconv",
		"-G"+lfsPointerPattern, "--stdin")
	if err != nil || pointing == "" {
		return err
	}
	if err := s.requireLFS(ctx); err != nil {
		return err
	}
	if err := s.sendLFS(ctx, p); err != nil {
		return fmt.Errorf("the Git LFS objects could not be sent, so the commits were not: %w", err)
	}
	return nil
}

func (s *session) sendLFS(ctx context.Context, p plan) error {
	published := cmp.Or(p.targetTip, p.baseTip)
	if published == "" {
		// Git LFS would trust the remote-tracking refs, which may be those of an earlier remote.
		return s.runLFS(ctx, p.tip, "", "push", "--all", s.lfsRemote(), p.tip)
	}
	update := fmt.Sprintf("%s %[1]s refs/heads/%s %s\n", p.tip, p.targetBranch, published)
	return s.runLFS(ctx, p.tip, update, "pre-push", s.lfsRemote(), s.lfsRemote())
}

// downloadLFS brings the LFS objects of a commit's files that are not here yet.
func (s *session) downloadLFS(ctx context.Context, commit string) error {
	if err := s.requireLFS(ctx); err != nil {
		return err
	}
	if err := s.runLFS(ctx, commit, "", "fetch", s.lfsRemote(), commit); err != nil {
		return fmt.Errorf("the Git LFS objects could not be fetched: %w", err)
	}
	return nil
}

// downloadLFSForPull brings what the work tree's own filter will ask for. The
// filter knows neither the pusher's URL nor its credential.
func (s *session) downloadLFSForPull(ctx context.Context, commit string) error {
	filter := cmp.Or(s.config["filter.lfs.process"], s.config["filter.lfs.smudge"])
	if filter == "" || strings.Contains(filter, "--skip") {
		return nil
	}
	uses, err := s.usesLFS(ctx, commit)
	if err != nil || !uses {
		return err
	}
	return s.downloadLFS(ctx, commit)
}

// lfsRemote returns the remote as git-lfs takes it, which is not as a bare path.
func (s *session) lfsRemote() string {
	if s.config["remote."+s.URL+".url"] != "" || strings.Contains(s.URL, ":") {
		return s.URL
	}
	if filepath.IsAbs(s.URL) {
		return "file://" + s.URL
	}
	return "file://" + filepath.Join(s.repo.Top, s.URL)
}

// runLFS runs a command of git-lfs that reaches the remote on behalf of commit.
func (s *session) runLFS(ctx context.Context, commit, input string, args ...string) error {
	settings := []string{"-c", "lfs.allowincompletepush=false"}
	// Only a scratch repository is told where the objects are. A remote that is a
	// folder would inherit the setting, and take this storage for its own.
	if s.Credential != nil {
		settings = append(settings, "-c", "lfs.storage="+s.lfsStorage())
	}
	call := remoteCall{args: slices.Concat(settings, []string{"lfs"}, args), input: input, head: commit}
	_, err := s.callRemote(ctx, call)
	return err
}

// enableLFS makes a scratch repository check out the content of commit's LFS files.
func (s *session) enableLFS(ctx context.Context, scratch *git.Repo, commit string) error {
	uses, err := s.usesLFS(ctx, commit)
	if err != nil || !uses {
		return err
	}
	if err := s.downloadLFS(ctx, commit); err != nil {
		return err
	}
	for key, value := range map[string]string{
		"lfs.storage":         s.lfsStorage(),
		"lfs.fetchinclude":    s.config["lfs.fetchinclude"],
		"lfs.fetchexclude":    s.config["lfs.fetchexclude"],
		"filter.lfs.process":  "git-lfs filter-process",
		"filter.lfs.required": "true",
	} {
		if value == "" {
			continue
		}
		if _, err := scratch.Run(ctx, "config", key, value); err != nil {
			return err
		}
	}
	return nil
}
