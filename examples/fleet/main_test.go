package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A cluster is a Temporal server, and real worker processes.
type cluster struct {
	t                    testing.TB
	binary, address, dir string
	server               *exec.Cmd
	env                  []string
}

func newCluster(t testing.TB) *cluster {
	c := &cluster{t: t, address: testenv.FreePort(t), dir: testenv.Dir(t)}
	host, port, _ := net.SplitHostPort(c.address)
	c.server = c.spawn(exec.Command(testenv.Program(t, "temporal"), "server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error"), "server")
	c.binary = c.dir + "/fleet"
	testenv.Go(t, ".", "build", "-buildvcs=false", "-o", c.binary, ".")
	c.env = []string{"PATH=" + os.Getenv("PATH"), "TEMPORAL_ADDRESS=" + c.address, "GIT_CONFIG_NOSYSTEM=1", "SHARED=" + c.dir}
	testenv.Eventually(t, "Temporal", func() bool {
		time.Sleep(100 * time.Millisecond)
		_, err := c.try("list")
		return err == nil
	})
	return c
}

func (c *cluster) spawn(cmd *exec.Cmd, name string) *exec.Cmd {
	log, err := os.Create(c.dir + "/" + name + ".log")
	testenv.Must(c.t, err)
	cmd.Stdout, cmd.Stderr = log, log
	testenv.Must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if log.Close(); c.t.Failed() {
			c.t.Logf("%s:\n%s", name, text.Tail(testenv.Read(c.t, log.Name()), 3000))
		}
	})
	return cmd
}

// worker starts one with a home of its own, as on another machine.
func (c *cluster) worker(name string, models int) *exec.Cmd {
	cmd := exec.Command(c.binary, "worker", "-models", fmt.Sprint(models))
	cmd.Env = append(slices.Clone(c.env), "HOME="+c.dir+"/"+name, "WORKER="+name, "LATE_API_KEY="+standin.LateKey)
	return c.spawn(cmd, name)
}

func (c *cluster) try(args ...string) (string, error) {
	cmd := exec.Command(c.binary, args...)
	cmd.Env = c.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c *cluster) fleet(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("fleet %s: %v\n%s", args, err, out)
	}
	return out
}

// remote makes an agent whose model is a shell script, and returns its bare repository.
func (c *cluster) remote(name, model, config string) string {
	work := testenv.Repo(c.t, "model.sh", model, "boucle.toml", "[llm]\ncommand = ['sh', 'model.sh']\npass_env = ['SHARED', 'WORKER']\n[loop]\nstall_after = 0\n"+config)
	testenv.Git(c.t, work, "clone", "--bare", "--template=", ".", c.dir+"/"+name+".git")
	return c.dir + "/" + name + ".git"
}

// await waits until what list says of an agent is as wanted.
func (c *cluster) await(name, what string, ok func(row) bool) row {
	c.t.Helper()
	var rows []row
	testenv.Eventually(c.t, what, func() bool {
		time.Sleep(100 * time.Millisecond)
		testenv.Must(c.t, json.Unmarshal([]byte(c.fleet("list", "-json", name)), &rows))
		return ok(rows[0])
	})
	return rows[0]
}

func (c *cluster) awaitFile(name string) {
	c.t.Helper()
	testenv.Eventually(c.t, name, func() bool { return testenv.Read(c.t, c.dir, name) != "" })
}

func on(worker *exec.Cmd) func(row) bool {
	return func(r row) bool {
		return strings.HasSuffix(r.Worker, fmt.Sprint(":", worker.Process.Pid)) && !r.Last.Ended.IsZero()
	}
}

func drain(t testing.TB, worker *exec.Cmd) {
	testenv.Must(t, worker.Process.Signal(syscall.SIGTERM))
	testenv.Must(t, worker.Wait())
}
