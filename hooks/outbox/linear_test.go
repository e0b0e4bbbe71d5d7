package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/lock"
)

func newLinearRig(t *testing.T, linear *standin.Linear) *agenttest.Rig {
	config := "[linear]\ncredential = 'linear'\nteam = 'bou'\napi_url = '" + linear.URL + "'"
	return agenttest.New(t, config+agenttest.Secret(t, "linear", standin.LinearKey))
}

// loseMutationReplies lets each change happen, and drops the reply to it.
func loseMutationReplies(_ *http.Request, body []byte) standin.Fault {
	if strings.Contains(string(body), "mutation") {
		return standin.Lost
	}
	return standin.None
}

func TestLinearKinds(t *testing.T) {
	t.Parallel()
	linear := standin.NewLinear(t)
	issue := linear.AddIssue("Fix the lamp", "assignee", "ada")
	top := linear.AddComment(issue, "", "eve", "Why?", 0)
	nested := linear.AddComment(issue, top, "eve", "Well?", 0)
	r := newLinearRig(t, linear)

	linear.Inject(loseMutationReplies)
	reply := fmt.Sprintf(`{"issue":%q,"text":"Because \"}\".","reply_to":%q}`, issue, strings.ToUpper(nested))
	r.Run("ok", agenttest.Calls(
		"linear_comment", reply,
		"linear_dismiss", fmt.Sprintf(`{"comment":%q}`, top),
		"linear_create", `{"title":"Which oil?","assignee":"Eve Example"}`,
		"linear_create", `{"title":"For nobody","assignee":"bob"}`,
		"linear_move", `{"issue":"BOU-1","state":"in review"}`,
		"linear_move", `{"issue":"BOU-1","state":"Finished"}`))
	linear.Fail(standin.None)
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), `0 users are called "bob"`, "use one of Done, In Review, Todo")
	testenv.Equal(t, "replies", fmt.Sprint(linear.Comments()[2:]), "[BOU-1 "+top+` ada: Because "}".]`)
	testenv.Equal(t, "issues", fmt.Sprint(linear.Issues()),
		"[BOU-1 In Review ada: Fix the lamp BOU-2 Todo eve: Which oil?]")
	testenv.Contains(t, r.Git("show", "HEAD:memory/replied-comments.json"), top, nested)

	secondReply := fmt.Sprintf(`{"issue":%q,"text":"Once more.","reply_to":%q}`, issue, nested)
	it := r.Run("failed model", agenttest.Calls("linear_comment", secondReply))
	testenv.Contains(t, it.Detail, "already an action")
	testenv.Lacks(t, r.Model.Prompt(), "to answer or dismiss")
}

// A process of an earlier release locks the same folder.
func TestADismissalWaitsForTheRepliedFilesLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		it := newIteration(t, "memory/.broca/replied/.gitignore", "*\n")
		box := outbox.Outbox{Kinds: outbox.Linear{AgentDir: it.Dir}.Kinds()}
		dismissal := request("linear_dismiss", `{"comment":"`+someID+`"}`)
		otherWriter, err := lock.Try(filepath.Join(it.Dir, "memory/.broca/replied"))
		testenv.Must(t, err)

		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		_, err = box.Send(ctx, it, dismissal)
		testenv.Equal(t, "it waited", errors.Is(err, context.DeadlineExceeded), true)
		testenv.Absent(t, it.Dir, "memory/replied-comments.json")

		otherWriter.Release()
		_, err = box.Send(t.Context(), it, dismissal)
		testenv.Must(t, err)
		testenv.Contains(t, testenv.Read(t, it.Dir, "memory/replied-comments.json"), someID)
	})
}

func TestLinearNamesGoFieldsByDefault(t *testing.T) {
	box := outbox.Outbox{Kinds: outbox.Linear{}.Kinds()}

	_, err := box.Send(t.Context(), newIteration(t), request("linear_create", `{"title":"Which oil?"}`))
	testenv.Fails(t, err, "team (or outbox.Linear.Team) is missing")

	_, err = box.Send(t.Context(), newIteration(t), request("linear_move", `{"issue":"BOU-1","state":"Done"}`))
	testenv.Fails(t, err, "there is no credential for Linear: set outbox.Linear.Credential")
}

func TestAPermanentRefusalEndsTheAction(t *testing.T) {
	t.Parallel()
	needsPerson := map[string]bool{"usage limit exceeded": true, "feature not accessible": true, "user error": false}
	for errorType, alerts := range needsPerson {
		linear := standin.NewLinear(t)
		linear.RefusesWith = errorType
		r := newLinearRig(t, linear)
		r.Run("ok", agenttest.Calls("linear_create", `{"title":"Which oil?"}`))
		testenv.Equal(t, errorType, firstAction(t, r).State, outbox.Failed)
		if alerts {
			r.Alerted("plan", errorType)
		}
	}

	linear := standin.NewLinear(t)
	linear.RefusesWith = "lock timeout"
	r := newLinearRig(t, linear)
	r.Run("ok", agenttest.Calls("linear_create", `{"title":"Which oil?"}`))
	testenv.Equal(t, "after passing trouble", firstAction(t, r).State, outbox.Queued)
}
