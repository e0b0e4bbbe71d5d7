package gitrepair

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

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// parseRef returns the object or the other ref that the content of a ref's file
// names. Both are empty if it is damaged.
func parseRef(content string) (hash, target string) {
	line := strings.TrimSpace(content)
	if isHash(line) && !isNull(line) {
		return line, ""
	}
	target, symbolic := strings.CutPrefix(line, "ref:")
	target = strings.TrimSpace(target)
	if symbolic && strings.HasPrefix(target, "refs/") && !strings.Contains(target, "\x00") {
		return "", target
	}
	return "", ""
}

// resolve returns the object that a ref names, or "" if it is damaged, symbolic or not there.
func (r *repository) resolve(name string) string {
	content, err := os.ReadFile(r.common(name))
	if err != nil {
		packed, _, _ := r.readPackedRefs()
		return packed[name]
	}
	hash, _ := parseRef(string(content))
	return hash
}

// refDamaged reports whether a ref's file is damaged, or the ref is lost. Git
// deletes a log together with its ref, so a log tells a lost branch from a new one.
func (r *repository) refDamaged(name string) bool {
	content, err := os.ReadFile(r.common(name))
	if errors.Is(err, fs.ErrNotExist) {
		return r.resolve(name) == "" && r.hasLiveLog(name)
	}
	hash, target := parseRef(string(content))
	return err == nil && hash == "" && target == ""
}

// hasLiveLog reports whether a ref has a log that does not end with its deletion.
func (r *repository) hasLiveLog(name string) bool {
	if !exists(r.common("logs", name)) {
		return false
	}
	entries := readLog(r.common("logs", name))
	if len(entries) == 0 {
		// Git's clean-up empties old logs, and a power cut new ones. Either way the branch had commits.
		return strings.HasPrefix(name, branchPrefix)
	}
	return !isNull(entries[0].to)
}

// refsToLookAt returns the branch that is checked out, and at most limit other loose refs.
func (r *repository) refsToLookAt(branch string, limit int) []string {
	names := refFiles(r.CommonDir, limit)
	if branch != "" && !slices.Contains(names, branch) {
		names = append(names, branch)
	}
	return names
}

