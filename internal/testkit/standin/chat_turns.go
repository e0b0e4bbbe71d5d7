package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/loop/looptest"
)

// A ChatTurn answers one request to a [Chat].
type ChatTurn func(http.ResponseWriter, *http.Request, ChatRequest)

// Streams sends each event, and then ends the response. It adds no "[DONE]".
func Streams(events ...string) ChatTurn {
	return func(w http.ResponseWriter, _ *http.Request, _ ChatRequest) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", event)
			w.(http.Flusher).Flush()
		}
	}
}

// Delta returns the event for a piece of a message, which is a JSON object.
func Delta(piece string) string {
	return `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":` + piece + `,"finish_reason":null}]}`
}

// Replies streams the pieces of a message, and ends as OpenAI does: with the reason, the
// usage of one turn of looptest if that was asked for, and "[DONE]".
func Replies(reason string, pieces ...string) ChatTurn {
	return func(w http.ResponseWriter, r *http.Request, request ChatRequest) {
		events := []string{Delta(`{"role":"assistant","content":""}`)}
		for _, piece := range pieces {
			events = append(events, Delta(piece))
		}
		events = append(events, `{"choices":[{"index":0,"delta":{},"finish_reason":"`+reason+`"}],"usage":null}`)
		if request.StreamOptions != nil && request.StreamOptions.IncludeUsage {
			events = append(events, fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
				looptest.TurnInputTokens, looptest.TurnOutputTokens))
		}
		Streams(append(events, "[DONE]")...)(w, r, request)
	}
}

// Says answers with text, word by word.
func Says(text string) ChatTurn {
	var pieces []string
	for word := range strings.SplitAfterSeq(text, " ") {
		pieces = append(pieces, `{"content":`+quoteJSON(word)+`}`)
	}
	return Replies("stop", pieces...)
}

// Calls calls tools, each given by its name and its arguments, which come in fragments.
func Calls(namesAndArgs ...string) ChatTurn {
	return func(w http.ResponseWriter, r *http.Request, request ChatRequest) {
		const opening = `{"tool_calls":[{"index":%d,"id":"call_%d_%[1]d","type":"function",` +
			`"function":{"name":%[3]q,"arguments":""}}]}`
		const fragment = `{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`
		var pieces []string
		for i := range len(namesAndArgs) / 2 {
			pieces = append(pieces, fmt.Sprintf(opening, i, len(request.Messages), namesAndArgs[2*i]))
			for part := range slices.Chunk([]rune(namesAndArgs[2*i+1]), 7) {
				pieces = append(pieces, fmt.Sprintf(fragment, i, quoteJSON(string(part))))
			}
		}
		Replies("tool_calls", pieces...)(w, r, request)
	}
}

// Responds sends a status and a body that is not a stream. Header holds names and values.
func Responds(status int, body string, header ...string) ChatTurn {
	return func(w http.ResponseWriter, _ *http.Request, _ ChatRequest) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func quoteJSON(s string) string {
	data, _ := json.Marshal(s) // a string always can be
	return string(data)
}
