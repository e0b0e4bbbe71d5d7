package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const defaultPullsPerPage = 30

// A Pull is a pull request.
type Pull struct {
	Number int
	Repo   string
	Title  string
	Body   string
	// Head is the branch to merge, and Base the branch to merge it into.
	Head   string
	Base   string
	Closed bool
	// HidesResult leaves merge_commit_sha out of its description.
	HidesResult bool

	closedHead  string // the commit that Head was at when it was closed
	mergeCommit string // empty unless it was merged
}

func (g *GitHub) servePulls(w http.ResponseWriter, r *http.Request) {
	if g.HasNoPulls {
		http.NotFound(w, r)
		return
	}
	repo := r.PathValue("repo")
	if !g.authorize(w, bearerToken(r), repo, "pull_requests") {
		return
	}
	if r.Method == http.MethodGet {
		answer(w, http.StatusOK, g.listPulls(repo, r.URL.Query()))
		return
	}
	g.createPull(w, r, repo)
}

// listPulls returns the first page of a branch's pull requests, newest first.
func (g *GitHub) listPulls(repo string, query url.Values) []object {
	perPage, err := strconv.Atoi(query.Get("per_page"))
	if err != nil || perPage == 0 {
		perPage = defaultPullsPerPage
	}
	list := []object{}
	for _, pull := range slices.Backward(g.Pulls) {
		if len(list) >= perPage {
			break
		}
		if pull.Repo != repo || "acme:"+pull.Head != query.Get("head") {
			continue
		}
		if pull.Closed && query.Get("state") != "all" {
			continue
		}
		list = append(list, g.describePull(pull))
	}
	return list
}

func (g *GitHub) createPull(w http.ResponseWriter, r *http.Request, repo string) {
	invalid := func(message string) {
		answer(w, http.StatusUnprocessableEntity, object{
			"message": "Validation Failed",
			"errors":  []object{{"message": message}},
		})
	}
	pull := &Pull{Number: len(g.Pulls) + 1, Repo: repo}
	err := json.NewDecoder(r.Body).Decode(pull)
	if err != nil || pull.Title == "" {
		invalid("missing_field")
		return
	}
	alreadyOpen := slices.ContainsFunc(g.Pulls, func(other *Pull) bool {
		return other.Repo == repo && other.Head == pull.Head && !other.Closed
	})
	if alreadyOpen {
		invalid("A pull request already exists for acme:" + pull.Head)
		return
	}
	commits := testenv.Git(g.t, g.Dir(repo), "rev-list", pull.Base+".."+pull.Head)
	if commits == "" {
		invalid("No commits between " + pull.Base + " and " + pull.Head)
		return
	}
	g.Pulls = append(g.Pulls, pull)
	answer(w, http.StatusCreated, g.describePull(pull))
}

func (g *GitHub) editPull(w http.ResponseWriter, r *http.Request) {
	if !g.authorize(w, bearerToken(r), r.PathValue("repo"), "pull_requests") {
		return
	}
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil || number < 1 || number > len(g.Pulls) {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	pull := g.Pulls[number-1]
	edit := struct{ Title, Body *string }{Title: &pull.Title, Body: &pull.Body}
	if err := json.NewDecoder(r.Body).Decode(&edit); err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		return
	}
	answer(w, http.StatusOK, g.describePull(pull))
}

// describePull returns a pull request as the API shows it.
func (g *GitHub) describePull(pull *Pull) object {
	description := object{
		"number":   pull.Number,
		"html_url": fmt.Sprintf("%s/acme/%s/pull/%d", g.URL, pull.Repo, pull.Number),
	}
	if !pull.Closed {
		description["state"] = "open"
		description["head"] = object{"sha": testenv.Git(g.t, g.Dir(pull.Repo), "rev-parse", pull.Head)}
		return description
	}
	description["state"] = "closed"
	description["head"] = object{"sha": pull.closedHead}
	if pull.mergeCommit != "" {
		description["merged_at"] = g.now().UTC().Format(time.RFC3339)
	}
	if pull.mergeCommit != "" && !pull.HidesResult {
		description["merge_commit_sha"] = pull.mergeCommit
	}
	return description
}

// Close ends a pull request as a person would. How is "merge", "squash",
// "rebase" or "reject", and may be followed by " and delete" for its branch.
func (g *GitHub) Close(number int, how string) {
	how, deleteBranch := strings.CutSuffix(how, " and delete")
	g.Do(func() {
		pull := g.Pulls[number-1]
		bare := g.Dir(pull.Repo)
		pull.Closed = true
		pull.closedHead = testenv.Git(g.t, bare, "rev-parse", pull.Head)
		testenv.Git(g.t, bare, "update-ref", fmt.Sprintf("refs/pull/%d/head", number), pull.closedHead)
		switch how {
		case "merge":
			pull.mergeCommit = g.merge(pull, "--no-ff")
		case "squash":
			pull.mergeCommit = g.merge(pull, "--squash")
		case "rebase":
			pull.mergeCommit = g.rebase(pull)
		}
		if deleteBranch {
			testenv.Git(g.t, bare, "branch", "-D", pull.Head)
		}
	})
}

// merge merges pull into its base with that flag, and returns the new commit.
func (g *GitHub) merge(pull *Pull, flag string) string {
	clone := testenv.Dir(g.t)
	testenv.Git(g.t, clone, "clone", "-q", "-b", pull.Base, g.Dir(pull.Repo), ".")
	testenv.Git(g.t, clone, "merge", flag, "--no-commit", pull.closedHead)
	testenv.Git(g.t, clone, "commit", "--allow-empty", "-m", fmt.Sprintf("%s (#%d)", pull.Title, pull.Number))
	testenv.Git(g.t, clone, "push")
	return testenv.Git(g.t, clone, "rev-parse", "HEAD")
}

// rebase copies pull's commits onto its base, and returns the last copy. Like
// GitHub, it makes new commits even if the base has not moved.
func (g *GitHub) rebase(pull *Pull) string {
	clone := testenv.Dir(g.t)
	testenv.Git(g.t, clone, "clone", "-q", "-b", pull.Base, g.Dir(pull.Repo), ".")
	testenv.Git(g.t, clone, "-c", "user.name=GitHub", "rebase", "--force-rebase", pull.Base, pull.closedHead)
	testenv.Git(g.t, clone, "push", "origin", "HEAD:"+pull.Base)
	return testenv.Git(g.t, clone, "rev-parse", "HEAD")
}
