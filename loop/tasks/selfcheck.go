package tasks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/setting"
)

// SelfCheck implements [boucle.Checker]. It checks the tasks' files, the reviewer, and that each
// source and repository can be read.
func (q *Queue) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	findings := parts.CheckSpare(ctx, q.Reviewer, scope, it)
	switch scope {
	case boucle.ScopeFiles:
		findings = append(findings, q.checkTasks(ctx, it, []Source{files{}})...)
		findings = append(findings, warnOfStrayFiles(it)...)
	case boucle.ScopeServices:
		findings = append(findings, q.checkTasks(ctx, it, q.allSources())...)
	}
	for _, repo := range q.Repos {
		switch {
		case scope == boucle.ScopeFiles:
			findings = append(findings, repo.checkSettings(it)...)
		case scope == boucle.ScopeLogins && repo.Credential != nil:
			findings = append(findings, auth.Check(ctx, "repository "+repo.Name, repo.Credential))
		case scope == boucle.ScopeServices:
			findings = append(findings, repo.checkRemote(ctx, it))
		}
	}
	return findings
}

func (q *Queue) checkTasks(ctx context.Context, it *boucle.Iteration, sources []Source) []boucle.Finding {
	b, err := q.look(ctx, it, sources)
	findings := []boucle.Finding{boucle.Checked(partName, err, "they can be read")}
	if b == nil {
		return findings
	}
	for _, e := range b.ledger.live() {
		if o := b.obstacle(e); o.kind == fault {
			findings = append(findings, boucle.Warning(partName, fmt.Sprintf("%s is blocked: %s", e.Link, o.reason)))
		}
	}
	return findings
}

// warnOfStrayFiles names what a person may have meant as a task, and is none.
func warnOfStrayFiles(it *boucle.Iteration) []boucle.Finding {
	entries, _ := os.ReadDir(filepath.Join(it.Dir, tasksDir)) // checkTasks reports a folder that cannot be read
	var strays []string
	for _, entry := range entries {
		name := path.Join(tasksDir, entry.Name())
		isTask := !entry.IsDir() && hasTaskExtension(name)
		if !isTask && name != doneDir && name != notesDir && !script.Clutter(entry.Name()) {
			strays = append(strays, name)
		}
	}
	if len(strays) == 0 {
		return nil
	}
	return []boucle.Finding{boucle.Warning(partName, "these are not read: "+listFiles(strays)+
		". A task is a .md or .txt file directly in "+tasksDir+"/")}
}

func (r Repo) checkSettings(it *boucle.Iteration) []boucle.Finding {
	area := "repository " + r.Name
	verify := it.Wording.Setting(setting.TasksVerify)
	findings := []boucle.Finding{
		boucle.Checked(area, nil, "its git hooks do not run for the agent's commits: put what they check in "+verify),
	}
	if len(r.Verify) == 0 {
		findings = append(findings,
			boucle.Warning(area, "it has no "+verify+" lines, so a task is finished when the model says so"))
	}
	namesAgentFolder := slices.ContainsFunc(r.Wrapper, func(word string) bool {
		return strings.Contains(word, "{agent}")
	})
	if len(r.Wrapper) > 0 && filepath.Base(r.Wrapper[0]) == "bwrap" && !namesAgentFolder {
		findings = append(findings, boucle.Warning(area, it.Wording.Setting(setting.Wrapper)+
			" binds no {agent}, so during a task the model may not reach its memory: use the recipe in the manual"))
	}
	return findings
}

// checkRemote asks from a repository of its own, since a check leaves nothing behind.
func (r Repo) checkRemote(ctx context.Context, it *boucle.Iteration) boucle.Finding {
	area := "remote " + r.Name
	dir, err := os.MkdirTemp("", "boucle-check-")
	if err != nil {
		return boucle.Checked(area, err, "")
	}
	defer func() { _ = git.RemoveScratch(dir) }() // the system clears its temporary folder
	c := &clone{Repo: r, it: it, dir: dir}
	if err := c.open(ctx); err != nil {
		return boucle.Checked(area, err, "")
	}
	if err := c.survey(ctx); err != nil {
		return boucle.Checked(area, err, "")
	}
	if c.heads[c.baseName()] == "" {
		return boucle.Checked(area, c.errNoBase(c.baseName()), "")
	}
	return boucle.Checked(area, nil, "can be read, and tasks start from "+c.baseName())
}

// TimeLimit implements [boucle.TimeLimiter]. A run may set up a checkout, and check and review
// both its own task and one from an earlier run.
func (q *Queue) TimeLimit(*boucle.Iteration) time.Duration {
	const landings = 2
	var longest time.Duration
	for _, repo := range q.Repos {
		longest = max(longest, repo.timeout()+landings*(repo.timeout()+reviewTimeout))
	}
	return cmp.Or(longest, sourceTimeout)
}
