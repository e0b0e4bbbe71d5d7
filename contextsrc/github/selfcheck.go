package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/setting"
)

const checkArea = "GitHub"

// SelfCheck implements [boucle.Checker]. It names each permission that the credential lacks, as far as
// that can be known without writing, and each issue whose label does not count.
func (s *Source) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeServices {
		return nil
	}
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return []boucle.Finding{boucle.Checked(checkArea, err, "")}
	}
	about, err := c.client.About(ctx)
	if api.IsGone(err) {
		err = fmt.Errorf("%s does not exist, or the credential may not see it: %w", c.client, err)
	}
	findings := []boucle.Finding{boucle.Checked(checkArea, err, "shows "+c.client.String()+" to the credential")}
	if err != nil {
		return findings
	}
	return slices.Concat(findings,
		c.checkRepository(about),
		parts.Check(ctx, s.Credential, scope, it),
		c.checkReading(ctx, about.DefaultBranch),
		c.checkIssues(ctx))
}

func (c session) checkRepository(about api.About) []boucle.Finding {
	var findings []boucle.Finding
	if now := about.Owner + "/" + about.Name; !strings.EqualFold(now, c.client.String()) {
		findings = append(findings, boucle.Warning(checkArea, fmt.Sprintf(
			"%s is now %s. That works until somebody takes the old name, so change %s",
			c.client, now, c.it.Wording.Setting(setting.GitHubRepository))))
	}
	if !about.HasIssues {
		findings = append(findings, boucle.Warning(checkArea,
			c.client.String()+" has its issues switched off, as a new fork does: switch them on in its settings"))
	}
	mayWrite := slices.Contains(about.Scopes, "repo") ||
		!about.IsPrivate && slices.Contains(about.Scopes, "public_repo")
	if about.Scopes != nil && !mayWrite {
		findings = append(findings, boucle.Checked(checkArea,
			errors.New(`the token lacks the scope "repo": add that, as with "gh auth refresh -s repo"`), ""))
	}
	return findings
}

// checkReading tries each kind of reading that a run may need. GitHub names the permission in a refusal.
func (c session) checkReading(ctx context.Context, branch string) []boucle.Finding {
	_, pullsErr := c.client.PullRequests(ctx, branch, "")
	_, runsErr := c.client.CheckRuns(ctx, "heads/"+branch)
	_, statusesErr := c.client.Statuses(ctx, "heads/"+branch)
	logsErr := c.client.ProbeActions(ctx)
	return []boucle.Finding{
		boucle.Checked(checkArea+" pull requests", pullsErr, "can be read"),
		boucle.Checked(checkArea+" checks", runsErr, "can be read"),
		boucle.Checked(checkArea+" commit statuses", statusesErr, "can be read"),
		boucle.Checked(checkArea+" Actions", logsErr, "can be read"),
	}
}

func (c session) checkIssues(ctx context.Context) []boucle.Finding {
	const area = checkArea + " issues"
	issues, err := c.Issues(ctx, c.it)
	if err != nil {
		return []boucle.Finding{boucle.Checked(area, err, "")}
	}
	message := fmt.Sprintf("can be read; open ones with the label %q: %d", c.label(), len(issues))
	findings := []boucle.Finding{boucle.Checked(area, nil, message)}
	for _, issue := range issues {
		if issue.Task == "" { // the queue tells of a task that is blocked
			findings = append(findings, boucle.Warning(area, issue.URL+" is no task, since "+issue.Reason))
		}
	}
	if hasLabel, err := c.client.HasLabelNamed(ctx, c.label()); err == nil && !hasLabel {
		findings = append(findings, boucle.Warning(area, fmt.Sprintf(
			"%s has no label %q: make it there, or name another in %s",
			c.client, c.label(), c.it.Wording.Setting(setting.GitHubLabel))))
	}
	return findings
}
