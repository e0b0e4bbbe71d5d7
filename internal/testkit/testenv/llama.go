package testenv

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
)

// StartLlama starts the server of llama.cpp for the length of the test, with the embedding
// model in $BOUCLE_TEST_EMBED_MODEL, and returns its address. See [Missing].
func StartLlama(t testing.TB) string {
	t.Helper()
	model := os.Getenv("BOUCLE_TEST_EMBED_MODEL")
	if model == "" {
		Missing(t, "$BOUCLE_TEST_EMBED_MODEL")
	}
	return StartLlamaWith(t, "--model", model, "--embeddings", "--ctx-size", "512", "--ubatch-size", "512")
}

// StartLlamaWith is like [StartLlama], for the model and the settings in args.
func StartLlamaWith(t testing.TB, args ...string) string {
	t.Helper()
	address := FreePort(t)
	host, port, err := net.SplitHostPort(address)
	Must(t, err)
	args = append([]string{"--host", host, "--port", port, "--threads", "1", "--parallel", "1"}, args...)
	server := exec.CommandContext(t.Context(), Program(t, "llama-server"), args...)
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context has killed it
	Eventually(t, "llama-server", func() bool {
		response, err := http.Get("http://" + address + "/health")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return "http://" + address
}
