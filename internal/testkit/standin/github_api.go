package standin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	defaultPerPage = 30
	maxBodySize    = 65_536
)

// routeAPI lists the endpoints, by their paths in GitHub's description and with the permissions in its manual.
func (g *GitHub) routeAPI() {
	g.api = http.NewServeMux()
	route := func(method, path, permissions string, serve http.HandlerFunc) {
		g.api.HandleFunc(method+" "+path, func(w http.ResponseWriter, r *http.Request) {
			if g.authorize(w, bearerToken(r), r.PathValue("repo"), permissions) {
				serve(w, r)
			}
		})
	}
	const (
		repo      = "/repos/{owner}/{repo}"
		issue     = repo + "/issues/{issue_number}"
		pull      = repo + "/pulls/{pull_number}"
		readBoth  = "issues=read; pull_requests=read"
		writeBoth = "issues=write; pull_requests=write"
	)
	g.api.HandleFunc("GET "+repo+"/installation", g.requireApp(g.serveInstallation))
	g.api.HandleFunc("POST /app/installations/{installation_id}/access_tokens", g.requireApp(g.mintToken))
	route("GET", "/user", "metadata=read", g.serveUser)
	route("GET", repo, "metadata=read", g.serveRepository)
	route("GET", repo+"/labels/{name}", readBoth, g.serveLabel)
	route("GET", repo+"/issues", "issues=read", g.listIssues)
	route("POST", repo+"/issues", "issues=write", g.createIssue)
	route("GET", issue, "issues=read", g.serveIssue)
	route("GET", issue+"/comments", readBoth, g.listComments(onWhole, "issue_number"))
	route("POST", issue+"/comments", writeBoth, g.createComment)
	route("GET", repo+"/pulls", "pull_requests=read", g.listPulls)
	route("POST", repo+"/pulls", "pull_requests=write", g.createPull)
	route("PATCH", pull, "pull_requests=write", g.editPull)
	route("GET", pull+"/reviews", "pull_requests=read", g.listComments(review, "pull_number"))
	route("GET", pull+"/comments", "pull_requests=read", g.listComments(onLine, "pull_number"))
	route("POST", pull+"/comments/{comment_id}/replies", "pull_requests=write", g.createReply)
	route("GET", repo+"/commits/{ref}/check-runs", "checks=read", g.listCheckRuns)
	route("GET", repo+"/commits/{ref}/status", "statuses=read", g.serveStatus)
	route("GET", repo+"/check-runs/{check_run_id}/annotations", "checks=read", g.listAnnotations)
	route("GET", repo+"/actions/jobs/{job_id}/logs", "actions=read", g.redirectToLog)
	route("GET", repo+"/actions/runs", "actions=read", g.listWorkflowRuns)
}

// serveAPI does what all endpoints have in common, and checks each exchange against GitHub's description.
func (g *GitHub) serveAPI(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // it is in memory
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	path := strings.TrimPrefix(r.URL.EscapedPath(), "/api/v3")
	if g.HasNoPulls && strings.Contains(path, "/pulls") {
		http.NotFound(w, r)
		return
	}
	if inner := g.locate(reply, r, path); inner != nil && g.isWithinLimit(reply, inner) {
		g.api.ServeHTTP(reply, inner)
		if err := checkExchange(inner, body, reply); err != nil {
			g.t.Errorf("%s %s is not as GitHub describes it: %v", r.Method, r.URL, err)
		}
		g.makeConditional(r, reply)
		g.count(reply, inner)
	}
	g.Calls = append(g.Calls, fmt.Sprintf("%d %s %s", reply.Code, r.Method, path))
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // w is a recorder
}

var repositoryPath = regexp.MustCompile(`^/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)`)

// locate returns the request with the repository's first name in its path. If it returns nil, it has answered.
func (g *GitHub) locate(w http.ResponseWriter, r *http.Request, path string) *http.Request {
	withPath := func(path string) *http.Request {
		inner := r.Clone(r.Context())
		inner.URL, _ = r.URL.Parse(path + "?" + r.URL.RawQuery) // both have been parsed before
		return inner
	}
	match := repositoryPath.FindStringSubmatch(path)
	if match == nil {
		return withPath(path)
	}
	for _, repo := range g.repos {
		if strings.EqualFold(match[1], repo.owner+"/"+repo.name) || match[2] == fmt.Sprint(repo.id) {
			return withPath("/repos/acme/" + repo.folder + match[3])
		}
		if match[1] == "acme/"+repo.folder {
			status := http.StatusTemporaryRedirect
			if r.Method == http.MethodGet {
				status = http.StatusMovedPermanently
			}
			w.Header().Set("Location", g.addressByID(repo, match[3], r.URL.RawQuery))
			refuse(w, status, "Moved Permanently")
			return nil
		}
	}
	refuse(w, http.StatusNotFound, "Not Found")
	return nil
}

