package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

const twoRepos = `
[[repos]]
name = "notes"
[[repos]]
name = "site"
url = "https://github.com/acme/app.git"
credential = "github"
strategy = "direct"
[credentials.github]
type = "env"
name = "TOKEN"
[github]
`

func TestGitHubAsPeopleWriteIt(t *testing.T) {
	for _, repo := range []string{"", "site", " Site ", "app", "Acme/App", "https://github.com/acme/app/"} {
		c, _, err := config.Parse(twoRepos + fmt.Sprintf("repo = %q\noperators = '@Ada, ci[bot], ben_acme'", repo))
		testenv.Must(t, err)
		testenv.Equal(t, repo, c.GitHub.Repo, "site")
		testenv.Equal(t, "operators", fmt.Sprint(c.GitHub.Operators), "[Ada ci[bot] ben_acme]")
		testenv.Equal(t, "the queue is on without a label", c.Tasks != nil, false)
	}
	c, _, err := config.Parse(twoRepos + "operators = ['ada']\nlabel = 'for the agent '")
	testenv.Must(t, err)
	testenv.Equal(t, "the label", c.GitHub.Label, "for the agent")
	testenv.Equal(t, "the queue is on with a label", c.Tasks != nil, true)
}

func TestMistakesInGitHubNameTheirKey(t *testing.T) {
	for keys, want := range map[string]string{
		"":                                       "[github] needs operators",
		"operators = ['ada']\nrepo = 'other'":    "github.repo has to be the name",
		"operators = ['ada']\nrepo = 'notes'":    `needs a credential in repos "notes"`,
		"operators = ['ada']\nlabel = 'a,b'":     "github.label has a comma",
		"operators = ['acme/admins']":            "no team",
		"operators = ['ada@example.com', 'eve']": `"ada@example.com", which is no login`,
	} {
		_, _, err := config.Parse(twoRepos + keys)
		testenv.Fails(t, err, want)
	}
}

func TestGitHubDoesNotPushWithoutAReviewByDefault(t *testing.T) {
	_, _, err := config.Parse(strings.Replace(twoRepos, `strategy = "direct"`, "", 1) + "operators = ['ada']")
	testenv.Fails(t, err, "[github] needs a strategy", "per-task")
}