// refFiles returns the names of at most limit files below the folder refs in dir.
func refFiles(dir string, limit int) []string {
	if exists(filepath.Join(dir, "reftable")) {
		return nil // with that format, the folder holds only a placeholder
	}
	var names []string
	// A folder that cannot be read is passed over, so there is no error.
	_ = fs.WalkDir(os.DirFS(dir), "refs", func(name string, entry fs.DirEntry, err error) error {
		if len(names) == limit {
			return fs.SkipAll
		}
		if err == nil && entry.Type().IsRegular() && couldBeRef(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// couldBeRef tells a ref from a lock file, or from what a file manager has left.
func couldBeRef(name string) bool {
	return !strings.HasSuffix(name, ".lock") && !strings.Contains(name, "/.") && !strings.ContainsAny(name, " ~\r\n")
}

// allRefs returns the names of the refs that are loose, packed, or known only by their logs.
func (r *repository) allRefs() []string {
	packed, _, _ := r.readPackedRefs()
	logged := slices.DeleteFunc(refFiles(r.common("logs"), unlimited), func(name string) bool {
		return !r.hasLiveLog(name)
	})
	names := slices.Concat(refFiles(r.CommonDir, unlimited), slices.Collect(maps.Keys(packed)), logged)
	slices.Sort(names)
	return slices.Compact(names)
}

// fixRefs gives each ref that is damaged, or whose commit is, its newest value
// that is whole. What is checked out comes first, and if that cannot be saved
// the others are left as they are for a person.
func (f *fixer) fixRefs(ctx context.Context) error {
	if exists(f.common("reftable")) {
		return nil
	}
	if err := f.fixCheckedOut(ctx); err != nil {
		return err
	}
	packed, _, _ := f.readPackedRefs()
	tips := map[string]string{}
	for _, name := range f.allRefs() {
		content, err := os.ReadFile(f.common(name))
		hash, target := parseRef(string(content))
		if err != nil {
			hash = packed[name]
		}
		if target == "" {
			tips[name] = hash
		}
	}
	// One question is enough if every commit is whole, as is usual.
	known := slices.DeleteFunc(slices.Collect(maps.Values(tips)), isNull)
	allWhole, err := f.isWhole(ctx, known...)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		if allWhole && tips[name] != "" {
			continue
		}
		if err := f.fixOtherRef(ctx, name, tips[name], packed[name]); err != nil {
			return err
		}
	}
	return nil
}

// fixCheckedOut fixes the branch that is checked out, or a detached HEAD. It never
// removes the branch, since the next commit would then start a new history.
func (f *fixer) fixCheckedOut(ctx context.Context) error {
	branch, commit, _ := f.readHead()
	if commit == "" && (branch == "" || !f.refDamaged(branch)) {
		return nil
	}
	path, logs := f.own("HEAD"), []string{f.own("logs", "HEAD")}
	candidates := []string{commit}
	if branch != "" {
		path = f.common(branch)
		logs = append(logs, f.common("logs", branch))
		candidates = append(candidates, values(readLog(f.common("logs", branch)))...)
	}
	packed, _, _ := f.readPackedRefs()
	candidates = append(candidates, values(sinceLastMove(readLog(logs[0])))...)
	newest, lost, err := f.newestWhole(ctx, append(candidates, packed[branch]))
	if err != nil {
		return err
	}
	if newest == "" {
		return f.noCommitError(ctx, path, commit)
	}
	if newest == commit {
		return nil
	}
	return f.moveRef(path, commit, newest, lost, logs...)
}

// fixOtherRef fixes a ref that is not checked out here, or else removes it.
func (f *fixer) fixOtherRef(ctx context.Context, name, current, packed string) error {
	path, log := f.common(name), f.common("logs", name)
	candidates := slices.Concat([]string{current}, values(readLog(log)), []string{packed})
	newest, lost, err := f.newestWhole(ctx, append(candidates, f.keptCommit(ctx, name)))
	if err != nil {
		return err
	}
	if newest != "" && newest == current {
		return nil
	}
	if newest != "" {
		return f.moveRef(path, current, newest, lost, log)
	}
	damage := refDamage(path, current)
	for _, file := range []string{log, path} {
		if err := f.remove(file); err != nil {
			return err
		}
	}
	if packed != "" {
		if _, err := f.Run(ctx, "update-ref", "-d", name); err != nil {
			return err
		}
	}
	f.reportf("%s was removed, since no log names a whole commit for it. A fetch brings back what a remote has, "+
		"and git fsck --lost-found lists the commits that no ref holds", damage)
	return nil
}

// keptCommit returns the commit of a ref from [git.Repo.Keep], whose name ends
// in the start of the commit's. It returns "" for any other ref.
func (f *fixer) keptCommit(ctx context.Context, name string) string {
	if !strings.HasPrefix(name, git.KeptRefs) {
		return ""
	}
	start := name[strings.LastIndexByte(name, '-')+1:]
	commit, _ := f.Line(ctx, "rev-parse", "-q", "--verify", "--end-of-options", start+"^{commit}") // it may be gone
	return commit
}

// moveRef points the ref at path to newest, and takes the lost commits out of its logs.
func (f *fixer) moveRef(path, current, newest string, lost []string, logs ...string) error {
	damage := refDamage(path, current)
	if err := f.replace(path, newest+"\n"); err != nil {
		return err
	}
	for _, log := range logs {
		if err := f.dropFromLog(log, lost); err != nil {
			return err
		}
	}
	sentence := fmt.Sprintf("%s was rebuilt, and points at %.12s, the newest whole commit on record for it",
		damage, newest)
	if len(lost) > 0 {
		sentence += fmt.Sprintf(". What came after that, up to %.12s, is lost from git; no file of the work tree "+
			"was changed, so what it holds of that work can be committed again", lost[0])
	}
	f.repairs = append(f.repairs, sentence)
	return nil
}

// refDamage describes a ref that is damaged itself, or else names a commit that is.
func refDamage(path, commit string) string {
	if commit == "" {
		return describe(path)
	}
	return fmt.Sprintf("%s (its commit %.12s is damaged)", path, commit)
}

// newestWhole returns the first of the candidates that is whole, or "", and those before it.
func (f *fixer) newestWhole(ctx context.Context, candidates []string) (newest string, lost []string, err error) {
	for _, commit := range candidates {
		if commit == "" || slices.Contains(lost, commit) {
			continue
		}
		whole, err := f.isWhole(ctx, commit)
		if err != nil {
			return "", nil, err
		}
		if whole {
			return commit, lost, nil
		}
		lost = append(lost, commit)
	}
	return "", lost, nil
}

// noCommitError says what a person can do about a branch of which no whole commit is on record.
func (f *fixer) noCommitError(ctx context.Context, path, current string) error {
	problem := refDamage(path, current) + " cannot be rebuilt, since no log names a whole commit for it"
	guess, err := f.newestCommit(ctx)
	if err != nil {
		return err
	}
	if guess != "" {
		return fmt.Errorf("%s. The newest whole commit in the repository is %.12s: to go on from that, run: "+
			"echo %s >%s", problem, guess, guess, text.ShellWord(path))
	}
	dotGit := filepath.Join(f.Top, ".git")
	return fmt.Errorf("%s, and the repository holds none. Replace %s with that of a new clone or a backup. "+
		"If there is neither, start a new history with: %s && %s init",
		problem, dotGit, moveCommand(dotGit, f.Top+".damaged-git"), f.gitCommand())
}
