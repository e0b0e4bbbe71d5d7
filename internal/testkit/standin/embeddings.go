package standin

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Embeddings is a server with an OpenAI-compatible /v1/embeddings, whose rules are those of
// llama.cpp. Its model only counts words, and takes those of a group in Synonyms for one.
type Embeddings struct {
	Server
	// Synonyms has words with spaces between.
	Synonyms []string
	// Version changes every vector, as another model would.
	Version int
	// MaxWords stands for the model's limit of tokens.
	MaxWords int
	// Key, if set, is the bearer token that it wants.
	Key string
	// Texts are those that it has embedded.
	Texts []string
}

// NewEmbeddings starts an Embeddings for the length of the test.
func NewEmbeddings(t testing.TB, synonyms ...string) *Embeddings {
	const usualLimit = 512
	e := &Embeddings{Synonyms: synonyms, MaxWords: usualLimit}
	e.start(t, e.embed, nil)
	return e
}

// Take returns the texts that have been embedded since the last call.
func (e *Embeddings) Take() []string {
	var texts []string
	e.Do(func() { texts, e.Texts = e.Texts, nil })
	return texts
}

func (e *Embeddings) embed(w http.ResponseWriter, r *http.Request, body []byte) {
	refuse := func(status int, message string) {
		answer(w, status, object{"error": object{"code": status, "message": message}})
	}
	var request struct{ Input []string }
	switch {
	case r.Method != http.MethodPost || r.URL.Path != "/v1/embeddings":
		refuse(http.StatusNotFound, "File Not Found")
		return
	case e.Key != "" && r.Header.Get("Authorization") != "Bearer "+e.Key:
		refuse(http.StatusUnauthorized, "Invalid API Key: "+r.Header.Get("Authorization"))
		return
	case json.Unmarshal(body, &request) != nil || len(request.Input) == 0 || slices.Contains(request.Input, ""):
		refuse(http.StatusBadRequest, "Input content cannot be empty")
		return
	}

	var data []object
	for i, text := range request.Input {
		words := strings.Fields(strings.ToLower(text))
		if len(words) > e.MaxWords {
			refuse(http.StatusInternalServerError, fmt.Sprintf("input (%d tokens) is too large to process", len(words)))
			return
		}
		data = append(data, object{"index": i, "embedding": e.vectorOf(words)})
	}
	e.Texts = append(e.Texts, request.Input...)
	slices.Reverse(data) // only the index says which is which
	answer(w, http.StatusOK, object{"data": data})
}

func (e *Embeddings) vectorOf(words []string) []float32 {
	const dimensions = 1021
	vector := make([]float32, dimensions)
	for _, word := range words {
		word = strings.Trim(word, ".,?!")
		for _, group := range e.Synonyms {
			if slices.Contains(strings.Fields(group), word) {
				word = group
			}
		}
		vector[(int(crc32.ChecksumIEEE([]byte(word))>>1)+e.Version)%dimensions]++
	}
	return vector
}
