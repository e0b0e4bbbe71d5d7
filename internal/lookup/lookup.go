// Package lookup finds an item by as much of its id as a person cared to type.
package lookup

import (
	"fmt"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
)

// ByID returns the one item whose id is ref, or starts or ends with it, in any
// letter case. What names the kind of item in errors.
func ByID[T any](items []T, idOf func(T) string, ref, what string) (T, error) {
	var none, match T
	var matchingIDs []string
	wanted := strings.ToLower(ref)
	for _, item := range items {
		id := strings.ToLower(idOf(item))
		if id == wanted {
			return item, nil
		}
		if wanted != "" && (strings.HasPrefix(id, wanted) || strings.HasSuffix(id, wanted)) {
			match = item
			matchingIDs = append(matchingIDs, id)
		}
	}
	switch len(matchingIDs) {
	case 0:
		return none, fmt.Errorf("there is no %s %q", what, ref)
	case 1:
		return match, nil
	}
	return none, fmt.Errorf("%q fits more than one %s: %s", ref, what, text.Head(strings.Join(matchingIDs, ", "), 400))
}
