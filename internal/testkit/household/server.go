package household

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A Server is a running "boucle serve".
type Server struct {
	// Link is what it has printed. URL is that without the path and the Token.
	Link, URL, Token string
	Cmd              *exec.Cmd

	t       testing.TB
	logFile string
}

// Serve starts a server on a free port, and returns once it attends to each of the given agents.
func (h *Home) Serve(agents ...*Agent) *Server {
	h.t.Helper()
	s := Start(h.t, h.Command("serve", "--port", "0"))
	for _, a := range agents {
		a.AwaitStatus(`"attended": true`)
	}
	return s
}

// Start starts a command that serves, and returns once that has printed its link. It is stopped with the test.
func Start(t testing.TB, cmd *exec.Cmd) *Server {
	t.Helper()
	s := &Server{Cmd: cmd, t: t, logFile: filepath.Join(testenv.Dir(t), "log")}
	log, err := os.Create(s.logFile)
	testenv.Must(t, err)
	defer log.Close()
	cmd.Stderr = log
	stdout, err := cmd.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState != nil {
			return // the test has ended it
		}
		_ = s.Stop() // it may have died
		if t.Failed() {
			t.Logf("the server has logged:\n%s", s.Log())
		}
	})

	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the server has printed no link: %v\n%s", err, s.Log())
	}
	s.Link = strings.TrimSpace(line)
	link, err := url.Parse(s.Link)
	testenv.Must(t, err)
	s.URL = "http://" + link.Host
	s.Token = link.Query().Get("token")
	return s
}

// Stop interrupts the server, and returns the error with which it has ended.
func (s *Server) Stop() error {
	if err := s.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return s.Cmd.Wait()
}

// Log returns the server's standard error so far.
func (s *Server) Log() string { return testenv.Read(s.t, s.logFile) }

// Do sends a request with the token, and returns the status code and the body of the reply.
func (s *Server) Do(method, path, body string) (int, string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	testenv.Must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl has it
	response, err := http.DefaultClient.Do(request)
	testenv.Must(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	testenv.Must(s.t, err)
	return response.StatusCode, string(reply)
}

// Get returns a page that has to be there.
func (s *Server) Get(path string) string {
	s.t.Helper()
	code, page := s.Do(http.MethodGet, path, "")
	if code != http.StatusOK {
		s.t.Fatalf("GET %s: %d: %s", path, code, page)
	}
	return page
}

// Wake sends a webhook that has to be accepted, and returns the reply.
func (s *Server) Wake(agent, body string) string {
	s.t.Helper()
	code, reply := s.Do(http.MethodPost, "/agents/"+agent+"/wake", body)
	if code != http.StatusAccepted {
		s.t.Fatalf("the webhook for %s: %d: %s", agent, code, reply)
	}
	return reply
}
