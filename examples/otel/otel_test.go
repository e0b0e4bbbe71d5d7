package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// TestMain is the program itself when a test starts it under the name my-agent.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "my-agent" {
		main()
	}
	os.Exit(testenv.Main(m))
}

// claude stands in for that CLI. It fails with its own shell, and calls one of the loop's tools.
const claude = `cat > /dev/null
call() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"'$1'","name":"'$2'","input":{}}]}}'; }
result() {
  block='{"type":"tool_result","tool_use_id":"'$1'","is_error":'$2',"content":"private"}'
  echo '{"type":"user","message":{"content":['$block']}}'
}
call one Bash; result one true
call two mcp__boucle__ask; my-agent ask "Is this private?" >&2; result two false
echo private > work.txt
echo '{"type":"result","result":"private","total_cost_usd":0.25,"usage":{"input_tokens":120,"output_tokens":30}}'`

// A receiver takes OTLP over HTTP, as a collector does.
type receiver struct {
	mu    sync.Mutex
	spans []*otlp.Span
}

func (c *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collector.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
		http.Error(w, "that is no export of traces", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
}

// lines returns a line for each span, with its parent's name, its status and its attributes.
func (c *receiver) lines() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := map[string]string{}
	for _, span := range c.spans {
		names[string(span.SpanId)] = span.Name
	}
	var b strings.Builder
	for _, span := range c.spans {
		fmt.Fprintf(&b, "[%s] in [%s] %s", span.Name, names[string(span.ParentSpanId)], span.Status.GetCode())
		for _, attribute := range span.Attributes {
			fmt.Fprintf(&b, " %s=%s", attribute.Key, wordsOf(attribute.Value))
		}
		b.WriteString("\n")
	}
	return b.String()
}

func wordsOf(value *common.AnyValue) string {
	switch v := value.Value.(type) {
	case *common.AnyValue_IntValue:
		return fmt.Sprint(v.IntValue)
	case *common.AnyValue_DoubleValue:
		return fmt.Sprint(v.DoubleValue)
	}
	return value.GetStringValue()
}

func run(t *testing.T, endpoint string) string {
	bin := testenv.Dir(t)
	testenv.Script(t, bin, "claude", claude)
	self, err := os.Executable()
	testenv.Must(t, err)
	testenv.Must(t, os.Symlink(self, bin+"/my-agent"))

	cmd := exec.Command(bin+"/my-agent", "run")
	cmd.Dir = testenv.Repo(t, "boucle.toml", "[agent]\nname = 'keeper'\n", "goals/goal.md", "Keep it lit.\n")
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestAnIterationIsExportedAsOneTrace(t *testing.T) {
	spans := &receiver{}
	server := httptest.NewServer(spans)
	defer server.Close()
	run(t, server.URL)

	lines := spans.lines()
	testenv.Contains(t, lines,
		"[hooks start] in [invoke_agent keeper]",
		"[source goals] in [gather]",
		"[chat sonnet] in [invoke_agent keeper] STATUS_CODE_UNSET",
		"gen_ai.operation.name=chat gen_ai.request.model=sonnet",
		"gen_ai.provider.name=anthropic gen_ai.usage.input_tokens=120 gen_ai.usage.output_tokens=30",
		"boucle.cost_usd=0.25",
		"[commit] in [invoke_agent keeper]",
		"[invoke_agent keeper] in [] STATUS_CODE_UNSET gen_ai.operation.name=invoke_agent gen_ai.agent.name=keeper",
		"boucle.outcome=ok")
	testenv.Contains(t, lines, "[execute_tool Bash] in [chat sonnet] STATUS_CODE_ERROR", "gen_ai.tool.call.id=one")
	testenv.Contains(t, lines, "[execute_tool ask] in [chat sonnet] STATUS_CODE_UNSET")
	testenv.Equal(t, "tools", strings.Count(lines, "[execute_tool"), 2)
	testenv.Lacks(t, lines, "private")
}

func TestADeadCollectorFailsNoIteration(t *testing.T) {
	testenv.Contains(t, run(t, "http://"+testenv.FreePort(t)), "the trace was not exported", "ok: iteration")
}
