package schema_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

type paging struct {
	Limit int `json:"limit,omitempty" default:"10"`
}

type line struct {
	Count int `json:"count" enum:"1, 2"`
}

type payment struct {
	paging
	To    string   `json:"to" jsonschema:"who is paid"`
	Units []string `json:"units,omitempty" enum:"EUR,USD"`
	Sum   *float64 `json:"sum,omitempty" minimum:"0" maximum:"10"`
	Lines []line   `json:"lines,omitempty"`
}

func TestForReadsEveryTag(t *testing.T) {
	testenv.Contains(t, string(schema.For[payment]()),
		`"limit":{"type":"integer","default":10}`,
		`"to":{"type":"string","description":"who is paid"}`,
		`"units":{"type":"array","items":{"type":"string","enum":["EUR","USD"]}}`,
		`"sum":{"type":"number","minimum":0,"maximum":10}`,
		`"count":{"type":"integer","enum":[1,2]}`,
		`"required":["to"]`)
	testenv.Contains(t, string(schema.For[struct{}]()), `"properties":{}`)
}

func TestForPanicsWithTheCause(t *testing.T) {
	type badBound struct {
		Name string `maximum:"3"`
	}
	type badChoice struct {
		N int `enum:"one"`
	}
	for cause, derive := range map[string]func() json.RawMessage{
		"use a struct":              schema.For[string],
		"chan int":                  schema.For[struct{ C chan int }],
		"field Name: tag maximum":   schema.For[badBound],
		`field N: tag enum: "one" `: schema.For[badChoice],
	} {
		t.Run(cause, func(t *testing.T) {
			defer func() { testenv.Contains(t, fmt.Sprint(recover()), cause) }()
			derive()
		})
	}
}

func TestCheck(t *testing.T) {
	validator, err := schema.Compile(schema.For[payment]())
	testenv.Must(t, err)
	for _, args := range []string{
		`{"to":"ada"}`,
		`{"To":"ada","SUM":10}`,
		`{"to":"ada","units":null,"sum":null}`,
		`{"to":"ada","units":["USD"],"lines":[{"count":2}]}`,
	} {
		if err := validator.Check(json.RawMessage(args)); err != nil {
			t.Errorf("%s: %v", args, err)
		}
	}
	for args, want := range map[string]string{
		``:                                   `missing properties: ["to"]`,
		`null`:                               `missing properties: ["to"]`,
		`[]`:                                 "type",
		`{"to":null}`:                        `missing properties: ["to"]`,
		`{"to":"ada","sum":10.1}`:            "sum: maximum: 10.1 is greater than 10",
		`{"to":"ada","units":["BTC"]}`:       "BTC does not equal",
		`{"to":"ada","lines":[{"COUNT":3}]}`: "count: enum",
		`{"to":"ada","sum":1,"Sum":99}`:      "are one argument",
		`{"to":"ada","colour":"red"}`:        "colour",
	} {
		testenv.Fails(t, validator.Check(json.RawMessage(args)), want)
	}
}

func TestAKeyInAnotherCaseDoesNotPassALimit(t *testing.T) {
	validator, err := schema.Compile(json.RawMessage(
		`{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"n":{"maximum":10}}}`))
	testenv.Must(t, err)
	testenv.Fails(t, validator.Check(json.RawMessage(`{"N":9999}`)), "n: maximum")
}

func TestARequiredArgumentMayBeNullIfTheSchemaSaysSo(t *testing.T) {
	validator, err := schema.Compile(json.RawMessage(
		`{"type":"object","required":["to"],"properties":{"to":{"type":["null","string"]}}}`))
	testenv.Must(t, err)
	testenv.Must(t, validator.Check(json.RawMessage(`{"to":null}`)))
}

func TestARepeatedKeyDoesNotPassALimit(t *testing.T) {
	type bounded struct {
		N int `json:"n,omitempty" maximum:"10"`
	}
	tool := schema.NewTool("count", "Counts.", func(_ context.Context, b bounded) (boucle.ToolResult, error) {
		return boucle.ToolResult{Text: fmt.Sprint(b.N)}, nil
	})
	result, err := tool.Call(t.Context(), json.RawMessage(`{"n":9999,"n":null}`))
	testenv.Must(t, err)
	testenv.Equal(t, "the number that the tool got", result.Text, "0")
}

func TestAToolWithAnUnusableSchemaIsCalledAndReported(t *testing.T) {
	echo := func(_ context.Context, args struct{ Word string }) (boucle.ToolResult, error) {
		return boucle.ToolResult{Text: args.Word}, nil
	}
	tool := schema.Enforce(boucle.NewTool("echo", "Echoes.", `{"properties":{"word":{"pattern":"(?!x)"}}}`, echo))
	it := &boucle.Iteration{}

	result, err := tool.Call(boucle.NewContext(t.Context(), it), json.RawMessage(`{"word":"heron"}`))

	testenv.Must(t, err)
	testenv.Equal(t, "result", result.Text, "heron")
	testenv.Contains(t, fmt.Sprint(it.Problems), "the arguments of echo are not checked")
}
