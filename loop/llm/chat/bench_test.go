package chat

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// BenchmarkTurn compares a call of 50 turns with sending the same bodies to the same server
// and discarding the replies. The prompt has 40 KB, and each turn adds a result of 2 KB.
func BenchmarkTurn(b *testing.B) {
	const turns = 50
	calls := standin.Calls("wordy", `{"reason":"to have a result of the usual size"}`)
	req := wordyRequest()
	req.Prompt = strings.Repeat("A line of the goals.\n", 2000)
	req.Dir, req.Transcript, req.OnEvent = b.TempDir(), io.Discard, func(boucle.Event) {}
	runner, recorder := serve(b, calls)
	runner.MaxTurns, runner.ContextTokens = turns, 128_000
	_, err := runner.Run(b.Context(), req)
	testenv.Fails(b, err, "after 50 turns")

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		calls(w, r, standin.ChatRequest{})
	}))
	defer server.Close()
	runner.Model = &Endpoint{URL: server.URL}
	var withRunner, bare time.Duration
	for b.Loop() {
		start := time.Now()
		_, err := runner.Run(b.Context(), req)
		withRunner += time.Since(start)
		testenv.Fails(b, err, "after 50 turns")

		start = time.Now()
		for _, request := range recorder.Requests() {
			resp, err := http.Post(server.URL, "application/json", strings.NewReader(request.Raw))
			testenv.Must(b, err)
			_, _ = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		bare += time.Since(start)
	}
	b.ReportMetric((withRunner-bare).Seconds()*1000/float64(b.N*turns), "ms-added/turn")
	b.ReportMetric(float64(withRunner)/float64(bare), "x-bare-requests")
}