func (g *GitHub) addressByID(repo *repository, rest, query string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s/api/v3/repositories/%d%s?%s", g.URL, repo.id, rest, query), "?")
}

// makeConditional answers "not modified" if it can. As on GitHub, the tag is for one token, and covers only the body.
func (g *GitHub) makeConditional(r *http.Request, reply *httptest.ResponseRecorder) {
	if r.Method != http.MethodGet || reply.Code != http.StatusOK {
		return
	}
	covered := bearerToken(r) + reply.Body.String()
	if g.PageSize < maxPageSize { // a client cannot tell that such a page is full
		covered += reply.Header().Get("Link")
	}
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256([]byte(covered)))
	reply.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") == tag {
		reply.Code = http.StatusNotModified
		reply.Body.Reset()
		reply.Header().Del("Link")
	}
}

// isWithinLimit refuses a request with a token while the primary rate limit is used up.
func (g *GitHub) isWithinLimit(w http.ResponseWriter, r *http.Request) bool {
	if !g.now().Before(g.Reset) {
		g.Remaining = hourlyRateLimit
		g.Reset = g.now().Add(time.Hour)
	}
	if g.Remaining > 0 || g.findLiveToken(bearerToken(r)) == nil {
		return true
	}
	g.tellLimit(w)
	refuse(w, http.StatusForbidden, "API rate limit exceeded")
	return false
}

func (g *GitHub) count(reply *httptest.ResponseRecorder, r *http.Request) {
	if g.findLiveToken(bearerToken(r)) == nil {
		return // the app's own requests have another limit
	}
	if reply.Code != http.StatusNotModified {
		g.Remaining--
	}
	g.tellLimit(reply)
}

func (g *GitHub) tellLimit(w http.ResponseWriter) {
	w.Header().Set("Date", g.now().UTC().Format(http.TimeFormat))
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(hourlyRateLimit))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(g.Remaining))
	w.Header().Set("X-RateLimit-Reset", fmt.Sprint(g.Reset.Unix()))
}

func (g *GitHub) refuseForSecondaryLimit(w http.ResponseWriter, r *http.Request, _ []byte) {
	const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	if g.RetryAfter == "" && strings.HasPrefix(r.URL.Path, "/api/") {
		refuse(w, http.StatusForbidden, message)
		return
	}
	w.Header().Set("Retry-After", g.RetryAfter)
	refuse(w, http.StatusTooManyRequests, message)
}

// TakeCalls returns the lines of Calls, and empties that.
func (g *GitHub) TakeCalls() []string {
	var calls []string
	g.Do(func() { calls, g.Calls = g.Calls, nil })
	return calls
}

// pageOf describes the items on the page that r asks for, and links to the next.
func pageOf[Item any](
	g *GitHub, w http.ResponseWriter, r *http.Request, all []Item, describe func(Item) object,
) []object {
	query := r.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = defaultPerPage
	}
	size = min(size, g.PageSize)
	number, err := strconv.Atoi(query.Get("page"))
	if err != nil {
		number = 1
	}
	from := min((number-1)*size, len(all))
	to := min(from+size, len(all))
	if to < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		rest := repositoryPath.FindStringSubmatch(r.URL.EscapedPath())[3]
		next := g.addressByID(g.repository(r.PathValue("repo")), rest, query.Encode())
		w.Header().Set("Link", "<"+next+`>; rel="next"`)
	}
	page := []object{}
	for _, item := range all[from:to] {
		page = append(page, describe(item))
	}
	return page
}

// numberIn returns a number in the request's path, or 0.
func numberIn(r *http.Request, name string) int {
	number, _ := strconv.Atoi(r.PathValue(name)) // nothing has the number 0
	return number
}

// isTooLong refuses a body that GitHub would.
func isTooLong(w http.ResponseWriter, body string) bool {
	if utf8.RuneCountInString(body) <= maxBodySize {
		return false
	}
	refuseAsInvalid(w, "body is too long (maximum is 65536 characters)")
	return true
}
