package linearapi_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func token(value string) boucle.CredentialProvider {
	return boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential(value, time.Time{}), nil
	})
}

// newClient returns a client that acts as ada, and its stand-in, which lists the newest first.
func newClient(t *testing.T) (linearapi.Client, *standin.Linear) {
	server := standin.NewLinear(t)
	return linearapi.Client{URL: server.URL, Credential: token(standin.LinearKey)}, server
}

// clientOf returns a client of a server that answers with handle.
func clientOf(t *testing.T, handle http.HandlerFunc) linearapi.Client {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return linearapi.Client{URL: server.URL, Credential: token(standin.LinearKey)}
}

// clientThatGets returns a client whose every request gets the same reply.
func clientThatGets(t *testing.T, status int, body string) linearapi.Client {
	return clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func bodies(comments []linearapi.Comment) string {
	var all []string
	for _, c := range comments {
		all = append(all, c.Body)
	}
	return strings.Join(all, ", ")
}

func TestIssuesAreTheViewersOpenOnesFromEveryPage(t *testing.T) {
	client, server := newClient(t)
	server.AddIssue("One", "assignee", "ada")
	server.AddIssue("Eve's", "assignee", "eve")
	server.AddIssue("Two", "delegate", "ada")
	finished := server.AddIssue("Finished", "assignee", "ada")
	server.AddIssue("Three", "assignee", "ada")
	done, err := client.StateID(t.Context(), finished, " done ")
	testenv.Must(t, err)
	testenv.Must(t, client.Move(t.Context(), finished, done))
	server.Do(func() { server.PageSize = 2 })

	issues, err := client.Issues(t.Context())

	testenv.Must(t, err)
	var got []string
	for _, issue := range issues {
		got = append(got, issue.Identifier+" "+issue.State.Name+" "+issue.Title)
	}
	testenv.Equal(t, "issues", strings.Join(got, ", "), "BOU-5 Todo Three, BOU-3 Todo Two, BOU-1 Todo One")
}

func TestCommentsAreOnlyThoseOnTheViewersIssues(t *testing.T) {
	client, server := newClient(t)
	ctx := t.Context()
	assigned := server.AddIssue("Assigned", "assignee", "ada")
	created := server.AddIssue("Created", "creator", "ada")
	others := server.AddIssue("Eve's", "assignee", "eve")
	old := server.AddComment(assigned, "", "eve", "old", 48*time.Hour)
	server.AddComment(assigned, old, "eve", "reply", 0)
	server.AddComment(created, "", "eve", "answer", 0)
	elsewhere := server.AddComment(others, "", "eve", "elsewhere", 0)
	yesterday := time.Now().Add(-24 * time.Hour)

	recent, err := client.CommentsSince(ctx, yesterday)
	testenv.Must(t, err)
	testenv.Equal(t, "since yesterday", bodies(recent), "answer, reply")
	testenv.Equal(t, "the reply's parent", recent[1].Parent.Body, "old")
	testenv.Equal(t, "its author", recent[1].User.Email, "eve@example.com")

	issue, err := client.Issue(ctx, created)
	testenv.Must(t, err)
	onIssue, err := client.CommentsOn(ctx, []string{issue.ID}, yesterday)
	testenv.Must(t, err)
	testenv.Equal(t, "on one issue", bodies(onIssue), "answer")

	byID, err := client.CommentsByID(ctx, []string{old, elsewhere})
	testenv.Must(t, err)
	testenv.Equal(t, "by id", bodies(byID), "old")
}

func TestAskingForNothingMakesNoRequest(t *testing.T) {
	client, server := newClient(t)
	_, err := client.CommentsOn(t.Context(), nil, time.Now())
	testenv.Must(t, err)
	_, err = client.CommentsByID(t.Context(), nil)
	testenv.Must(t, err)
	testenv.Equal(t, "requests", server.Requests(), 0)
}

func TestCreatingAgainReturnsWhatExists(t *testing.T) {
	client, server := newClient(t)
	ctx := t.Context()
	teamID, err := client.TeamID(ctx, "bou")
	testenv.Must(t, err)
	eveID, err := client.UserID(ctx, "EVE@example.com")
	testenv.Must(t, err)
	issueID := uuid.NewString()
	commentID := uuid.NewString()

	for range 2 {
		issue, err := client.CreateIssue(ctx, issueID, teamID, eveID, "Which oil?", "")
		testenv.Must(t, err)
		testenv.Equal(t, "the issue", issue.Identifier, "BOU-1")
		comment, err := client.CreateComment(ctx, commentID, issue.ID, "", "Any.")
		testenv.Must(t, err)
		testenv.Equal(t, "the comment", comment.ID, commentID)
	}

	testenv.Equal(t, "issues", fmt.Sprint(server.Issues()), "[BOU-1 Todo eve: Which oil?]")
	testenv.Equal(t, "comments", fmt.Sprint(server.Comments()), "[BOU-1 - ada: Any.]")
}

func TestUnknownNamesAreRefused(t *testing.T) {
	client, server := newClient(t)
	issue := server.AddIssue("One", "assignee", "ada")
	expectRefusal := func(err error, want string) {
		t.Helper()
		testenv.Fails(t, err, want)
		testenv.Equal(t, "refused", errors.Is(err, linearapi.ErrRefused), true)
	}

	_, err := client.TeamID(t.Context(), "ops")
	expectRefusal(err, `0 teams are called "ops"`)
	_, err = client.UserID(t.Context(), "bob")
	expectRefusal(err, `0 users are called "bob"`)
	_, err = client.StateID(t.Context(), issue, "Finished")
	expectRefusal(err, `there is no state "Finished": use one of Done, In Review, Todo`)
	for range 2 { // the stand-in refuses with the statuses 400 and 200 in turn
		_, err = client.Issue(t.Context(), "BOU-99")
		expectRefusal(err, "Entity not found")
	}
}

func TestTroubleThatMayPassIsNoRefusal(t *testing.T) {
	client, server := newClient(t)
	errorByFault := map[standin.Fault]string{
		standin.Down:      "no data from Linear (HTTP 503)",
		standin.RateLimit: "the rate limit at Linear is reached",
		standin.Lost:      "no answer from",
	}
	for fault, want := range errorByFault {
		server.Fail(fault)
		_, err := client.Viewer(t.Context())
		testenv.Fails(t, err, want)
		testenv.Equal(t, "refused", errors.Is(err, linearapi.ErrRefused), false)
		testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), false)
	}
}

