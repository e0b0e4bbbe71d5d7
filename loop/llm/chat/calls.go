package chat

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/permit"
	"github.com/boucle-go/boucle/internal/schema"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/llm/toolbox"
)

const (
	// maxSameFailures is how often one call may fail, with nothing changed in between.
	maxSameFailures = 4
	// maxResultBytes bounds the result of any tool.
	maxResultBytes = 100_000
	// maxQuotedBytes bounds what a message quotes of the model's words or a tool's.
	maxQuotedBytes = 200
	// callIDLength is the one that Mistral's models insist on.
	callIDLength = 9
)

// offer returns the tools, in an order that is the same in every call, for the provider's cache.
func (r *run) offer() []boucle.Tool {
	box := r.runner.Toolbox
	if endpoint, ok := r.runner.Model.(*Endpoint); ok && endpoint.Credential != nil {
		box.Withhold = append(slices.Clone(box.Withhold), endpoint.Credential)
	}
	// A token is about four bytes, so one result then takes an eighth of the context.
	if box.MaxResultBytes == 0 {
		box.MaxResultBytes = min(r.runner.ContextTokens/2, toolbox.DefaultMaxResultBytes)
	}
	tools := box.Tools(r.req)
	for _, tool := range r.req.Tools {
		if permit.Rules(box.AllowedTools).AllowsOwn(tool.Name) {
			tool = schema.Enforce(tool)
			tool.Schema = withProperties(tool.Schema)
			tools = append(tools, tool)
		}
	}
	return tools
}

// withProperties completes the schema of a tool without arguments, which some providers would refuse.
func withProperties(raw json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil || fields == nil {
		fields = map[string]json.RawMessage{}
	}
	if fields["properties"] != nil {
		return raw
	}
	fields["type"] = json.RawMessage(`"object"`)
	fields["properties"] = json.RawMessage(`{}`)
	completed, _ := json.Marshal(fields) // each field is valid JSON
	return completed
}

// runCalls fills in the results of a reply's calls, one after the other, since a later one
// may count on an earlier. It leaves each call fit to be sent back.
func (r *run) runCalls(ctx context.Context, reply *Reply) error {
	reply.Calls = slices.Clone(reply.Calls)
	var stop error
	for i := range reply.Calls {
		call := &reply.Calls[i]
		written := string(bytes.TrimSpace(call.Args))
		if written == "" && !reply.CutOff {
			written = "{}"
		}
		r.repair(call, written, reply.Calls[:i])
		if stop == nil && ctx.Err() != nil {
			stop = fmt.Errorf("%s was stopped: %w", r.runner, context.Cause(ctx))
		}
		if stop != nil {
			continue
		}
		r.report(boucle.Event{Tool: call.Name, Text: written, CallID: call.ID})
		started := time.Now()
		result, err := r.callTool(ctx, call.Name, written, reply.CutOff)
		if err != nil {
			result = "Error: " + err.Error()
		}
		call.Failed = err != nil
		call.Result = cmp.Or(text.Head(result, maxResultBytes), "[The tool returned nothing.]")
		r.report(boucle.Event{CallID: call.ID, Result: &boucle.CallResult{
			Tool:     call.Name,
			Text:     result,
			Failed:   call.Failed,
			Duration: time.Since(started),
		}})
		stop = r.countFailure(call, written)
	}
	return stop
}

// repair gives a call what a provider insists on. It would refuse the whole conversation for
// an id that is missing or repeated, or for arguments that are no object.
func (r *run) repair(call *Call, written string, earlier []Call) {
	hasID := func(other Call) bool { return other.ID == call.ID }
	usesID := func(reply Reply) bool { return slices.ContainsFunc(reply.Calls, hasID) }
	if call.ID == "" || slices.ContainsFunc(earlier, hasID) || slices.ContainsFunc(r.conversation.Replies, usesID) {
		call.ID = rand.Text()[:callIDLength]
	}
	call.Name = cmp.Or(text.Line(call.Name, maxQuotedBytes), "unnamed")
	call.Args = json.RawMessage(written)
	if !isObject(written) {
		call.Args = json.RawMessage("{}")
	}
}

