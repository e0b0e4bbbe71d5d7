package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
)

// Each tool has one argument beside those of its kind, which sets [Request.AfterPush].
const (
	afterPushArg    = "after_push"
	afterPushSchema = `{"type":"boolean","description":"wait until this iteration's work is pushed"}`
)

// A jsonObject is an object whose values are passed on unread.
type jsonObject map[string]json.RawMessage

// offerTools gives the model a tool for each kind.
func (o Outbox) offerTools(it *boucle.Iteration) error {
	for _, k := range o.Kinds {
		tool, err := o.tool(it, k)
		if err != nil {
			return err
		}
		it.Tools = append(it.Tools, tool)
	}
	return nil
}

// tool returns the tool that queues actions of the kind k.
func (o Outbox) tool(it *boucle.Iteration, k Kind) (boucle.Tool, error) {
	argsSchema, err := schemaWithAfterPush(k)
	if err != nil {
		return boucle.Tool{}, err
	}
	description := k.Description + " It is sent after this iteration."
	if k.NeedsApproval {
		description = k.Description + " It is sent after this iteration, once a person approves."
	}
	call := func(_ context.Context, args jsonObject) (boucle.ToolResult, error) {
		return o.queueCall(it, k.Name, args)
	}
	return schema.Enforce(boucle.NewTool(k.Name, description, string(argsSchema), call)), nil
}

// schemaWithAfterPush returns the schema of k's tool.
func schemaWithAfterPush(k Kind) (json.RawMessage, error) {
	var root jsonObject
	if err := json.Unmarshal(k.Schema, &root); err != nil || root == nil {
		return nil, fmt.Errorf("the schema of the action %s is not a JSON object", k.Name)
	}
	var properties jsonObject
	if err := json.Unmarshal(root["properties"], &properties); err != nil || properties == nil {
		properties = jsonObject{} // the schema names none
	}
	properties[afterPushArg] = json.RawMessage(afterPushSchema)
	encoded, err := json.Marshal(properties)
	if err != nil {
		return nil, err
	}
	root["properties"] = encoded
	return json.Marshal(root)
}

// queueCall queues what a call of a kind's tool asks for.
func (o Outbox) queueCall(it *boucle.Iteration, kindName string, args jsonObject) (boucle.ToolResult, error) {
	afterPush := string(args[afterPushArg]) == "true"
	delete(args, afterPushArg)
	kindArgs, err := json.Marshal(args)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	a, err := o.Queue(it, Request{Kind: kindName, Args: kindArgs, AfterPush: afterPush})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	data, err := json.Marshal(a)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	summary := fmt.Sprintf("Queued as %s (%s). %s", a.ID, a.State, a.Detail)
	return boucle.ToolResult{Text: strings.TrimSpace(summary), Data: data}, nil
}
