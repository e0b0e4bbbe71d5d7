package gitpush_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/gitpush"
)

const lfsAttributes = "*.png filter=lfs diff=lfs merge=lfs -text\n"

// lfsPointer stands for an object that nobody has.
var lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("ab", 32) + "\nsize 5\n"

func (r *rig) useLFS() {
	r.t.Helper()
	testenv.Program(r.t, "git-lfs")
	r.git("lfs", "install", "--local")
	r.commit("art/.gitattributes", lfsAttributes)
}

// cloneWithLFS returns a person's clone of the remote, with the content of its LFS files.
func (r *rig) cloneWithLFS() string {
	r.t.Helper()
	clone := testenv.Dir(r.t)
	testenv.Git(r.t, clone, "clone", "file://"+r.remote, ".")
	testenv.Git(r.t, clone, "lfs", "install", "--local")
	testenv.Git(r.t, clone, "lfs", "pull")
	return clone
}

func TestLFSObjectsGoWithTheirCommits(t *testing.T) {
	for _, remote := range []string{"origin", "a path"} {
		t.Run(remote, func(t *testing.T) {
			r := newOriginRig(t)
			if remote != "origin" {
				r.git("remote", "remove", "origin")
				r.URL = r.remote
			}
			r.useLFS()
			r.Verify = []string{"grep second art/a.png"}
			r.commit("art/a.png", "first")
			r.commit("art/a.png", "second")
			r.pushSends()
			testenv.Contains(t, r.onRemote("main:art/a.png"), "oid sha256:")

			clone := r.cloneWithLFS()
			testenv.Git(t, clone, "lfs", "fetch", "--all")
			testenv.Equal(t, "the picture", testenv.Read(t, clone, "art/a.png"), "second")

			// A person's picture arrives through a merge.
			testenv.Write(t, clone, "art/b.png", "theirs")
			testenv.Git(t, clone, "add", "-A")
			testenv.Git(t, clone, "commit", "-m", "By a person")
			testenv.Git(t, clone, "push")
			r.commit("art/c.png", "ours")
			r.pushSends()
			testenv.Equal(t, "their picture", testenv.Read(t, r.Dir, "art/b.png"), "theirs")
			testenv.Equal(t, "our picture", testenv.Read(t, r.cloneWithLFS(), "art/c.png"), "ours")
			testenv.Equal(t, "status", r.git("status", "--short"), "")
		})
	}
}

func TestLFSObjectsGoToARemoteThatWasCreatedAgain(t *testing.T) {
	r := newOriginRig(t)
	r.useLFS()
	r.commit("art/a.png", "picture")
	r.pushSends()
	r.git("push", "origin", "main:other")
	testenv.Must(t, os.RemoveAll(r.remote))
	r.git("init", "--bare", r.remote)
	r.rejoin()
	r.pushSends()
	testenv.Equal(t, "the picture", testenv.Read(t, r.cloneWithLFS(), "art/a.png"), "picture")
}

func TestAPointerWithoutItsObjectIsNotPushed(t *testing.T) {
	r := newOriginRig(t)
	r.useLFS()
	r.git("config", "lfs.allowincompletepush", "true")
	r.commit("art/a.png", lfsPointer)
	failure := r.pushFails("neither this repository nor the remote has", "art/a.png")
	testenv.Equal(t, "needs a person", failure.NeedsPerson, true)
}

func TestPointersAreNotPushedWithoutGitLFS(t *testing.T) {
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	dir := testenv.Repo(t, "art/.gitattributes", lfsAttributes, "art/a.png", lfsPointer)
	bin := testenv.Dir(t)
	testenv.Script(t, bin, "git-lfs", "exit 127")
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))

	_, err := gitpush.Pusher{Dir: dir, URL: remote}.Push(t.Context(), &boucle.Iteration{})
	testenv.Fails(t, err, "git-lfs cannot be run: install it")
	testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), true)
	testenv.Equal(t, "the remote", testenv.Git(t, remote, "for-each-ref"), "")
}

func TestLFSObjectsAreSentWithTheCredential(t *testing.T) {
	r := newRig(t)
	r.useLFS()
	credential, err := r.Credential.Credential(t.Context())
	testenv.Must(t, err)
	r.Credential = fixedCredential(credential.Secret())
	server := newLFSServer(t, r.hub.URL, credential.Secret())
	r.URL = strings.Replace(r.URL, r.hub.URL, server.URL, 1)

	r.commit("art/a.png", "picture")
	r.pushSends()
	_, stored := server.uploads.Load("picture")
	testenv.Equal(t, "the object is stored", stored, true)

	// A commit cannot have the token sent to another server.
	other := newLFSServer(t, r.hub.URL, credential.Secret())
	r.commit(".lfsconfig", "[lfs]\nurl = "+other.URL+"/acme/site.git/info/lfs\n", "art/b.png", "another")
	r.pushFails("the Git LFS objects could not be sent")
}

// An lfsServer takes LFS uploads from whoever has the token, and passes all else to a stand-in GitHub.
type lfsServer struct {
	*httptest.Server
	// uploads has the content of each object as a key.
	uploads sync.Map
}

func newLFSServer(t *testing.T, hubURL, token string) *lfsServer {
	hub, err := url.Parse(hubURL)
	testenv.Must(t, err)
	server := &lfsServer{}
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(hub))
	mux.HandleFunc("/acme/site.git/info/lfs/", http.NotFound)
	mux.HandleFunc("POST /acme/site.git/info/lfs/objects/batch", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		var batch struct {
			Objects []map[string]any `json:"objects"`
		}
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			t.Error(err)
		}
		for _, object := range batch.Objects {
			object["actions"] = map[string]any{"upload": map[string]string{"href": server.URL + "/upload"}}
		}
		w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		if err := json.NewEncoder(w).Encode(batch); err != nil {
			t.Error(err)
		}
	})
	mux.HandleFunc("PUT /upload", func(_ http.ResponseWriter, r *http.Request) {
		content, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		server.uploads.Store(string(content), true)
	})
	server.Server = httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}
