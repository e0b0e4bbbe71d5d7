package loop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/conflict"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/setting"
)

// floodSize is how many files one iteration can write before that looks like an accident.
const floodSize = 1000

// An unfitness is a reason to leave files out of a commit.
type unfitness struct {
	// cause completes the sentence "It was left out, since it …".
	cause  string
	advice string
}

// withoutUnfit returns the paths that are fit to be committed, and names the rest
// in problems. The files themselves are not touched.
func (r *run) withoutUnfit(ctx context.Context, t *tree, status git.Status, paths []string) ([]string, error) {
	unfit := map[unfitness][]string{}
	var fit, regular, large []string
	for _, path := range paths {
		info, reason := inspect(t, status, path)
		switch {
		case reason.cause != "":
			unfit[reason] = append(unfit[reason], path)
			continue
		case info == nil || !info.Mode().IsRegular():
		case info.Size() > r.cfg.MaxFileBytes:
			large = append(large, path)
		default:
			regular = append(regular, path)
		}
		fit = append(fit, path)
	}

	tooLarge, err := withoutLFS(ctx, t.repo, large)
	if err != nil {
		return nil, err
	}
	unfit[r.tooLarge()] = tooLarge
	conflicted, err := conflict.FindOnDisk(ctx, t.repo, regular, status.Head)
	if err != nil {
		return nil, err
	}
	unfit[unfitness{cause: "has conflict markers", advice: conflict.Advice}] = conflicted

	byCause := func(a, b unfitness) int { return strings.Compare(a.cause, b.cause) }
	for _, reason := range slices.SortedFunc(maps.Keys(unfit), byCause) {
		r.reportUnfit(t, unfit[reason], reason)
	}
	return without(fit, slices.Concat(tooLarge, conflicted)), nil
}

// inspect returns what is at path, or nil if it was removed. It also returns the
// reason why git could not take it, if there is one.
func inspect(t *tree, status git.Status, path string) (fs.FileInfo, unfitness) {
	unreadable := unfitness{cause: "cannot be read", advice: "Fix its permissions, or list it in .gitignore"}
	if _, isNested := slices.BinarySearch(status.Nested, path); isNested {
		return nil, unfitness{
			cause: "is a git repository of its own",
			advice: "To have its files committed here, remove its .git. " +
				"Otherwise commit the work in it yourself, or list it in .gitignore",
		}
	}
	if _, isUnreadable := slices.BinarySearch(status.Unreadable, path); isUnreadable {
		return nil, unreadable
	}

	file := filepath.Join(t.Dir, path)
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, unfitness{}
	}
	if err != nil {
		return nil, unreadable
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0 {
		return nil, unfitness{cause: "is a pipe, a socket or a device", advice: "Remove it, or put the file back"}
	}
	const mayRead = 4
	if info.Mode().IsRegular() && syscall.Access(file, mayRead) != nil {
		return nil, unreadable
	}
	return info, unfitness{}
}

func (r *run) tooLarge() unfitness {
	const mebibyte = 1 << 20
	return unfitness{
		cause: fmt.Sprintf("is over the limit of %.4g MiB", float64(r.cfg.MaxFileBytes)/mebibyte),
		advice: "Remove it, list it in .gitignore, track it with Git LFS, or raise " +
			r.cfg.Wording.Setting(setting.MaxFileBytes),
	}
}

// withoutLFS returns the files that Git LFS will not replace with a pointer.
func withoutLFS(ctx context.Context, repo *git.Repo, files []string) ([]string, error) {
	filters, err := repo.Attribute(ctx, "filter", files)
	if err != nil {
		return nil, err
	}
	if len(filters) == 0 {
		return files, nil
	}
	// Git fails if LFS has not been set up, and the attribute then does nothing.
	if _, err := repo.Run(ctx, "config", "--get", "filter.lfs.clean"); err != nil {
		return files, nil
	}
	return slices.DeleteFunc(files, func(file string) bool { return filters[file] == "lfs" }), nil
}

func (r *run) reportUnfit(t *tree, paths []string, reason unfitness) {
	if len(paths) == 0 {
		return
	}
	subject := "%s in %s was left out of the commit: it %s. %s"
	if len(paths) > 1 {
		subject = "%s in %s were left out of the commit: each %s. %s"
	}
	if t.isShared() {
		reason.advice += ". " + checkout.EditAdvice
	}
	r.it.AddProblem(boucle.Problem{
		Source:      "left out",
		Key:         t.Name + " " + listPaths(paths),
		NeedsPerson: !t.Own, // there, the model is the one to fix it
		Text:        fmt.Sprintf(subject, listPaths(paths), t.Name, reason.cause, reason.advice),
	})
}

// warnOfFlood says so if very many files were committed at once.
func (r *run) warnOfFlood(t *tree, committed []string) {
	if len(committed) <= floodSize {
		return
	}
	// Removing such a flood is no new one.
	written := slices.DeleteFunc(slices.Clone(committed), func(path string) bool {
		_, err := os.Lstat(filepath.Join(t.Dir, path))
		return err != nil
	})
	if len(written) <= floodSize {
		return
	}
	folder := busiestFolder(written)
	r.it.AddProblem(boucle.Problem{
		Source:      "flood",
		Key:         t.Name + " " + folder,
		NeedsPerson: true,
		Text: fmt.Sprintf("%d files were committed in %s at once, most of them under %s. "+
			"If they are not meant for git, list that folder in .gitignore and take it out with git rm -r --cached",
			len(written), t.Name, listPaths([]string{folder})),
	})
}

// busiestFolder returns the deepest folder that holds more than half of the files.
func busiestFolder(files []string) string {
	counts := map[string]int{}
	for _, file := range files {
		for dir := filepath.Dir(file); dir != "."; dir = filepath.Dir(dir) {
			counts[dir]++
		}
	}
	busiest := "."
	for dir, count := range counts {
		if count > len(files)/2 && (busiest == "." || len(dir) > len(busiest)) {
			busiest = dir
		}
	}
	return busiest + "/"
}
