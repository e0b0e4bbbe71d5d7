package standin

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func needDescriptions(t *testing.T) {
	t.Helper()
	if os.Getenv(DescriptionsVariable) == "" {
		testenv.Missing(t, "$"+DescriptionsVariable)
	}
}

func TestGitHubsDescriptionCatchesWhatDiffersFromIt(t *testing.T) {
	needDescriptions(t)
	g := NewGitHub(t)
	g.Repo("app")
	issue := g.issue(g.OpenIssue("app", "ada", "Title", "Body"))
	check := func(query, body string, status int, change func(object)) error {
		r := httptest.NewRequest(http.MethodPost, "/repos/acme/app/issues"+query, strings.NewReader(body))
		r.Pattern = "POST /repos/{owner}/{repo}/issues"
		r.SetPathValue("owner", "acme")
		r.SetPathValue("repo", "app")
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("X-GitHub-Api-Version", "2022-11-28")
		description := g.describeIssue(issue)
		change(description)
		reply := httptest.NewRecorder()
		answer(reply, status, description)
		return checkExchange(r, []byte(body), reply)
	}
	const good = `{"title":"Title"}`
	asItIs := func(object) {}

	testenv.Must(t, check("", good, http.StatusCreated, asItIs))
	testenv.Fails(t, check("?draft=1", good, http.StatusCreated, asItIs), "no parameter draft")
	testenv.Fails(t, check("", `{"body":"Body"}`, http.StatusCreated, asItIs), `"title" is missing`)
	testenv.Fails(t, check("", `{"title":"Title","text":"Body"}`, http.StatusCreated, asItIs), "no field text")
	testenv.Fails(t, check("", good, http.StatusOK, asItIs), "status is not supported")
	testenv.Fails(t, check("", good, http.StatusCreated, func(o object) { delete(o, "state") }), `"state" is missing`)
	testenv.Fails(t, check("", good, http.StatusCreated, func(o object) { o["number"] = "1" }), "must be an integer")
	testenv.Fails(t, check("", good, http.StatusCreated, func(o object) { o["editor"] = "eve" }), "no field editor")
}

func TestGitHubsGraphQLSchemaCatchesWhatDiffersFromIt(t *testing.T) {
	needDescriptions(t)
	_, err := parseOperation(gitHubSchema, `{ node(id: "I_1") { ... on Issue { editedBy } } }`, nil)
	testenv.Fails(t, err, "editedBy")

	operation, err := parseOperation(gitHubSchema, `{ node(id: "I_1") { ... on Issue { title } } }`, nil)
	testenv.Must(t, err)
	field := operation.SelectionSet[0].(*ast.Field)
	testenv.Must(t, checkSelected(object{"title": "Title"}, field))
	testenv.Fails(t, checkSelected(object{"title": nil}, field), "no String!")
	testenv.Fails(t, checkSelected(object{"title": true}, field), "no String!")
}
