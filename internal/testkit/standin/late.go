package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// LateKey is the API key that Late accepts.
const LateKey = "made-up-late-key"

const latePostsPath = "/v1/posts"

// Late serves the posts API of Late, a service that publishes one post on
// several social platforms. It remembers every post, and its idempotency key,
// for the length of the test.
type Late struct {
	Server
	// Broken names a platform on which posts fail.
	Broken string
	// KeepsDuplicates switches off the refusal of equal content, so that only
	// the idempotency key protects.
	KeepsDuplicates bool
	// ForgetsKeys makes it ignore idempotency keys, as the older contract does after
	// five minutes. Only the refusal of equal content then protects.
	ForgetsKeys bool
	// Omits names a platform that is left out of new posts.
	Omits string

	posts []latePost
}

// A lateRequest is the part of a request for a new post that Late acts on.
type lateRequest struct {
	Content    string
	PublishNow bool
	Platforms  []lateTarget
}

// A lateTarget is one account to which a post goes.
type lateTarget struct{ Platform, AccountID, CustomContent string }

// A latePost is a post that was made.
type latePost struct {
	id             string
	idempotencyKey string
	request        lateRequest
	created        time.Time
	requestBody    string
	result         object
}

// NewLate starts a Late for the length of the test.
func NewLate(t testing.TB) *Late {
	l := &Late{}
	l.start(t, l.servePosts, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		answer(w, http.StatusTooManyRequests, object{"error": "Rate limit exceeded"})
	})
	return l
}

// Posts returns the body of the request for each post that was made.
func (l *Late) Posts() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var bodies []string
	for _, post := range l.posts {
		bodies = append(bodies, post.requestBody)
	}
	return bodies
}

func (l *Late) servePosts(w http.ResponseWriter, r *http.Request, body []byte) {
	if r.Header.Get("Authorization") != "Bearer "+LateKey {
		answer(w, http.StatusUnauthorized, object{"error": "Unauthorized"})
		return
	}
	key := r.Header.Get("Idempotency-Key")
	for _, post := range l.posts {
		fetched := r.URL.Path == latePostsPath+"/"+post.id
		repeated := r.Method == http.MethodPost && key != "" && key == post.idempotencyKey && !l.ForgetsKeys
		if fetched || repeated {
			answer(w, http.StatusOK, object{"post": post.result})
			return
		}
	}
	l.createPost(w, r.URL.Path, key, body)
}

func (l *Late) createPost(w http.ResponseWriter, path, key string, body []byte) {
	request, err := parseLateRequest(path, body)
	if err != nil {
		l.t.Errorf("Late would not publish this (%v): %s %s", err, path, body)
		answer(w, http.StatusBadRequest, object{"error": "Invalid request"})
		return
	}
	for _, post := range l.posts {
		if target, found := post.duplicateIn(request, l.now()); found && !l.KeepsDuplicates {
			answer(w, http.StatusConflict, object{
				"error": "This exact content was posted to this account within the last 24 hours.",
				"details": object{
					"existingPostId": post.id,
					"platform":       target.Platform,
					"accountId":      target.AccountID,
				},
			})
			return
		}
	}
	id := fmt.Sprint("post", len(l.posts)+1)
	result, status := l.publish(id, request)
	l.posts = append(l.posts, latePost{
		id:             id,
		idempotencyKey: key,
		request:        request,
		created:        l.now(),
		requestBody:    string(body),
		result:         result,
	})
	answer(w, status, object{"post": result})
}

// duplicateIn returns a target of request that had the same text from p in the last
// 24 hours, if there is one. It makes no difference who made p.
func (p latePost) duplicateIn(request lateRequest, now time.Time) (lateTarget, bool) {
	for _, old := range p.request.Platforms {
		for _, target := range request.Platforms {
			sameAccount := target.Platform == old.Platform && target.AccountID == old.AccountID
			sameText := cmp.Or(target.CustomContent, request.Content) == cmp.Or(old.CustomContent, p.request.Content)
			if sameAccount && sameText && now.Sub(p.created) < 24*time.Hour {
				return target, true
			}
		}
	}
	return lateTarget{}, false
}

func parseLateRequest(path string, body []byte) (lateRequest, error) {
	if path != latePostsPath {
		return lateRequest{}, errors.New("the path is unknown")
	}
	if err := checkLateSchema(body); err != nil {
		return lateRequest{}, err
	}
	var request lateRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return lateRequest{}, err
	}
	if !request.PublishNow {
		return lateRequest{}, errors.New("publishNow is not set")
	}
	return request, nil
}

// publish returns the post as the API shows it, and the HTTP status of its creation.
func (l *Late) publish(id string, request lateRequest) (object, int) {
	status := http.StatusCreated
	var platforms []object
	for _, target := range request.Platforms {
		if target.Platform == l.Omits {
			continue
		}
		// The account is given in both the forms that a client has to accept:
		// as an id here, and as an object below.
		if strings.EqualFold(target.Platform, l.Broken) {
			status = http.StatusMultiStatus
			platforms = append(platforms, object{
				"platform":     target.Platform,
				"accountId":    target.AccountID,
				"status":       "failed",
				"errorMessage": "A flair is required",
			})
			continue
		}
		platforms = append(platforms, object{
			"platform":        target.Platform,
			"accountId":       object{"_id": target.AccountID},
			"status":          "published",
			"platformPostUrl": "https://" + target.Platform + ".example/" + id,
		})
	}
	return object{"_id": id, "createdAt": l.now(), "platforms": platforms}, status
}
