package brocaembed_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/broca/brocaembed"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func embed(t *testing.T, opts brocaembed.Options, texts ...string) ([][]float32, error) {
	t.Helper()
	opts.Model = "mini"
	client, err := brocaembed.New(opts)
	if err != nil {
		return nil, err
	}
	return client.Embed(t.Context(), texts)
}

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	server := standin.NewEmbeddings(t)
	for _, path := range []string{"", "/", "/v1", "/v1/ ", "/v1/embeddings"} {
		vectors, err := embed(t, brocaembed.Options{URL: server.URL + path}, "a", "b b")
		testenv.Must(t, err)
		testenv.Equal(t, "the order", slices.Max(vectors[0]) == 1 && slices.Max(vectors[1]) == 2, true)
	}
	for address, want := range map[string]string{
		"localhost:8080":           "no URL",
		"http://me:word@localhost": "holds a login",
		server.URL + "/api":        "404",
	} {
		_, err := embed(t, brocaembed.Options{URL: address}, "a")
		testenv.Fails(t, err, want)
	}
}

func TestATextThatIsTooLongIsSentInHalves(t *testing.T) {
	server := standin.NewEmbeddings(t)
	server.Do(func() { server.MaxWords = 60 })
	opts := brocaembed.Options{URL: server.URL}
	vectors, err := embed(t, opts, "ant", strings.Repeat("ant ", 100)+strings.Repeat("bee ", 100), "bee")
	testenv.Must(t, err)
	ant, bee := slices.Index(vectors[0], 1), slices.Index(vectors[2], 1)
	testenv.Equal(t, "both halves count alike", vectors[1][ant] > 0 && vectors[1][ant] == vectors[1][bee], true)

	// A server that refuses everything is not asked for long.
	server.Do(func() { server.MaxWords = 0 })
	before := server.Requests()
	_, err = embed(t, opts, slices.Repeat([]string{strings.Repeat("ant ", 250)}, 16)...)
	testenv.Fails(t, err, "500", "too large")
	testenv.Equal(t, "requests", server.Requests()-before, 6)
}

func TestTheKeyIsSentAndNeverRepeated(t *testing.T) {
	server := standin.NewEmbeddings(t)
	server.Do(func() { server.Key = "made-up-right-key" })
	opts := brocaembed.Options{URL: server.URL, Credential: credentials.Env("EMBED")}
	t.Setenv("EMBED", "made-up-right-key")
	_, err := embed(t, opts, "a")
	testenv.Must(t, err)

	t.Setenv("EMBED", "made-up-wrong-key")
	_, err = embed(t, opts, "a")
	testenv.Fails(t, err, "401")
	testenv.Lacks(t, err.Error(), "wrong-key")
}
