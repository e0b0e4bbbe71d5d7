package standin

import (
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The other tests rely on these checks, so they must be able to fail.
func TestVendorSchemasAreEnforced(t *testing.T) {
	testenv.Data(t, "linear")
	_, err := parse(`query { viewer { shoeSize } }`, nil)
	testenv.Fails(t, err, "shoeSize")
	_, err = parse(`mutation($input: CommentCreateInput!) { commentCreate(input: $input) { success } }`, object{"input": object{"parent": "x"}})
	testenv.Fails(t, err, "parent")

	testenv.Must(t, checkLate([]byte(`{"content":"a","platforms":[{"platform":"reddit","accountId":"A","platformSpecificData":{"subreddit":"golang"}}]}`)))
	testenv.Fails(t, checkLate([]byte(`{"content":"a","platforms":[{"platform":"twitter","accountId":"A","platformSpecificData":{"subreddit":"golang"}}]}`)), "subreddit")
	testenv.Fails(t, checkLate([]byte(`{"content":"a","publishNow":"yes"}`)), "publishNow")
}
