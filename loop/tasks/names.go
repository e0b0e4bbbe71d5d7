package tasks

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle/internal/gitremote"
)

// maxSlug bounds each part of a branch's name, in characters. That is also the name of a folder.
const maxSlug = 40

var (
	digits = regexp.MustCompile(`\d+`)
	// notInSlug matches what git or a shell would not take in a name.
	notInSlug = regexp.MustCompile(`[^\pL\pN_.-]+|\.{2,}|\.lock`)
)

// compareNames orders ids as a person would, with 2 before 10.
func compareNames(a, b string) int {
	return cmp.Or(strings.Compare(sortKey(a), sortKey(b)), strings.Compare(a, b))
}

func sortKey(name string) string {
	const width = 20
	return digits.ReplaceAllStringFunc(strings.ToLower(name), func(number string) string {
		return strings.Repeat("0", max(0, width-len(number))) + number
	})
}

// slug makes name fit to be part of the name of a branch or a file.
func slug(name, fallback string) string {
	letters := []rune(name)
	short := strings.TrimRight(string(letters[:min(len(letters), maxSlug)]), ".-")
	return cmp.Or(strings.Trim(notInSlug.ReplaceAllString(short, "-"), ".-"), fallback)
}

// usualBranch returns the name of a task's branch, unless another task has had that.
func usualBranch(agent, id string) string {
	return gitremote.WorkBranchFolder + slug(agent, "agent") + "-" + slug(id, "task")
}

// flatID returns a task's id as one part of a path.
func flatID(id string) string { return strings.ReplaceAll(id, "/", "-") }
