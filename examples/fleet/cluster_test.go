package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

// pollPause keeps a loop that starts a process each time from hogging the machine.
const pollPause = 100 * time.Millisecond

// A cluster is a Temporal server, and real worker processes.
type cluster struct {
	t       testing.TB
	binary  string
	server  *exec.Cmd
	address string
	// dir holds the remotes, the workers' homes and the logs. The agents' scripts
	// know it as $SHARED, and talk to the test through files in it.
	dir string
	env []string
}

// newCluster starts a server. It skips the test if Temporal is not installed.
func newCluster(t testing.TB) *cluster {
	temporal := testenv.Program(t, "temporal")
	address := testenv.FreePort(t)
	dir := testenv.Dir(t)
	c := &cluster{
		t:       t,
		binary:  buildFleet(t),
		address: address,
		dir:     dir,
		env: []string{
			"PATH=" + os.Getenv("PATH"),
			"TEMPORAL_ADDRESS=" + address,
			"GIT_CONFIG_NOSYSTEM=1",
			"SHARED=" + dir,
		},
	}

	ip, port, err := net.SplitHostPort(address)
	testenv.Must(t, err)
	c.server = exec.Command(temporal, "server", "start-dev",
		"--headless", "--ip", ip, "--port", port, "--log-level", "error")
	c.start(c.server, "server")
	testenv.Eventually(t, "Temporal", func() bool {
		time.Sleep(pollPause)
		_, err := c.try("list")
		return err == nil
	})
	return c
}

// buildFleet returns the path of the program. The first test builds it, in the scratch home.
func buildFleet(t testing.TB) string {
	binary := filepath.Join(os.Getenv("HOME"), "fleet")
	if !testenv.Exists(t, binary) {
		testenv.Go(t, ".", "build", "-buildvcs=false", "-o", binary, ".")
	}
	return binary
}

// start runs cmd until the test ends. Its output goes to NAME.log, whose end a failed test shows.
func (c *cluster) start(cmd *exec.Cmd, name string) {
	log, err := os.Create(filepath.Join(c.dir, name+".log"))
	testenv.Must(c.t, err)
	cmd.Stdout = log
	cmd.Stderr = log
	testenv.Must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		// These fail if the test has already ended the process.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		log.Close()
		if c.t.Failed() {
			c.t.Logf("%s:\n%s", name, text.Tail(testenv.Read(c.t, log.Name()), 3000))
		}
	})
}

// worker starts one with a home of its own, as on another machine. Scripts know its name as $WORKER.
func (c *cluster) worker(name string, models int) *exec.Cmd {
	cmd := exec.Command(c.binary, "worker", "-models", strconv.Itoa(models))
	cmd.Env = append(slices.Clone(c.env),
		"HOME="+filepath.Join(c.dir, name),
		"WORKER="+name,
		"LATE_API_KEY="+standin.LateKey)
	c.start(cmd, name)
	return cmd
}

// drain asks a process to stop, and waits until it has done so cleanly.
func (c *cluster) drain(cmd *exec.Cmd) {
	c.t.Helper()
	testenv.Must(c.t, cmd.Process.Signal(syscall.SIGTERM))
	testenv.Must(c.t, cmd.Wait())
}

// try runs a fleet command, and returns all its output.
func (c *cluster) try(args ...string) (string, error) {
	cmd := exec.Command(c.binary, args...)
	cmd.Env = c.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// fleet is like try, for a command that must succeed.
func (c *cluster) fleet(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("fleet %s: %v\n%s", args, err, out)
	}
	return out
}

// remote returns the path of an agent's bare repository.
func (c *cluster) remote(name string) string { return filepath.Join(c.dir, name+".git") }

// makeRemote makes the repository of an agent whose model is a shell script.
func (c *cluster) makeRemote(name, model, config string, files ...string) {
	const baseConfig = `
[llm]
command = ['sh', 'model.sh']
pass_env = ['SHARED', 'WORKER']
[loop]
stall_after = 0
`
	work := testenv.Repo(c.t, append([]string{"model.sh", model, "boucle.toml", baseConfig + config}, files...)...)
	testenv.Git(c.t, work, "clone", "--bare", "--template=", ".", c.remote(name))
}

// deadAfter is for how long the workers of an agent from add may be silent.
const deadAfter = 3 * time.Second

// add makes an agent that runs every second, and returns its remote.
func (c *cluster) add(name, model, config string) string {
	c.makeRemote(name, model, config)
	c.fleet("add", name, c.remote(name), "-every", "1s", "-dead-after", deadAfter.String())
	return c.remote(name)
}

// cloneOn returns where a worker keeps its clone of an agent.
func (c *cluster) cloneOn(worker, name string) clone {
	cacheDir := filepath.Join(c.dir, worker, ".cache", "boucle-fleet")
	return newClone(cacheDir, Agent{Name: name, URL: c.remote(name)})
}

// describe returns what list says of an agent.
func (c *cluster) describe(name string) row {
	c.t.Helper()
	var rows []row
	testenv.Must(c.t, json.Unmarshal([]byte(c.fleet("list", "-json", name)), &rows))
	return rows[0]
}

// await waits until what list says of an agent is as wanted, and returns that.
func (c *cluster) await(name, what string, wanted func(row) bool) row {
	c.t.Helper()
	var r row
	testenv.Eventually(c.t, what, func() bool {
		time.Sleep(pollPause)
		r = c.describe(name)
		return wanted(r)
	})
	return r
}

// awaitFile waits until a script has written something to a file in $SHARED.
func (c *cluster) awaitFile(name string) {
	c.t.Helper()
	testenv.Eventually(c.t, name, func() bool {
		return testenv.Exists(c.t, c.dir, name) && testenv.Read(c.t, c.dir, name) != ""
	})
}

// endedOn returns a condition for await: that worker ran the last iteration.
func endedOn(worker *exec.Cmd) func(row) bool {
	return func(r row) bool {
		return strings.HasSuffix(r.Worker, fmt.Sprint(":", worker.Process.Pid)) && !r.Last.Ended.IsZero()
	}
}