func isObject(s string) bool { return strings.HasPrefix(s, "{") && json.Valid([]byte(s)) }

func (r *run) callTool(ctx context.Context, name, args string, wasCutOff bool) (string, error) {
	tool, isKnown := r.tool(name)
	switch {
	case !isKnown:
		return "", r.unknownToolError(name)
	case !isObject(args) && wasCutOff:
		return "", errors.New("your reply was cut off in these arguments, so nothing was run: do it in smaller steps")
	case !isObject(args):
		return "", fmt.Errorf("the arguments are not one valid JSON object, so nothing was run: %s",
			text.Head(args, maxQuotedBytes))
	}
	var result boucle.ToolResult
	err := panics.Catch(func() (err error) {
		result, err = tool.Call(ctx, json.RawMessage(args))
		return err
	})
	if errors.Is(err, toolbox.ErrDenied) {
		r.addDenied(name)
	}
	return cmp.Or(result.Text, string(result.Data)), err
}

func (r *run) tool(name string) (boucle.Tool, bool) {
	i := slices.IndexFunc(r.conversation.Tools, func(tool boucle.Tool) bool { return tool.Name == name })
	if i < 0 {
		return boucle.Tool{}, false
	}
	return r.conversation.Tools[i], true
}

// unknownToolError also notes a tool as denied if a rule would have allowed it.
func (r *run) unknownToolError(name string) error {
	withAll := toolbox.Box{AllowedTools: append(permit.OrDefault(nil), "Bash")}
	isNamed := func(tool boucle.Tool) bool { return tool.Name == name }
	if slices.ContainsFunc(slices.Concat(withAll.Tools(r.req), r.req.Tools), isNamed) {
		r.addDenied(name)
	}
	if len(r.conversation.Tools) == 0 {
		return errors.New("you have no tools: answer in words")
	}
	var names []string
	for _, tool := range r.conversation.Tools {
		names = append(names, tool.Name)
	}
	return fmt.Errorf("you have no tool %q: use one of %s", name, strings.Join(names, ", "))
}

func (r *run) addDenied(name string) {
	if !slices.Contains(r.resp.DeniedTools, name) {
		r.resp.DeniedTools = append(r.resp.DeniedTools, name)
	}
}

// countFailure stops a model that repeats one failing call. A test that fails again after
// an edit is no repeat, so any call that has changed something starts the count anew.
func (r *run) countFailure(call *Call, written string) error {
	if !call.Failed {
		if tool, _ := r.tool(call.Name); tool.Effect != boucle.ToolReads {
			clear(r.failures)
		}
		return nil
	}
	if isObject(written) {
		written = schema.Canonical(call.Args)
	}
	key := call.Name + " " + written
	r.failures[key]++
	if r.failures[key] >= maxSameFailures {
		return fmt.Errorf("%s was stopped, since it made the same failing call of %s %d times: %s",
			r.runner, call.Name, maxSameFailures, text.Line(r.redact(call.Result), maxQuotedBytes))
	}
	if r.failures[key] > 1 {
		call.Result += "\nThis same call has failed before. Do something else, or you will be stopped."
	}
	return nil
}

// looksLikeACall reports whether an answer is a tool call that the server has not recognised.
func (r *run) looksLikeACall(answer string) bool {
	if len(r.conversation.Tools) == 0 {
		return false
	}
	answer = strings.TrimSpace(strings.TrimPrefix(strings.Trim(answer, "` \n"), "json"))
	if strings.HasSuffix(answer, "</tool_call>") || strings.HasPrefix(answer, "<function=") {
		return true
	}
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if err := json.Unmarshal([]byte(answer), &call); err != nil {
		return false
	}
	_, isKnown := r.tool(call.Name)
	return isKnown && (call.Arguments != nil || call.Parameters != nil)
}
