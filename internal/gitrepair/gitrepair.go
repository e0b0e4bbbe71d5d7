// Package gitrepair finds and repairs the files of a git repository that a
// power cut or a full disk has left empty, filled with zeros or cut short.
//
// It rebuilds them from the reflogs, the last commit and the work tree. It never
// changes a file of the work tree, and keeps a copy of whatever it replaces.
//
// There are three depths of looking. Every run gets a glance at the few files
// that git needs first, and at the newest objects. Once a day, and after the
// machine has restarted, every ref and loose object is read. Neither starts a
// process. If either finds damage, or a git command has complained of some (see
// [git.SuspectFile]), git is also asked whether the history is whole.
package gitrepair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// checkedFile, in the common folder, is as old as the last thorough look, and names the boot that saw it.
	checkedFile = "boucle-checked"
	// checkInterval is how long a thorough look holds.
	checkInterval = 24 * time.Hour
	// asideDir, in the common folder, holds a folder of damaged files for each repair.
	asideDir = "boucle-damaged"
)

// Repair repairs the repository that dir is in, and returns a sentence for each
// thing that it did or found lost. A folder in no repository needs nothing.
//
// The error names what only a person can fix, and comes again at every call
// until that is done. The repairs beside it have been made. A repair that is
// killed is finished by the next call.
func Repair(ctx context.Context, dir string) (repairs []string, err error) {
	r, err := locate(dir)
	if r == nil {
		return nil, err
	}
	if !exists(r.common(git.SuspectFile)) {
		thorough := r.checkIsDue()
		if len(r.look(thorough)) == 0 {
			if thorough {
				r.noteChecked()
			}
			return nil, nil
		}
	}
	f := &fixer{repository: r}
	err = f.fixAll(ctx)
	return f.repairs, err
}

// Check returns an error that names the damaged files of the repository that dir
// is in, and says what to do. It starts no process and changes nothing.
func Check(dir string) error {
	const maxListBytes = 1500
	r, err := locate(dir)
	if r == nil {
		return err
	}
	damage := r.look(true)
	if len(damage) == 0 {
		return nil
	}
	advice := "The next run repairs what can be rebuilt, and says what to do about the rest"
	if !exists(r.common(git.SuspectFile)) && !r.checkIsDue() && len(r.look(false)) == 0 {
		advice = "A run repairs what can be rebuilt within a day. To have the next one do it, run: touch " +
			text.ShellWord(r.common(git.SuspectFile))
	}
	list := text.Line(strings.Join(damage, ", "), maxListBytes)
	return fmt.Errorf("the repository %s has damaged files: %s. %s", r.Top, list, advice)
}

// A repository is one that may be too damaged for git to open.
type repository struct{ *git.Repo }

// locate returns nil and no error where there is no repository to look after.
func locate(dir string) (*repository, error) {
	repo, err := git.Locate(dir)
	if errors.Is(err, git.ErrNoRepo) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil // whoever opens the folder says so
	}
	if err != nil {
		return nil, err
	}
	// Git must not take a repository further up for this one.
	repo.Env = []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(repo.Top)}
	return &repository{repo}, nil
}

// common returns the path of a file that all work trees of the repository share.
func (r *repository) common(name ...string) string {
	return filepath.Join(r.CommonDir, filepath.Join(name...))
}

// own returns the path of a file that each work tree has for itself.
func (r *repository) own(name ...string) string {
	return filepath.Join(r.GitDir, filepath.Join(name...))
}

func (r *repository) checkIsDue() bool {
	info, err := os.Stat(r.common(checkedFile))
	if err != nil || time.Since(info.ModTime()).Abs() > checkInterval {
		return true
	}
	boot, err := os.ReadFile(r.common(checkedFile))
	return err != nil || string(boot) != bootID()
}

func (r *repository) noteChecked() {
	_ = os.WriteFile(r.common(checkedFile), []byte(bootID()), 0o644) // without it, the next run looks again
}

// bootID returns a text that changes when the machine restarts. Only Linux has one.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// A fixer is one repair in progress.
//
// The suspect file stands from before its first change until after its last, and
// each change replaces a file whole. So a repair that is killed starts again,
// and finds what is left to do in the repository itself.
type fixer struct {
	*repository
	// repairs are the sentences so far.
	repairs []string
	// aside is the folder for damaged files, or "" until there is one.
	aside string
}

func (f *fixer) fixAll(ctx context.Context) error {
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := git.Suspect(f.CommonDir); err != nil {
		return fmt.Errorf("repair %s: %w", f.Top, err)
	}
	// Git cannot run until the first three are done, and each later step needs those before it.
	steps := []func(context.Context) error{
		f.checkConfig,
		f.fixPackedRefs,
		f.fixHead,
		f.fixPacks,
		f.fixObjects,
		f.fixRefs,
		f.fixIndex,
		f.checkHistory,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	f.noteChecked()
	return os.Remove(f.common(git.SuspectFile))
}

// lock keeps apart the repairs that start in different work trees of one repository.
func (f *fixer) lock() (unlock func(), err error) {
	dir, err := os.Open(f.common("objects"))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		dir.Close()
		return nil, fmt.Errorf("lock %s: %w", dir.Name(), err)
	}
	return func() {
		// Closing alone would leave the lock with a child that is being forked.
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_UN)
		dir.Close()
	}, nil
}

func (f *fixer) reportf(format string, args ...any) {
	f.repairs = append(f.repairs, fmt.Sprintf(format, args...))
}

// checkConfig fails for a damaged configuration, of which nothing else holds a copy.
func (f *fixer) checkConfig(context.Context) error {
	if !f.configDamaged() {
		return nil
	}
	path := f.common("config")
	return fmt.Errorf("%s is damaged, and cannot be rebuilt: restore it, or add its remotes and filters "+
		"again after you run: %s && %s init", path, moveCommand(path, path+".damaged"), f.gitCommand())
}

// gitCommand starts a git command in the repository, for a person to copy.
func (r *repository) gitCommand() string { return "git -C " + text.ShellWord(r.Top) }

// moveCommand returns the command that moves a file, for a person to copy.
func moveCommand(from, to string) string {
	return "mv " + text.ShellWord(from) + " " + text.ShellWord(to)
}
