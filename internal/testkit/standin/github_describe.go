package standin

// This file has the parts of GitHub's replies that its description requires, and that Boucle hardly reads.

import (
	"fmt"
	"net/http"
	"strings"
)

// withLinks, withNulls and withZeros add the fields whose names are given with spaces between.
func (g *GitHub) withLinks(o object, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name] = g.URL + "/unused"
	}
	return o
}

func withNulls(o object, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name] = nil
	}
	return o
}

func withZeros(o object, names string) object {
	for name := range strings.FieldsSeq(names) {
		o[name] = 0
	}
	return o
}

func (g *GitHub) hrefs(names string) object {
	links := object{}
	for name := range strings.FieldsSeq(names) {
		links[name] = g.withLinks(object{}, "href")
	}
	return links
}

// pageURL returns the address of an issue or a pull request for a browser.
func (g *GitHub) pageURL(folder, kind string, number int) string {
	repo := g.repository(folder)
	return fmt.Sprintf("%s/%s/%s/%s/%d", g.URL, repo.owner, repo.name, kind, number)
}

func typeOfAccount(login string) string {
	if strings.HasSuffix(login, "[bot]") {
		return "Bot"
	}
	return "User"
}

// describeUser returns null for "", which stands for a deleted account.
func (g *GitHub) describeUser(login string) object {
	if login == "" {
		return nil
	}
	user := object{
		"login": login, "id": 1, "node_id": "U_" + login, "type": typeOfAccount(login),
		"site_admin": false, "gravatar_id": "",
	}
	return g.withLinks(user, "url avatar_url events_url followers_url following_url gists_url html_url "+
		"organizations_url received_events_url repos_url starred_url subscriptions_url")
}

func (g *GitHub) describeRepository(folder string) object {
	repo := g.repository(folder)
	description := object{
		"id": repo.id, "node_id": "R_" + folder, "name": repo.name, "full_name": repo.owner + "/" + repo.name,
		"owner": g.describeUser(repo.owner), "default_branch": "main", "private": true, "has_issues": true,
		"fork": false, "archived": false, "disabled": false, "has_discussions": false,
		"has_downloads": false, "has_projects": false, "has_wiki": false, "has_pages": false,
	}
	for _, name := range []string{"created_at", "updated_at", "pushed_at"} {
		description[name] = "2020-01-01T00:00:00Z"
	}
	withNulls(description, "description homepage language mirror_url license")
	withZeros(description, "forks forks_count open_issues open_issues_count size stargazers_count "+
		"watchers watchers_count")
	return g.withLinks(description, `url html_url archive_url assignees_url blobs_url branches_url clone_url
		collaborators_url comments_url commits_url compare_url contents_url contributors_url deployments_url
		downloads_url events_url forks_url git_commits_url git_refs_url git_tags_url git_url hooks_url
		issue_comment_url issue_events_url issues_url keys_url labels_url languages_url merges_url milestones_url
		notifications_url pulls_url releases_url ssh_url stargazers_url statuses_url subscribers_url
		subscription_url svn_url tags_url teams_url trees_url`)
}

func (g *GitHub) serveRepository(w http.ResponseWriter, r *http.Request) {
	answer(w, http.StatusOK, withZeros(g.describeRepository(r.PathValue("repo")), "network_count subscribers_count"))
}

func (g *GitHub) describeLabel(name string) object {
	label := object{"id": 1, "node_id": "LA_" + name, "name": name, "color": "ededed", "default": false}
	return g.withLinks(withNulls(label, "description"), "url")
}

func (g *GitHub) describeApp(slug string) object {
	app := object{
		"id": 1, "node_id": "A_" + slug, "slug": slug, "name": slug, "description": nil,
		"owner": g.describeUser("acme"), "permissions": object{}, "events": []string{},
		"created_at": "2020-01-01T00:00:00Z", "updated_at": "2020-01-01T00:00:00Z",
	}
	return g.withLinks(app, "external_url html_url")
}
