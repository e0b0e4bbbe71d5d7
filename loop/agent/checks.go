package agent

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/gitrepair"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/statecheck"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// Validate checks the configuration, the files of every part, and whatever would keep
// the work of a run from being committed. It uses no network.
func (a *Agent) Validate(ctx context.Context) []boucle.Finding {
	return a.Check(ctx, boucle.ScopeFiles)
}

// Doctor checks all that a run needs: files, logins, repositories, services and
// alerts. It calls no model, and sends nothing. The command "doctor" adds a check
// of the jobs that the command "schedule" installed.
func (a *Agent) Doctor(ctx context.Context) []boucle.Finding {
	return a.Check(ctx, boucle.ScopeFiles, boucle.ScopeLogins, boucle.ScopeServices)
}

// Check returns what the agent and each part that is a [boucle.Checker] find in
// the given scopes. Secrets are taken out, and so are findings that repeat.
func (a *Agent) Check(ctx context.Context, scopes ...boucle.Scope) []boucle.Finding {
	ctx, it := a.standIn(ctx)
	it.DryRun = true
	var findings []boucle.Finding
	keepingChecked := false
	for _, scope := range scopes {
		switch scope {
		case boucle.ScopeFiles:
			findings = append(findings, a.checkConfig()...)
			findings = append(findings, a.checkProgram()...)
		case boucle.ScopeStatus:
			findings = append(findings, a.checkProgram()...)
		}
		if !keepingChecked && (scope == boucle.ScopeFiles || scope == boucle.ScopeServices) {
			keepingChecked = true
			findings = append(findings, a.checkKeeping(ctx, it, slices.Contains(scopes, boucle.ScopeServices))...)
		}
		findings = append(findings, a.checkModels(ctx, scope, it)...)
		findings = append(findings, a.checkOtherParts(ctx, scope, it)...)
	}
	return redactFindings(findings, it)
}

// CheckCredentials is [Agent.Check] at [boucle.ScopeLogins], without the models.
func (a *Agent) CheckCredentials(ctx context.Context) []boucle.Finding {
	ctx, it := a.standIn(ctx)
	it.DryRun = true
	return redactFindings(a.checkOtherParts(ctx, boucle.ScopeLogins, it), it)
}

func (a *Agent) checkModels(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if a.Err != nil && !a.LastGood {
		return nil // the runner is only a default, which the configuration may not name
	}
	findings := parts.Check(ctx, a.Config.Runner, scope, it)
	if a.Panel != nil {
		findings = append(findings, a.Panel.SelfCheck(ctx, scope, it)...)
	}
	return append(findings, parts.CheckSpare(ctx, a.Screen.Runner, scope, it)...)
}

// checkOtherParts checks the credentials and every part but the runner.
func (a *Agent) checkOtherParts(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	var findings []boucle.Finding
	if scope == boucle.ScopeLogins {
		for _, name := range slices.Sorted(maps.Keys(a.Credentials)) {
			findings = append(findings, auth.Check(ctx, "credential "+name, a.Credentials[name]))
		}
	}
	for _, checker := range partsBesideRunner[boucle.Checker](a) {
		switch checker.(type) {
		case alert.Alerter, *alert.Alerter: // checkAlerts takes these together
		default:
			findings = append(findings, parts.Check(ctx, checker, scope, it)...)
		}
	}
	return append(findings, a.checkAlerts(ctx, scope, it)...)
}

// checkConfig reads the folder's files again, since during a run the agent
// comes from the last good copy.
func (a *Agent) checkConfig() []boucle.Finding {
	const area = "config"
	folder := readSource(a.Config.Dir)
	err := folder.fileErr
	if err == nil {
		err = a.Err
	}
	if err == nil {
		_, err = a.Loop() // a user's changes to Config may have left it unusable
	}
	findings := []boucle.Finding{boucle.Checked(area, err, config.FileName+" is valid")}
	warnings := slices.Concat(folder.warnings, a.Warnings)
	slices.Sort(warnings)
	for _, warning := range warnings {
		findings = append(findings, boucle.Warning(area, warning))
	}
	return findings
}

// checkKeeping finds what would keep a run from being recorded, or its work from being committed.
// Unless the agent is to run here, the branch is only warned of: a build server
// validates the files on a detached HEAD.
func (a *Agent) checkKeeping(ctx context.Context, it *boucle.Iteration, isToRun bool) []boucle.Finding {
	landing := a.checkLanding(ctx)
	if !isToRun {
		for i := range landing {
			landing[i].Level = boucle.LevelWarning
		}
	}
	return slices.Concat(a.checkGit(ctx, it), landing, statecheck.Check(a.Config.StateDir, a.Config.Wording))
}

// checkGit says of each work tree whether the model's work there can be committed.
func (a *Agent) checkGit(ctx context.Context, it *boucle.Iteration) []boucle.Finding {
	const area = "git"
	if err := git.RequireVersion(ctx); err != nil {
		return []boucle.Finding{boucle.Checked(area, err, "")}
	}
	var findings []boucle.Finding
	for _, tree := range it.WorkTrees {
		// Git would take a repository with a damaged HEAD for none at all.
		err := gitrepair.Check(tree.Dir)
		if err == nil {
			err = git.Check(ctx, tree.Dir)
		}
		finding := boucle.Checked(area, err, tree.Dir+" is in a repository")
		if errors.Is(err, git.ErrNoRepo) && tree.Dir == it.Dir {
			finding.Level = boucle.LevelWarning // the agent runs, and keeps no history
		}
		findings = append(findings, finding)
	}
	return findings
}

func (a *Agent) checkLanding(ctx context.Context) []boucle.Finding {
	l, err := a.Loop()
	if err != nil {
		return nil // checkConfig reports it
	}
	return l.CheckLanding(ctx)
}

// redactFindings takes the secrets that it knows of out of findings. It also
// drops repeats, which come from a part that is both a hook and a source.
func redactFindings(findings []boucle.Finding, it *boucle.Iteration) []boucle.Finding {
	type identity struct {
		level         boucle.Level
		area, message string
	}
	seen := map[identity]bool{}
	var clean []boucle.Finding
	for _, f := range findings {
		f.Message = secret.Redact(f.Message, it.Secrets())
		id := identity{f.Level, f.Area, f.Message}
		if !seen[id] {
			seen[id] = true
			clean = append(clean, f)
		}
	}
	return clean
}
