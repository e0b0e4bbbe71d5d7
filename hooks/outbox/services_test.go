package outbox_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestLinearKinds(t *testing.T) {
	t.Parallel()
	linear := standin.NewLinear(t)
	issue := linear.AddIssue("Mend the lamp", "assignee", "ada")
	top := linear.AddComment(issue, "", "eve", "Why?", 0)
	nested := linear.AddComment(issue, top, "eve", "Well?", 0)
	r := agenttest.New(t, "[linear]\ncredential = 'linear'\nteam = 'bou'\napi_url = '"+linear.URL+"'"+agenttest.Secret(t, "linear", standin.LinearKey))
	linear.Inject(func(_ *http.Request, body []byte) standin.Fault {
		return map[bool]standin.Fault{true: standin.Lost}[strings.Contains(string(body), "mutation")]
	})
	r.Run("ok", agenttest.Calls(
		"linear_comment", fmt.Sprintf(`{"issue":%q,"text":"Because \"}\".","reply_to":%q}`, issue, strings.ToUpper(nested)),
		"linear_dismiss", fmt.Sprintf(`{"comment":%q}`, top),
		"linear_create", `{"title":"Which oil?","assignee":"Eve Example"}`,
		"linear_create", `{"title":"For nobody","assignee":"bob"}`,
		"linear_move", `{"issue":"BOU-1","state":"in review"}`,
		"linear_move", `{"issue":"BOU-1","state":"Finished"}`))
	linear.Fail(standin.None)
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), `0 users are called "bob"`, "use one of Done, In Review, Todo")
	testenv.Equal(t, "replies", fmt.Sprint(linear.Comments()[2:]), "[BOU-1 "+top+` ada: Because "}".]`)
	testenv.Equal(t, "issues", fmt.Sprint(linear.Issues()), "[BOU-1 In Review ada: Mend the lamp BOU-2 Todo eve: Which oil?]")
	testenv.Contains(t, r.Git("show", "HEAD:memory/replied-comments.json"), top, nested)

	again := agenttest.Calls("linear_comment", fmt.Sprintf(`{"issue":%q,"text":"Once more.","reply_to":%q}`, issue, nested))
	testenv.Contains(t, r.Run("failed model", again).Detail, "already an action")
	testenv.Lacks(t, r.Model.Prompt(), "to answer or dismiss")
}

func withLate(t *testing.T, config string) (*agenttest.Rig, *standin.Late) {
	t.Parallel()
	late := standin.NewLate(t)
	return agenttest.New(t, config+"\n[late]\ncredential = 'late'\napi_url = '"+late.URL+"'\naccounts = {twitter = 'A', reddit = 'B'}"+agenttest.Secret(t, "late", standin.LateKey)), late
}

func TestAPostWaitsForApprovalAndGoesOutOnce(t *testing.T) {
	r, late := withLate(t, "")
	late.KeepsDuplicates = true
	r.Run("ok", agenttest.Calls("post", `{"to":["X","reddit"],"text":"One.","thread":["Two."],"subreddit":"r/golang","title":"News"}`))
	testenv.Equal(t, "requests", late.Requests(), 0)
	testenv.Must(t, approve(t, r, actions(t, r)[0]))
	for _, fault := range []standin.Fault{standin.RateLimit, standin.Down, standin.Lost, standin.None} {
		late.Fail(fault)
		r.Run("ok")
	}
	testenv.Equal(t, "posts", fmt.Sprint(late.Posts()), `[{"content":"One.","publishNow":true,"platforms":[`+
		`{"platform":"twitter","accountId":"A","platformSpecificData":{"threadItems":[{"content":"One."},{"content":"Two."}]}},`+
		`{"platform":"reddit","accountId":"B","customContent":"One.\n\nTwo.","platformSpecificData":{"subreddit":"golang","title":"News"}}]}]`)
	testenv.Contains(t, actions(t, r)[0].Detail, "twitter: published https://", "reddit: published")
}

func TestPostsThatDoNotSimplyGoOut(t *testing.T) {
	r, late := withLate(t, "[outbox]\nautomatic = ['post']")
	post := func(args string) outbox.Action {
		r.Run("ok", agenttest.Calls("post", args))
		return slices.MaxFunc(actions(t, r), func(a, b outbox.Action) int { return a.Created.Compare(b.Created) })
	}
	late.Do(func() { late.Broken = "reddit" })
	testenv.Contains(t, post(`{"to":["x","reddit"],"text":"Half."}`).Detail, "twitter: published", "reddit: failed A flair is required", "Do not post it anew")
	testenv.Equal(t, "a reply on X", post(`{"to":["x"],"text":"Yes.","reply_to":"12"}`).State, outbox.Sent)
	testenv.Contains(t, post(`{"to":["x"],"text":"Yes."}`).Detail, "published https://twitter.example/post2") // Late has that text already
	testenv.Equal(t, "a reply on Reddit", post(`{"to":["reddit"],"text":"No.","reply_to":"t1_a"}`).State, outbox.Manual)
	r.Alerted("has to be done by a person")

	long := agenttest.Calls("post", `{"to":["x"],"text":"`+strings.Repeat("a", 257)+` HOT.md"}`)
	testenv.Contains(t, r.Run("failed model", long).Detail, "weighted length on X is 281")

	late.Fail(standin.Lost)
	post(`{"to":["x"],"text":"Lost."}`)
	r.Age(24 * time.Hour) // Late has forgotten the key by now
	before := late.Requests()
	r.Run("ok")
	testenv.Equal(t, "requests", late.Requests(), before)
	r.Alerted("may or may not have been sent")
}
