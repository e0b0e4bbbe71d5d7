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
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

type lateReply struct {
	status             int
	Post, ExistingPost *lateResult
	PostID             string
	Error, Code        string
	Details            struct{ ExistingPostID string }
}

type lateResult struct {
	ID        string `json:"_id"`
	Platforms []struct{ Platform, Status, PlatformPostURL, ErrorMessage string }
}

func (l Late) call(ctx context.Context, method, path, id string, body []byte) (r lateReply, err error) {
	if l.Credential == nil {
		return r, fmt.Errorf("%w: there is no credential for Late: set [late] credential", ErrNotSent)
	}
	called := false
	err = credentials.Use(ctx, l.Credential, func(c boucle.Credential) error {
		header := http.Header{"Authorization": {"Bearer " + c.Secret()}, "Content-Type": {"application/json"}, "Idempotency-Key": {id}, "X-Request-Id": {id}}
		reply, err := web.Do(ctx, method, strings.TrimRight(cmp.Or(l.APIURL, "https://zernio.com/api"), "/")+path, header, body, sendTimeout)
		called, r = called || !web.Unsent(err), lateReply{status: reply.Status}
		_ = json.Unmarshal(reply.Body, &r) // the status says what a page of HTML means
		if reply.Status == http.StatusUnauthorized {
			return fmt.Errorf(`%w: Late refused the API key: see "boucle auth status"`, boucle.ErrAuth)
		}
		return err
	})
	if err != nil && !called {
		err = marked{err, ErrNotSent}
	}
	return r, err
}

func (l Late) send(ctx context.Context, id string, p Post) (string, error) {
	body, err := l.Body(p)
	if err != nil {
		return "", err
	}
	if p.ReplyTo != "" && platformName(p.To[0]) != "twitter" {
		return "", fmt.Errorf("%w: a reply on %s needs Late's Inbox add-on, so post it by hand", ErrManual, p.To[0])
	}
	r, err := l.call(ctx, http.MethodPost, "/v1/posts", id, body)
	if earlier := cmp.Or(r.Details.ExistingPostID, r.PostID); err == nil && earlier != "" && r.Post == nil {
		// It is there already, so the question is only how it went.
		if r, err = l.call(ctx, http.MethodGet, "/v1/posts/"+url.PathEscape(earlier), id, nil); err != nil || r.Post == nil {
			return "", fmt.Errorf("the post %s is at Late, but could not be read back: the next run asks again", text.Line(earlier, 60))
		}
	}
	said := fmt.Sprintf("Late answered %d %s", r.status, text.Line(r.Code+" "+r.Error, 300))
	switch post := cmp.Or(r.Post, r.ExistingPost); {
	case err != nil:
		return "", err
	case r.status/100 == 2 && post != nil:
		return post.outcome()
	case r.status == http.StatusTooManyRequests:
		return "", fmt.Errorf("%w: %s", ErrNotSent, said)
	case r.status == http.StatusForbidden && strings.Contains(strings.ToLower(said), "inbox"):
		return "", fmt.Errorf("%w: %s", ErrManual, said)
	case r.status == http.StatusPaymentRequired || r.status == http.StatusForbidden:
		return "", &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("%w: %s; see to the account in Late's dashboard", ErrNotSent, said)}
	case r.status/100 == 4 && r.Code != "idempotency_conflict" && r.status != http.StatusRequestTimeout:
		return "", fmt.Errorf("%w: %s", ErrRefused, said)
	}
	return "", errors.New(said)
}

// outcome reports on each platform. Even a 201 may hold a failure.
func (r lateResult) outcome() (string, error) {
	var lines []string
	failed, pending := false, len(r.Platforms) == 0
	for _, p := range r.Platforms {
		lines = append(lines, text.Line(fmt.Sprintf("%s: %s %s %s", p.Platform, p.Status, p.PlatformPostURL, p.ErrorMessage), 400))
		lost := p.Status == "failed" || p.Status == "cancelled"
		failed, pending = failed || lost, pending || !lost && p.Status != "published"
	}
	report := strings.Join(lines, "; ")
	switch {
	case pending:
		return "", fmt.Errorf("post %s is not yet out everywhere (%s)", r.ID, report)
	case failed:
		return "", marked{fmt.Errorf("%s. Do not post it anew: a person can retry post %s in Late", report, r.ID), ErrRefused}
	}
	return report, nil
}
