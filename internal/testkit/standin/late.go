package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// LateKey is the API key that Late accepts.
const LateKey = "made-up-late-key"

// Late serves the posts API.
type Late struct {
	Server
	// Broken names a platform on which posts fail.
	Broken string
	// KeepsDuplicates switches off the refusal of equal content, so that only
	// the idempotency key protects.
	KeepsDuplicates bool

	posts []latePost
}

type latePost struct {
	key, body  string
	Content    string
	PublishNow bool
	Platforms  []struct{ Platform, AccountID string }
	result     object
}

// NewLate starts one.
func NewLate(t testing.TB) *Late {
	l := &Late{}
	l.start(t, l.handle, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		answer(w, http.StatusTooManyRequests, object{"error": "Rate limit exceeded"})
	})
	return l
}

// Posts returns the request of each post that was made.
func (l *Late) Posts() (bodies []string) {
	l.Do(func() {
		for _, p := range l.posts {
			bodies = append(bodies, p.body)
		}
	})
	return bodies
}

func (l *Late) handle(w http.ResponseWriter, r *http.Request, body []byte) {
	if r.Header.Get("Authorization") != "Bearer "+LateKey {
		answer(w, http.StatusUnauthorized, object{"error": "Unauthorized"})
		return
	}
	p := latePost{key: r.Header.Get("Idempotency-Key"), body: string(body)}
	if i := slices.IndexFunc(l.posts, func(old latePost) bool {
		return r.URL.Path == fmt.Sprint("/v1/posts/", old.result["_id"]) || r.Method == http.MethodPost && old.key == p.key && p.key != ""
	}); i >= 0 {
		answer(w, http.StatusOK, object{"post": l.posts[i].result})
		return
	}
	if err := checkLate(body); err != nil || json.Unmarshal(body, &p) != nil || !p.PublishNow || r.URL.Path != "/v1/posts" {
		l.t.Errorf("Late would not publish this (%v): %s %s", err, r.URL.Path, body)
		answer(w, http.StatusBadRequest, object{"error": "Invalid request"})
		return
	}
	if i := slices.IndexFunc(l.posts, func(old latePost) bool { return old.Content == p.Content }); i >= 0 && !l.KeepsDuplicates {
		answer(w, http.StatusConflict, object{"error": "Duplicate content", "details": object{"existingPostId": l.posts[i].result["_id"]}})
		return
	}
	id, status := fmt.Sprint("post", len(l.posts)+1), http.StatusCreated
	var platforms []object
	for _, to := range p.Platforms {
		result := object{"platform": to.Platform, "accountId": object{"_id": to.AccountID}, "status": "published", "platformPostUrl": "https://" + to.Platform + ".example/" + id}
		if strings.EqualFold(to.Platform, l.Broken) {
			result, status = object{"platform": to.Platform, "accountId": to.AccountID, "status": "failed", "errorMessage": "A flair is required"}, http.StatusMultiStatus
		}
		platforms = append(platforms, result)
	}
	p.result = object{"_id": id, "platforms": platforms}
	l.posts = append(l.posts, p)
	answer(w, status, object{"post": p.result})
}
