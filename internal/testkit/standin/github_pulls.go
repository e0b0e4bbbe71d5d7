package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A Pull is a pull request.
type Pull struct {
	Number                  int
	Repo, Title, Head, Base string
	Closed                  bool
	tip, result             string
}

func (g *GitHub) describe(p *Pull) object {
	o := object{"number": p.Number, "state": "closed", "html_url": fmt.Sprintf("%s/acme/%s/pull/%d", g.URL, p.Repo, p.Number), "head": object{"sha": p.tip}}
	if !p.Closed {
		o["state"], o["head"] = "open", object{"sha": testenv.Git(g.t, g.Dir(p.Repo), "rev-parse", p.Head)}
	} else if p.result != "" {
		o["merged_at"], o["merge_commit_sha"] = time.Now().UTC().Format(time.RFC3339), p.result
	}
	return o
}

func (g *GitHub) pulls(w http.ResponseWriter, r *http.Request) {
	repo := r.PathValue("repo")
	if !g.allows(w, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), repo, "pull_requests") {
		return
	}
	if q := r.URL.Query(); r.Method == http.MethodGet {
		list := []object{}
		size, _ := strconv.Atoi(q.Get("per_page"))
		for _, p := range slices.Backward(g.Pulls) {
			if p.Repo == repo && "acme:"+p.Head == q.Get("head") && (!p.Closed || q.Get("state") == "all") && len(list) < cmp.Or(size, 30) {
				list = append(list, g.describe(p))
			}
		}
		answer(w, http.StatusOK, list)
		return
	}
	p := &Pull{Number: len(g.Pulls) + 1, Repo: repo}
	invalid := func(message string) {
		answer(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{{"message": message}}})
	}
	switch err := json.NewDecoder(r.Body).Decode(p); {
	case err != nil || p.Title == "":
		invalid("missing_field")
	case slices.ContainsFunc(g.Pulls, func(old *Pull) bool { return old.Repo == repo && old.Head == p.Head && !old.Closed }):
		invalid("A pull request already exists for acme:" + p.Head)
	case testenv.Git(g.t, g.Dir(repo), "rev-list", p.Base+".."+p.Head) == "":
		invalid("No commits between " + p.Base + " and " + p.Head)
	default:
		g.Pulls = append(g.Pulls, p)
		answer(w, http.StatusCreated, g.describe(p))
	}
}

// Close ends a pull request as a person would. How is "merge", "squash" or
// "reject", and may be followed by " and delete" for its branch.
func (g *GitHub) Close(number int, how string) {
	g.Do(func() {
		p := g.Pulls[number-1]
		bare := g.Dir(p.Repo)
		p.Closed, p.tip = true, testenv.Git(g.t, bare, "rev-parse", p.Head)
		testenv.Git(g.t, bare, "update-ref", fmt.Sprintf("refs/pull/%d/head", number), p.tip)
		how, remove := strings.CutSuffix(how, " and delete")
		if flag, merged := map[string]string{"merge": "--no-ff", "squash": "--squash"}[how]; merged {
			work := testenv.Dir(g.t)
			testenv.Git(g.t, work, "clone", "-q", "-b", p.Base, bare, ".")
			testenv.Git(g.t, work, "merge", flag, "--no-commit", p.tip)
			testenv.Git(g.t, work, "commit", "--allow-empty", "-m", p.Title)
			testenv.Git(g.t, work, "push")
			p.result = testenv.Git(g.t, work, "rev-parse", "HEAD")
		}
		if remove {
			testenv.Git(g.t, bare, "branch", "-D", p.Head)
		}
	})
}
