package excerpt

import (
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// Properties returns e's properties as one passage, whose Text is empty if it has none.
func Properties(e boucle.Entry) boucle.Passage {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(e.Properties)) {
		texts = append(texts, key+": "+e.Properties[key])
	}
	return boucle.Passage{Heading: "properties", Line: 1, Text: strings.Join(texts, " · ")}
}
