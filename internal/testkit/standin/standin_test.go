package standin

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The other tests rely on the checks against the vendors' schemas, so these two
// show that the checks can fail.

func TestLinearsSchemaIsEnforced(t *testing.T) {
	testenv.Data(t, "linear")
	_, err := parseOperation(linearSchema, `query { viewer { shoeSize } }`, nil)
	testenv.Fails(t, err, "shoeSize")

	const mutation = `mutation($input: CommentCreateInput!) { commentCreate(input: $input) { success } }`
	_, err = parseOperation(linearSchema, mutation, object{"input": object{"parent": "x"}})
	testenv.Fails(t, err, "parent")
}

func TestLatesSchemaIsEnforced(t *testing.T) {
	testenv.Data(t, "late")
	postWithSubreddit := func(platform string) []byte {
		return fmt.Appendf(nil, `{"content": "a", "platforms": [
			{"platform": %q, "accountId": "A", "platformSpecificData": {"subreddit": "golang"}}
		]}`, platform)
	}
	testenv.Must(t, checkLateSchema(postWithSubreddit("reddit")))
	testenv.Fails(t, checkLateSchema(postWithSubreddit("twitter")), "subreddit")
	testenv.Fails(t, checkLateSchema([]byte(`{"content":"a","publishNow":"yes"}`)), "publishNow")
}

// The sleep would hang if the server or a connection were left in the bubble.
func TestAStandInFollowsAFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		UseFakeClock(t)
		linear := NewLinear(t)
		issue := linear.AddIssue("Fix the lamp", "assignee", "ada")
		postComment(t, linear, issue)

		time.Sleep(24 * time.Hour)
		FakeClock(t).Sync()
		postComment(t, linear, issue)

		linear.Do(func() {
			first := linear.comments[0]["createdAt"].(time.Time)
			second := linear.comments[1]["createdAt"].(time.Time)
			testenv.Equal(t, "the first comment's age", time.Since(first), 24*time.Hour)
			testenv.Equal(t, "the second comment's age", time.Since(second), 0)
		})
	})
}

func postComment(t *testing.T, linear *Linear, issue string) {
	t.Helper()
	input := fmt.Sprintf(`{id: %q, issueId: %q, body: "Hello"}`, uuid.NewString(), issue)
	body := fmt.Sprintf(`{"query": %q}`, "mutation { commentCreate(input: "+input+") { success } }")
	request, err := http.NewRequest(http.MethodPost, linear.URL+"/graphql", strings.NewReader(body))
	testenv.Must(t, err)
	request.Header.Set("Authorization", LinearKey)
	response, err := http.DefaultClient.Do(request)
	testenv.Must(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	testenv.Must(t, err)
	testenv.Equal(t, "status", response.StatusCode, http.StatusOK)
}
