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

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

const defaultLateURL = "https://zernio.com/api"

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
	// ExistingPost, PostID and Details are the three ways in which Late says
	// that it has the post already.
	ExistingPost *latePost
	PostID       string
	Details      struct{ ExistingPostID string }

	Error string
	Code  string
}

// A latePost is a post that Late has taken, and how far it has got.
type latePost struct {
	ID        string `json:"_id"`
	Platforms []struct {
		Platform        string
		Status          string
		PlatformPostURL string
		ErrorMessage    string
	}
}

// send posts p, with the action's id as the idempotency key.
func (l Late) send(ctx context.Context, id string, p Post) (string, error) {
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
	existingID := cmp.Or(reply.Details.ExistingPostID, reply.PostID)
	if existingID != "" && reply.Post == nil {
		return l.readBack(ctx, id, existingID)
	}
	return reply.outcome()
}

// readBack asks how a post went that Late has already.
func (l Late) readBack(ctx context.Context, actionID, postID string) (string, error) {
	reply, err := l.call(ctx, http.MethodGet, "/v1/posts/"+url.PathEscape(postID), actionID, nil)
	if err != nil || reply.Post == nil {
		// The error is not wrapped, since it may claim that nothing was sent.
		return "", fmt.Errorf("the post %s is at Late, but could not be read back: the next run asks again",
			text.Line(postID, maxLateIDBytes))
	}
	return reply.outcome()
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

// outcome returns what a [Kind.Send] says of this reply.
func (r lateReply) outcome() (string, error) {
	isSuccess := r.status/100 == 2
	isClientError := r.status/100 == 4
	post := cmp.Or(r.Post, r.ExistingPost)
	if isSuccess && post != nil {
		return post.outcome()
	}

	message := fmt.Sprintf("Late answered %d %s", r.status, text.Line(r.Code+" "+r.Error, maxLateErrorBytes))
	mayYetGoOut := r.Code == "idempotency_conflict" || r.status == http.StatusRequestTimeout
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

// outcome reports on each platform. Even a 201 may hold a failure.
func (p latePost) outcome() (string, error) {
	var lines []string
	anyFailed := false
	anyPending := len(p.Platforms) == 0
	for _, on := range p.Platforms {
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
