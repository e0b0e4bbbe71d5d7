package config

import (
	"regexp"
	"slices"
	"strings"
)

// GitHub is the [github] table.
type GitHub struct {
	Repo      string `toml:"repo"`
	Label     string `toml:"label"`
	Operators List   `toml:"operators"`
}

// gitHubLogin matches that of a person, of one whom an enterprise manages, or of a bot.
var gitHubLogin = regexp.MustCompile(`(?i)^[a-z0-9][\w-]*(\[bot\])?$`)

// GitHubRepo returns the [[repos]] table that [github] names, and whether there is one.
func (c *Config) GitHubRepo() (Repo, bool) {
	if c.GitHub == nil {
		return Repo{}, false
	}
	i := slices.IndexFunc(c.Repos, func(repo Repo) bool { return repo.Name == c.GitHub.Repo })
	if i < 0 {
		return Repo{}, false
	}
	return c.Repos[i], true
}

// normalizeGitHub takes the names as people write them. It needs the repositories' names.
func (c *Config) normalizeGitHub() {
	table := c.GitHub
	if table == nil {
		return
	}
	table.Label = strings.TrimSpace(table.Label)
	if table.Label != "" && c.Tasks == nil {
		c.Tasks = &Tasks{}
	}
	for i, login := range table.Operators {
		table.Operators[i] = strings.TrimPrefix(strings.TrimSpace(login), "@")
	}
	var meant []string
	for _, repo := range c.Repos {
		if repo.Name == table.Repo {
			return
		}
		if repo.goesBy(strings.TrimSpace(table.Repo)) {
			meant = append(meant, repo.Name)
		}
	}
	if len(meant) == 1 {
		table.Repo = meant[0]
	}
}

// goesBy reports whether a person may mean r by its name, its "owner/name" or its URL, or by saying nothing.
func (r Repo) goesBy(written string) bool {
	if written == "" {
		return r.Credential != ""
	}
	bare := func(address string) string {
		return strings.TrimSuffix(strings.TrimRight(strings.ToLower(address), "/"), ".git")
	}
	return strings.EqualFold(r.Name, written) || strings.HasSuffix("/"+bare(r.URL), "/"+bare(written))
}

func (v *validator) checkGitHub() {
	table := v.GitHub
	if table == nil {
		return
	}
	repo, isKnown := v.GitHubRepo()
	switch {
	case !isKnown:
		v.failf("github.repo has to be the name of one [[repos]] table, which has the url and the credential")
	case repo.Credential == "":
		v.failf("[github] needs a credential in repos %q, and its https url: a GitHub App, or a command "+
			`such as ["gh", "auth", "token"]`, repo.Name)
	case repo.Strategy == "":
		v.failf(`[github] needs a strategy in repos %q: "per-task" gives each issue a pull request, `+
			`and the default, "direct", would push without a review`, repo.Name)
	}
	if len(table.Operators) == 0 {
		v.failf(`[github] needs operators, the logins of those who may give the agent work, such as ["ada"]`)
	}
	for _, login := range table.Operators {
		if !gitHubLogin.MatchString(login) {
			v.failf(`github.operators has %q, which is no login: name each person, and no team, address or real name`,
				login)
		}
	}
	if strings.Contains(table.Label, ",") {
		v.failf("github.label has a comma, by which GitHub cannot search: name one label, without a comma")
	}
}
