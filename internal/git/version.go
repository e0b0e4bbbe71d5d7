package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
)

// The oldest git that Boucle works with. An older one ignores GIT_CONFIG_GLOBAL,
// so the user's settings would apply to a command that holds a token.
const (
	minMajor = 2
	minMinor = 32
)

// versionPattern finds the version in answers such as "git version 2.39.3 (Apple Git-146)".
var versionPattern = regexp.MustCompile(`git version (\d+)\.(\d+)\S*`)

// recentEnough holds, as keys, the paths of the programs that have passed [RequireVersion].
var recentEnough sync.Map

// errTooOld is wrapped by the error for a git that is older than Boucle needs.
var errTooOld = errors.New("too old")

// RequireVersion returns an error that says what to do unless git 2.32 or later
// is on the PATH. A program that has passed is not asked again by this process.
func RequireVersion(ctx context.Context) error {
	program, err := exec.LookPath("git")
	if err != nil {
		return errors.New("git was not found: install it, or fix PATH")
	}
	if _, passed := recentEnough.Load(program); passed {
		return nil
	}
	// The root folder keeps a damaged repository from having a say.
	answer, err := (&Repo{Dir: "/"}).Line(ctx, "version")
	if err != nil {
		return fmt.Errorf("ask %s for its version: %w", program, err)
	}
	if err := checkVersion(program, answer); err != nil {
		return err
	}
	recentEnough.Store(program, true)
	return nil
}

// checkVersion judges what program printed for "git version".
func checkVersion(program, answer string) error {
	advice := fmt.Sprintf("install git %d.%d or later, and put it first on the PATH", minMajor, minMinor)
	match := versionPattern.FindStringSubmatch(answer)
	if match == nil {
		return fmt.Errorf("%s gives its version as %q, which is not one of git's: %s", program, answer, advice)
	}
	// The pattern admits only digits, and a number that overflows comes back as the largest.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	if major > minMajor || major == minMajor && minor >= minMinor {
		return nil
	}
	return fmt.Errorf("%s is %s, which is %w: %s", program, match[0], errTooOld, advice)
}

// blameVersion returns err, with git's age put first if git is too old.
func blameVersion(ctx context.Context, err error) error {
	if versionErr := RequireVersion(ctx); errors.Is(versionErr, errTooOld) {
		return fmt.Errorf("%w (%w)", versionErr, err)
	}
	return err
}