func TestRepliesThatOnlyLookLikeAResult(t *testing.T) {
	cases := []struct {
		status int
		body   string
		want   string
	}{
		{http.StatusOK, `{"data":null}`, "no data from Linear (HTTP 200)"},
		{http.StatusOK, `{"data":{"issueUpdate":{"success":false}}}`, "did not succeed"},
		{http.StatusOK, `{"data":{"issueUpdate":{"success":true}},"errors":[{"message":"Partly."}]}`, "Partly."},
		{http.StatusBadGateway, `{"errors":[{"message":"Entity not found"}]}`, "no data from Linear (HTTP 502)"},
	}
	for _, c := range cases {
		err := clientThatGets(t, c.status, c.body).Move(t.Context(), "BOU-1", "done")
		testenv.Fails(t, err, c.want)
		testenv.Equal(t, "refused", errors.Is(err, linearapi.ErrRefused), false)
	}
}

func TestAListThatNeverEndsIsGivenUp(t *testing.T) {
	const endless = `{"data":{"issues":{"nodes":[],"pageInfo":{"hasNextPage":true,"endCursor":"again"}}}}`
	_, err := clientThatGets(t, http.StatusOK, endless).Issues(t.Context())
	testenv.Fails(t, err, "over 200 pages long")
}

func TestOnlyAPersonalKeyGoesBare(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"data":{"viewer":{"name":%q}}}`, r.Header.Get("Authorization"))
	})
	headerByToken := map[string]string{
		"lin_api_a":  "lin_api_a",
		"other":      "Bearer other",
		"Bearer own": "Bearer own",
	}
	for value, want := range headerByToken {
		client.Credential = token(value)
		echo, err := client.Viewer(t.Context())
		testenv.Must(t, err)
		testenv.Equal(t, "the header", echo.Name, want)
	}
}

func TestABadCredentialIsNamedAsTheOperatorKnowsIt(t *testing.T) {
	client, _ := newClient(t)
	client.Credential = token("revoked")
	it := &boucle.Iteration{}
	it.Wording.Program = "keeper"

	_, err := client.Viewer(boucle.NewContext(t.Context(), it))
	testenv.Fails(t, err, `Linear refused the token: see "keeper auth status"`)
	testenv.Equal(t, "not authorised", errors.Is(err, boucle.ErrAuth), true)

	client.Credential = nil
	_, err = client.Viewer(t.Context())
	testenv.Fails(t, err, "there is no credential for Linear: set linear.Source.Credential")
}
