package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/internal/web"
)

// The bounds on the part of a log that is shown.
const (
	maxLogLineBytes = 500
	maxLogTailBytes = 3500
	maxLogHintBytes = 2500
	// hintContext is how many lines follow one that speaks of a failure.
	hintContext = 3
)

// How GitHub Actions marks the start of a step, and a failure.
const (
	stepMark  = "##[group]Run "
	errorMark = "##[error]"
)

var (
	// logClutter matches the time at the start of a line, and colours.
	logClutter  = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]`)
	failureWord = regexp.MustCompile(`(?i)\b(fail(ed|ure|s)?|error|panic|fatal)\b`)
)

// FailingLog returns the part of a job's log that tells why it has failed.
func (c Client) FailingLog(ctx context.Context, jobID int64) (string, error) {
	return CachedAt[string](ctx, "log", c.API, fmt.Sprint(jobID)).Get(func() (string, error) {
		address, err := c.logAddress(ctx, jobID)
		if err != nil {
			return "", err
		}
		// The address is signed, and belongs to another service, which gets no token.
		reply, err := web.Do(ctx, http.MethodGet, address, nil, nil, requestTimeout)
		if err != nil {
			return "", err
		}
		if reply.Status != http.StatusOK {
			return "", fmt.Errorf("the store of GitHub's logs has answered with the status %d", reply.Status)
		}
		return failingPart(textfile.Decode(reply.Body)), nil
	})
}

func (c Client) logAddress(ctx context.Context, jobID int64) (string, error) {
	address := ""
	err := c.call(ctx, func(client *github.Client) error {
		location, resp, err := client.Actions.GetWorkflowJobLogs(ctx, c.Owner, c.Name, jobID, maxRedirects)
		if err != nil && resp != nil {
			// This one method leaves the status out of its error.
			return &github.ErrorResponse{Response: resp.Response}
		}
		if err != nil {
			return err
		}
		address = location.String()
		return nil
	})
	return address, err
}

// failingPart returns the first and the last step of a log that have an error. The first
// may be one that is allowed to fail, and the last may only follow from an earlier one.
func failingPart(log string) string {
	steps := failingSteps(log)
	if len(steps) == 1 {
		return shorten(steps[0])
	}
	return shorten(steps[0]) + "\n\n" + shorten(steps[len(steps)-1])
}

// shorten returns, of a long step, the end and the earlier lines that speak of a failure.
func shorten(step []string) string {
	// Secrets go first, since what a cut leaves of one could not be recognised.
	lines := strings.Split(secret.Redact(strings.Join(step, "\n"), nil), "\n")
	for i, line := range lines {
		lines[i] = text.Plain(text.Head(line, maxLogLineBytes))
	}
	start := len(lines)
	for size := 0; start > 0 && size < maxLogTailBytes; size += len(lines[start]) + 1 {
		start--
	}
	if start == 0 {
		return strings.Join(lines, "\n")
	}
	gap := []string{"[lines are left out]"}
	return strings.Join(slices.Concat(lines[:1], gap, hintsIn(lines[1:start]), gap, lines[start:]), "\n")
}

// failingSteps returns the lines of each step that has an error, up to its last
// one. If no error is marked, it returns those of the last step.
func failingSteps(log string) [][]string {
	var failing [][]string
	var step []string
	hasFailed := false
	for line := range strings.Lines(log) {
		line = logClutter.ReplaceAllString(strings.TrimRight(line, "\r\n"), "")
		if strings.HasPrefix(line, stepMark) {
			step = nil
			hasFailed = false
		}
		step = append(step, line)
		if !strings.HasPrefix(line, errorMark) {
			continue
		}
		if !hasFailed {
			failing = append(failing, nil)
			hasFailed = true
		}
		failing[len(failing)-1] = step
	}
	if len(failing) == 0 {
		return [][]string{step}
	}
	return failing
}

// hintsIn returns the first lines that speak of a failure, each with the few after it.
func hintsIn(lines []string) []string {
	var hints []string
	size, toKeep := 0, 0
	for _, line := range lines {
		if failureWord.MatchString(line) {
			toKeep = 1 + hintContext
		}
		if toKeep == 0 {
			continue
		}
		toKeep--
		size += len(line) + 1
		if size > maxLogHintBytes {
			break
		}
		hints = append(hints, line)
	}
	return hints
}

// ProbeActions fails if the token may not read the repository's Actions, which their logs are a part of.
func (c Client) ProbeActions(ctx context.Context) error {
	_, _, err := get[github.WorkflowRuns](ctx, c, c.path("actions", "runs")+"?per_page=1")
	return err
}
