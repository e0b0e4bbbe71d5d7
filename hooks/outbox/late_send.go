package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

const (
	defaultLateURL = "https://zernio.com/api"
	// lateInFlight is the code for a request whose earlier attempt Late is still working on.
	lateInFlight = "idempotency_conflict"
	// lateClockSlack is how far this machine's clock may be ahead of Late's.
	lateClockSlack = 2 * time.Minute
)

// How much of what Late says is passed on.
const (
	maxLateIDBytes       = 60
	maxLateErrorBytes    = 300
	maxLatePlatformBytes = 400
)

// A lateReply is Late's answer, with any status.
type lateReply struct {
	status int

	// Post is the post that was made or asked for.
	Post *latePost
	// ExistingPost and PostID are the two ways in which Late says that it has had
	// this very request before.
	ExistingPost *latePost
	PostID       string
	// ExistingPostID, here or in Details, names a post of the last 24 hours with the
	// same account and text. Anyone may have made it.
	ExistingPostID string
	Details        struct{ ExistingPostID string }

	Error string
	Code  string
}

// A latePost is a post that Late has taken, and how far it has got.
type latePost struct {
	ID        string `json:"_id"`
	CreatedAt time.Time
	Platforms []struct {
		Platform        string
		Status          string
		PlatformPostURL string
		ErrorMessage    string
	}
}

// send posts p, with the action's id as the idempotency key. Attempted is the
// action's.
func (l Late) send(ctx context.Context, id string, attempted time.Time, p Post) (string, error) {
	body, err := l.Body(p)
	if err != nil {
		return "", err
	}
	if p.ReplyTo != "" && platformName(p.To[0]) != twitter {
		return "", fmt.Errorf("%w: a reply on %s needs Late's Inbox add-on, so post it by hand", ErrManual, p.To[0])
	}
	reply, err := l.call(ctx, http.MethodPost, "/v1/posts", id, body)
	if err != nil {
		return "", err
	}
	duplicateID := cmp.Or(reply.Details.ExistingPostID, reply.ExistingPostID)
	switch {
	case reply.Post != nil || reply.Code == lateInFlight:
		return reply.outcome(p)
	case reply.status == http.StatusConflict:
		return l.resolveDuplicate(ctx, id, attempted, p, cmp.Or(duplicateID, reply.PostID))
	case reply.PostID != "":
		post, err := l.readBack(ctx, id, reply.PostID)
		if err != nil {
			return "", err
		}
		return post.outcome(p)
	}
	return reply.outcome(p)
}

// resolveDuplicate finds out whether the post that Late has refused p for is the
// action's own. That can be only if an earlier attempt has made it.
func (l Late) resolveDuplicate(
	ctx context.Context, actionID string, attempted time.Time, p Post, postID string,
) (string, error) {
	refusal := fmt.Errorf("%w: nothing was posted, since the same text went to one of these accounts "+
		"in the last 24 hours (post %s): change the text, or wait", ErrRefused, text.Line(postID, maxLateIDBytes))
	if attempted.IsZero() {
		return "", refusal
	}
	if postID == "" {
		return "", fmt.Errorf("%w: Late has a post with this text, and does not say which: "+
			"look whether it is this one", ErrManual)
	}
	post, err := l.readBack(ctx, actionID, postID)
	if err != nil {
		return "", err
	}
	if !post.CreatedAt.IsZero() && post.CreatedAt.Before(attempted.Add(-lateClockSlack)) {
		return "", refusal
	}
	return post.outcome(p)
}

// readBack asks for a post that Late has already.
func (l Late) readBack(ctx context.Context, actionID, postID string) (*latePost, error) {
	reply, err := l.call(ctx, http.MethodGet, "/v1/posts/"+url.PathEscape(postID), actionID, nil)
	if err != nil || reply.Post == nil {
		// The error is not wrapped, since it may claim that nothing was sent.
		return nil, fmt.Errorf("the post %s is at Late, but could not be read back: the next run asks again",
			text.Line(postID, maxLateIDBytes))
	}
	return reply.Post, nil
}

