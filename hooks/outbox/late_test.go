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

func TestAnotherPostWithTheSameTextIsNotTakenForThisOne(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r, late := newLateRig(t, automaticPosts)
		runPost(t, r, `{"to":["x"],"text":"Good morning."}`)
		time.Sleep(time.Hour)

		again := runPost(t, r, `{"to":["x","reddit"],"text":"Good morning."}`)
		testenv.Equal(t, "state", again.State, outbox.Failed)
		testenv.Contains(t, again.Detail, "nothing was posted", "24 hours", "post1")

		// Nor is it when the first refusal was lost, and the action may have had an effect.
		late.Fail(standin.Lost)
		runPost(t, r, `{"to":["x"],"text":"Good morning."}`)
		late.Fail(standin.None)
		r.Run("ok")
		actions := listActions(t, r)
		testenv.Equal(t, "state", actions[len(actions)-1].State, outbox.Failed)
		testenv.Equal(t, "posts", len(late.Posts()), 1)

		time.Sleep(24 * time.Hour)
		testenv.Equal(t, "a day later", runPost(t, r, `{"to":["x"],"text":"Good morning."}`).State, outbox.Sent)
	})
}

func TestADuplicateOfTheActionsOwnAttemptCountsAsSent(t *testing.T) {
	t.Parallel()
	r, late := newLateRig(t, automaticPosts)
	late.Do(func() { late.ForgetsKeys = true })
	late.Fail(standin.Lost)
	runPost(t, r, `{"to":["x","reddit"],"text":"Once."}`)
	late.Fail(standin.None)
	r.Run("ok")

	testenv.Equal(t, "state", firstAction(t, r).State, outbox.Sent)
	testenv.Equal(t, "posts", len(late.Posts()), 1)
}

func TestAPlatformThatTheResultLacksIsNotPublished(t *testing.T) {
	t.Parallel()
	r, late := newLateRig(t, automaticPosts)
	late.Do(func() { late.Omits = "reddit" })
	action := runPost(t, r, `{"to":["x","reddit"],"text":"Both."}`)
	testenv.Equal(t, "state", action.State, outbox.Failed)
	testenv.Contains(t, action.Detail, "twitter: published", "reddit: not posted")
}
