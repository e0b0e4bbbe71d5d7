package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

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
	Labels []string
	// HidesResult makes its merge_commit_sha null.
	HidesResult bool

	author      string
	created     time.Time
	baseTip     string // the commit that Base was at when it was opened
	closedHead  string // the commit that Head was at when it was closed
	mergeCommit string // empty unless it was merged
}

func (g *GitHub) pull(number int) *Pull {
	for _, pull := range g.Pulls {
		if pull.Number == number {
			return pull
		}
	}
	return nil
}

// listPulls lists those of a branch, newest first.
func (g *GitHub) listPulls(w http.ResponseWriter, r *http.Request) {
	repo := g.repository(r.PathValue("repo"))
	query := r.URL.Query()
	var list []*Pull
	for _, pull := range slices.Backward(g.Pulls) {
		isOfBranch := pull.Repo == repo.folder && repo.owner+":"+pull.Head == query.Get("head")
		if isOfBranch && (!pull.Closed || query.Get("state") == "all") {
			list = append(list, pull)
		}
	}
	answer(w, http.StatusOK, pageOf(g, w, r, list, g.describePull))
}

func (g *GitHub) createPull(w http.ResponseWriter, r *http.Request) {
	repo := r.PathValue("repo")
	pull := &Pull{Repo: repo, author: g.loginOf(r)}
	err := json.NewDecoder(r.Body).Decode(pull)
	if err != nil || pull.Title == "" {
		refuseAsInvalid(w, "missing_field")
		return
	}
	if isTooLong(w, pull.Body) {
		return
	}
	alreadyOpen := slices.ContainsFunc(g.Pulls, func(other *Pull) bool {
		return other.Repo == repo && other.Head == pull.Head && !other.Closed
	})
	if alreadyOpen {
		refuseAsInvalid(w, "A pull request already exists for acme:"+pull.Head)
		return
	}
	commits := testenv.Git(g.t, g.Dir(repo), "rev-list", pull.Base+".."+pull.Head)
	if commits == "" {
		refuseAsInvalid(w, "No commits between "+pull.Base+" and "+pull.Head)
		return
	}
	g.lastNumber++
	pull.Number = g.lastNumber
	pull.created = g.tick()
	pull.baseTip = g.tipOf(repo, pull.Base)
	g.Pulls = append(g.Pulls, pull)
	answer(w, http.StatusCreated, g.describePullInFull(pull))
}

func (g *GitHub) editPull(w http.ResponseWriter, r *http.Request) {
	pull := g.pull(numberIn(r, "pull_number"))
	if pull == nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	edit := struct{ Title, Body *string }{Title: &pull.Title, Body: &pull.Body}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields() // the agent is never to close one
	if err := decoder.Decode(&edit); err != nil {
		g.t.Errorf("the edit of a pull request: %v", err)
	}
	answer(w, http.StatusOK, g.describePullInFull(pull))
}

func (g *GitHub) tipOf(repo, ref string) string {
	return testenv.Git(g.t, g.Dir(repo), "rev-parse", ref)
}

func (g *GitHub) headOf(pull *Pull) string {
	if pull.Closed {
		return pull.closedHead
	}
	return g.tipOf(pull.Repo, pull.Head)
}

// describePull returns a pull request as the API lists it.
func (g *GitHub) describePull(pull *Pull) object {
	side := func(branch, commit string) object {
		return object{
			"label": "acme:" + branch, "ref": branch, "sha": commit,
			"repo": g.describeRepository(pull.Repo), "user": g.describeUser("acme"),
		}
	}
	description := object{
		"id": pull.Number, "node_id": fmt.Sprint("PR_", pull.Number), "number": pull.Number,
		"html_url": g.pageURL(pull.Repo, "pull", pull.Number),
		"title":    pull.Title, "body": pull.Body, "state": "open", "locked": false, "labels": []object{},
		"user": g.describeUser(pull.author), "author_association": "NONE",
		"head": side(pull.Head, g.headOf(pull)), "base": side(pull.Base, pull.baseTip),
		"created_at": pull.created, "updated_at": pull.created,
		"_links": g.hrefs("comments commits statuses html issue review_comments review_comment self"),
	}
	withNulls(description, "assignee milestone auto_merge closed_at merged_at merge_commit_sha")
	if pull.Closed {
		description["state"] = "closed"
	}
	if pull.mergeCommit != "" {
		description["merged_at"] = pull.created
	}
	if pull.mergeCommit != "" && !pull.HidesResult {
		description["merge_commit_sha"] = pull.mergeCommit
	}
	return g.withLinks(description, "url comments_url commits_url diff_url issue_url patch_url "+
		"review_comment_url review_comments_url statuses_url")
}

func (g *GitHub) describePullInFull(pull *Pull) object {
	description := g.describePull(pull)
	description["merged"] = pull.mergeCommit != ""
	description["mergeable_state"] = "unknown"
	description["maintainer_can_modify"] = false
	withZeros(description, "additions deletions changed_files comments commits review_comments")
	return withNulls(description, "mergeable merged_by")
}

// Close ends a pull request as a person would. How is "merge", "squash",
// "rebase" or "reject", and may be followed by " and delete" for its branch.
func (g *GitHub) Close(number int, how string) {
	how, deleteBranch := strings.CutSuffix(how, " and delete")
	g.Do(func() {
		pull := g.pull(number)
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
		if pull.mergeCommit != "" {
			messages := testenv.Git(g.t, bare, "log", "--format=%B", pull.baseTip+".."+pull.closedHead)
			g.closeByKeywords(pull.Title + "\n" + pull.Body + "\n" + messages)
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