// call makes a request. If it never reached Late, the error wraps [ErrNotSent].
func (l Late) call(ctx context.Context, method, path, actionID string, body []byte) (lateReply, error) {
	wording := setting.Wording(ctx)
	if l.Credential == nil {
		name := wording.Setting(setting.LateCredential)
		return lateReply{}, fmt.Errorf("%w: there is no credential for Late: set %s", ErrNotSent, name)
	}
	address := strings.TrimRight(cmp.Or(l.APIURL, defaultLateURL), "/") + path

	var reply web.Reply
	mayHaveArrived := false
	err := auth.Use(ctx, l.Credential, func(cred boucle.Credential) error {
		var err error
		reply, err = web.Do(ctx, method, address, lateHeader(cred, actionID), body, sendTimeout)
		if !web.Unsent(err) {
			mayHaveArrived = true
		}
		if reply.Status == http.StatusUnauthorized {
			where := wording.Command("auth status", setting.LateCredential)
			return fmt.Errorf("%w: Late refused the API key: see %s", boucle.ErrAuth, where)
		}
		return err
	})
	if err != nil && !mayHaveArrived {
		return lateReply{}, withClass(err, ErrNotSent)
	}
	if err != nil {
		return lateReply{}, err
	}
	decoded := lateReply{status: reply.Status}
	_ = json.Unmarshal(reply.Body, &decoded) // the status says what a page of HTML means
	return decoded, nil
}

func lateHeader(cred boucle.Credential, actionID string) http.Header {
	return http.Header{
		"Authorization":   {"Bearer " + cred.Secret()},
		"Content-Type":    {"application/json"},
		"Idempotency-Key": {actionID},
		"X-Request-Id":    {actionID},
	}
}

// outcome returns what a [Kind.Send] says of this reply to a request for asked.
func (r lateReply) outcome(asked Post) (string, error) {
	isSuccess := r.status/100 == 2
	isClientError := r.status/100 == 4
	post := cmp.Or(r.Post, r.ExistingPost)
	if isSuccess && post != nil {
		return post.outcome(asked)
	}

	message := fmt.Sprintf("Late answered %d %s", r.status, text.Line(r.Code+" "+r.Error, maxLateErrorBytes))
	mayYetGoOut := r.Code == lateInFlight || r.status == http.StatusRequestTimeout
	switch {
	case r.status == http.StatusTooManyRequests:
		return "", fmt.Errorf("%w: %s", ErrNotSent, message)
	case r.status == http.StatusForbidden && strings.Contains(strings.ToLower(message), "inbox"):
		return "", fmt.Errorf("%w: %s", ErrManual, message)
	case r.status == http.StatusPaymentRequired || r.status == http.StatusForbidden:
		err := fmt.Errorf("%w: %s; see to the account in Late's dashboard", ErrNotSent, message)
		return "", &boucle.Failure{NeedsPerson: true, Err: err}
	case isClientError && !mayYetGoOut:
		return "", fmt.Errorf("%w: %s", ErrRefused, message)
	}
	return "", errors.New(message)
}

// outcome reports on each platform. Even a 201 may hold a failure, or lack a
// platform that was asked for.
func (p latePost) outcome(asked Post) (string, error) {
	var lines []string
	anyFailed := false
	anyPending := len(p.Platforms) == 0
	reported := map[string]bool{}
	for _, on := range p.Platforms {
		reported[platformName(on.Platform)] = true
		line := fmt.Sprintf("%s: %s %s %s", on.Platform, on.Status, on.PlatformPostURL, on.ErrorMessage)
		lines = append(lines, text.Line(line, maxLatePlatformBytes))
		switch on.Status {
		case "published":
		case "failed", "cancelled":
			anyFailed = true
		default:
			anyPending = true
		}
	}
	for _, name := range asked.To {
		if platform := platformName(name); !reported[platform] {
			reported[platform] = true
			lines = append(lines, platform+": not posted")
			anyFailed = true
		}
	}

	report := strings.Join(lines, "; ")
	if anyPending {
		return "", fmt.Errorf("post %s is not yet out everywhere (%s)", p.ID, report)
	}
	if anyFailed {
		err := fmt.Errorf("%s. Do not post it anew: a person can retry post %s in Late", report, p.ID)
		return "", withClass(err, ErrRefused)
	}
	return report, nil
}
