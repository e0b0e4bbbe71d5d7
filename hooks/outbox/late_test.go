package outbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// automaticPosts is the configuration with which posts need no approval.
const automaticPosts = "[outbox]\nautomatic = ['post']"

func newLateRig(t *testing.T, config string) (*agenttest.Rig, *standin.Late) {
	late := standin.NewLate(t)
	config += "\n[late]\ncredential = 'late'\napi_url = '" + late.URL + "'\naccounts = {twitter = 'A', reddit = 'B'}"
	return agenttest.New(t, config+agenttest.Secret(t, "late", standin.LateKey)), late
}

// runPost runs an iteration in which the model posts, and returns that action.
func runPost(t *testing.T, r *agenttest.Rig, args string) outbox.Action {
	t.Helper()
	r.Run("ok", agenttest.Calls("post", args))
	return slices.MaxFunc(listActions(t, r), func(a, b outbox.Action) int { return a.Created.Compare(b.Created) })
}

func TestAPostWaitsForApprovalAndGoesOutOnce(t *testing.T) {
	t.Parallel()
	r, late := newLateRig(t, "")
	late.KeepsDuplicates = true
	const thread = `{"to":["X","reddit"],"text":"One.","thread":["Two."],"subreddit":"r/golang","title":"News"}`
	action := runPost(t, r, thread)
	testenv.Equal(t, "requests", late.Requests(), 0)

	testenv.Must(t, approve(t, r, action))
	for _, fault := range []standin.Fault{standin.RateLimit, standin.Down, standin.Lost, standin.None} {
		late.Fail(fault)
		r.Run("ok")
	}

	const want = `[{"content":"One.","publishNow":true,"platforms":[` +
		`{"platform":"twitter","accountId":"A",` +
		`"platformSpecificData":{"threadItems":[{"content":"One."},{"content":"Two."}]}},` +
		`{"platform":"reddit","accountId":"B","customContent":"One.\n\nTwo.",` +
		`"platformSpecificData":{"subreddit":"golang","title":"News"}}]}]`
	testenv.Equal(t, "posts", fmt.Sprint(late.Posts()), want)
	testenv.Contains(t, firstAction(t, r).Detail, "twitter: published https://", "reddit: published")
}

func TestPostsThatDoNotSimplyGoOut(t *testing.T) {
	t.Parallel()
	r, late := newLateRig(t, automaticPosts)
	late.Do(func() { late.Broken = "reddit" })

	half := runPost(t, r, `{"to":["x","reddit"],"text":"Half."}`)
	testenv.Contains(t, half.Detail, "twitter: published", "reddit: failed A flair is required", "Do not post it anew")

	replyOnX := runPost(t, r, `{"to":["x"],"text":"Yes.","reply_to":"12"}`)
	testenv.Equal(t, "a reply on X", replyOnX.State, outbox.Sent)

	sameText := runPost(t, r, `{"to":["x"],"text":"Yes."}`)
	testenv.Contains(t, sameText.Detail, "published https://twitter.example/post2")

	replyOnReddit := runPost(t, r, `{"to":["reddit"],"text":"No.","reply_to":"t1_a"}`)
	testenv.Equal(t, "a reply on Reddit", replyOnReddit.State, outbox.Manual)
	r.Alerted("has to be done by a person")

	tooLong := `{"to":["x"],"text":"` + strings.Repeat("a", 257) + ` HOT.md"}`
	it := r.Run("failed model", agenttest.Calls("post", tooLong))
	testenv.Contains(t, it.Detail, "weighted length on X is 281")
}

func TestALostPostIsNotRepeatedOnceLateHasForgottenItsKey(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r, late := newLateRig(t, automaticPosts)
		late.Fail(standin.Lost)
		lost := runPost(t, r, `{"to":["x"],"text":"Lost."}`)

		time.Sleep(24 * time.Hour)
		before := late.Requests()
		r.Run("ok")

		testenv.Equal(t, "requests", late.Requests(), before)
		r.Alerted("may or may not have been sent", `run "boucle actions approve `+lost.ID+`"`)
	})
}

func TestLateNamesSettingsAsTheOperatorDoes(t *testing.T) {
	t.Parallel()
	late := outbox.Late{Accounts: map[string]string{"x": "A"}}
	_, err := late.Body(outbox.Post{To: []string{"mastodon"}, Text: "News."})
	testenv.Fails(t, err, `there is no account for "mastodon": add it to outbox.Late.Accounts`)

	box := outbox.Outbox{Kinds: []outbox.Kind{late.Kind()}}
	_, err = box.Send(t.Context(), newIteration(t), request("post", `{"to":["x"],"text":"News."}`))
	testenv.Fails(t, err, "there is no credential for Late: set outbox.Late.Credential")

	r, _ := newLateRig(t, "")
	it := r.Run("failed model", agenttest.Calls("post", `{"to":["mastodon"],"text":"News."}`))
	testenv.Contains(t, it.Detail, "add it to [late] accounts")
}
