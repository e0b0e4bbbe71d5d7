package github

import (
	"bytes"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/boucle-go/boucle/internal/storedtime"
)

const (
	// firstLimitWait follows a refusal that names no time, and doubles while they keep coming.
	firstLimitWait = time.Minute
	// maxLimitWait is the length of GitHub's longest window.
	maxLimitWait = time.Hour
	// writeBurst is how many writes go out at once. GitHub asks for a second between many.
	writeBurst = 10
)

// writePaces has a *rate.Limiter for each host that this process writes to.
var writePaces sync.Map

// A limitWait is a time in which GitHub has asked not to be called. It outlasts the process,
// since the next run may start within it.
type limitWait struct {
	Until  time.Time     `json:"until"`
	Length time.Duration `json:"length"`
}

func waitOf(length time.Duration) limitWait {
	length = min(length, maxLimitWait)
	return limitWait{Until: time.Now().Add(length), Length: length}
}

// next returns the wait after a refusal that names no time.
func (w limitWait) next() time.Duration {
	if time.Since(w.Until) > maxLimitWait {
		return firstLimitWait
	}
	return max(firstLimitWait, 2*w.Length)
}

// limited is a transport that keeps to GitHub's primary and secondary rate limits.
type limited struct{ next http.RoundTripper }

func (t limited) RoundTrip(req *http.Request) (*http.Response, error) {
	// The REST and the GraphQL API each have a primary limit, and share the secondary ones.
	primary := CachedAt[limitWait](req.Context(), "limit", req.URL.Host, strconv.FormatBool(isGraphQL(req)))
	secondary := CachedAt[limitWait](req.Context(), "limit", req.URL.Host)
	lastPrimary, _ := primary.Load()
	last, _ := secondary.Load()
	if storedtime.InForce(lastPrimary.Until, maxLimitWait) || storedtime.InForce(last.Until, maxLimitWait) {
		return nil, ErrRateLimit
	}
	if err := paceWrite(req); err != nil {
		return nil, err
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	isRefused, err := isRefusedForRate(resp)
	if err != nil {
		return nil, err
	}
	switch {
	case retryAfter(resp.Header) > 0:
		secondary.Save(waitOf(retryAfter(resp.Header)))
	case untilReset(resp.Header) > 0:
		primary.Save(waitOf(untilReset(resp.Header)))
	case isRefused:
		secondary.Save(waitOf(last.next()))
	}
	if isRefused {
		resp.Body.Close()
		return nil, ErrRateLimit
	}
	return resp, nil
}

func isGraphQL(req *http.Request) bool {
	return req.Method == http.MethodPost && path.Base(req.URL.Path) == "graphql"
}

func paceWrite(req *http.Request) error {
	if req.Method == http.MethodGet || isGraphQL(req) { // Boucle sends no mutation
		return nil
	}
	pace, _ := writePaces.LoadOrStore(req.URL.Host, rate.NewLimiter(rate.Every(time.Second), writeBurst))
	return pace.(*rate.Limiter).Wait(req.Context())
}

// isRefusedForRate tells a rate limit from a missing permission, which has the status 403 too.
func isRefusedForRate(resp *http.Response) (bool, error) {
	if resp.StatusCode != http.StatusForbidden {
		return resp.StatusCode == http.StatusTooManyRequests, nil
	}
	body, err := peekBody(resp)
	namesWait := retryAfter(resp.Header) > 0 || untilReset(resp.Header) > 0
	return namesWait || bytes.Contains(body, []byte("rate limit")), err
}

// retryAfter returns the wait that a reply asks for, or zero.
func retryAfter(header http.Header) time.Duration {
	seconds, _ := strconv.ParseInt(header.Get("Retry-After"), 10, 32) // most have none
	return time.Duration(seconds) * time.Second
}

// untilReset returns the time left on a primary limit that is used up, or zero.
func untilReset(header http.Header) time.Duration {
	reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || header.Get("X-RateLimit-Remaining") != "0" {
		return 0
	}
	// The reset is by GitHub's clock, from which this machine's may differ.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(time.Unix(reset, 0).Sub(now), time.Second)
}
