package outbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

type payment struct {
	To   string `json:"to"`
	Unit string `json:"unit,omitempty" enum:"EUR"`
	N    int    `json:"n,omitempty" maximum:"10"`
}

const (
	paymentSchema = `{"type":"object","required":["to"],"properties":{
		"to":{"type":"string"},
		"unit":{"enum":["EUR"]},
		"n":{"type":"integer","maximum":10}}}`
	goodPayment = `{"to":"ada","unit":"EUR","n":10}`
)

// badPayments maps arguments that the schema does not allow to the rule that they break.
var badPayments = map[string]string{
	`{"n":1}`:                   "required",
	`{"to":"ada","unit":"BTC"}`: "enum",
	`{"to":"ada","n":9999}`:     "maximum",
	`{"to":"ada","N":9999}`:     "maximum",
}

// A bank counts the payments that reach it. It offers the kind "pay", made in
// each of the three ways.
type bank struct{ payments int }

func (b *bank) pay(context.Context, string, payment) (string, error) {
	b.payments++
	return "Paid.", nil
}

func (b *bank) derivedKind() outbox.Kind { return outbox.KindFor("pay", "Pays.", nil, b.pay) }

func (b *bank) typedKind(schema string) outbox.Kind {
	return outbox.NewKind("pay", "Pays.", schema, nil, b.pay)
}

func (b *bank) handMadeKind(schema string) outbox.Kind {
	send := func(ctx context.Context, a outbox.Action) (string, error) { return b.pay(ctx, a.ID, payment{}) }
	return outbox.Kind{Name: "pay", Schema: json.RawMessage(schema), Send: send}
}

// A wayIn asks box for a payment, and returns why that is refused.
type wayIn func(t *testing.T, box outbox.Outbox, it *boucle.Iteration, args string) error

var waysIn = map[string]wayIn{
	"tool":  byTool,
	"Queue": byQueue,
	"Send":  bySend,
	"file":  byFile,
}

func byTool(t *testing.T, box outbox.Outbox, it *boucle.Iteration, args string) error {
	testenv.Must(t, box.Handle(t.Context(), boucle.StagePostContext, it))
	_, err := it.Tools[0].Call(t.Context(), json.RawMessage(args))
	return err
}

func byQueue(_ *testing.T, box outbox.Outbox, it *boucle.Iteration, args string) error {
	_, err := box.Queue(it, request("pay", args))
	return err
}

func bySend(t *testing.T, box outbox.Outbox, it *boucle.Iteration, args string) error {
	_, err := box.Send(t.Context(), it, request("pay", args))
	return err
}

func byFile(t *testing.T, box outbox.Outbox, it *boucle.Iteration, args string) error {
	testenv.Write(t, it.Dir, someFile, actionFile("pay", args))
	actions, err := box.List(it)
	testenv.Must(t, err)
	if actions[0].State == outbox.Invalid {
		return errors.New(actions[0].Detail)
	}
	return nil
}

// askAndAct asks for a payment in a new agent folder, and then lets the outbox send.
func askAndAct(t *testing.T, ask wayIn, kind outbox.Kind, args string) (*boucle.Iteration, error) {
	box := outbox.Outbox{Kinds: []outbox.Kind{kind}}
	it := newIteration(t)
	refusal := ask(t, box, it, args)
	testenv.Must(t, box.Handle(t.Context(), boucle.StageAct, it))
	return it, refusal
}

func TestTheSchemaIsEnforcedOnEveryWayIn(t *testing.T) {
	for name, ask := range waysIn {
		t.Run(name, func(t *testing.T) {
			b := &bank{}
			kinds := []outbox.Kind{b.derivedKind(), b.typedKind(paymentSchema), b.handMadeKind(paymentSchema)}
			for _, kind := range kinds {
				b.payments = 0
				for args, rule := range badPayments {
					_, refusal := askAndAct(t, ask, kind, args)
					testenv.Fails(t, refusal, "arguments of pay", rule)
				}
				testenv.Equal(t, "bad payments", b.payments, 0)

				_, refusal := askAndAct(t, ask, kind, goodPayment)
				testenv.Must(t, refusal)
				testenv.Equal(t, "good payments", b.payments, 1)
			}
		})
	}
}

func TestATypedKindEnforcesItsSchemaWithoutAnOutbox(t *testing.T) {
	b := &bank{}
	for _, kind := range []outbox.Kind{b.derivedKind(), b.typedKind(paymentSchema)} {
		for args, rule := range badPayments {
			_, err := kind.Check(request("pay", args))
			testenv.Fails(t, err, rule)

			_, err = kind.Send(t.Context(), outbox.Action{Request: request("pay", args)})
			testenv.Fails(t, err, rule)
			testenv.Equal(t, "refused", errors.Is(err, outbox.ErrRefused), true)
		}
	}
	testenv.Equal(t, "payments", b.payments, 0)
}

func TestARepeatedKeyCarriesNoValuePastTheSchema(t *testing.T) {
	repeated := request("pay", `{"n":9999,"n":null,"to":"ada"}`)

	echoAmount := func(_ context.Context, _ string, p payment) (string, error) { return fmt.Sprint(p.N), nil }
	typed := outbox.KindFor("pay", "Pays.", nil, echoAmount)
	amount, err := typed.Send(t.Context(), outbox.Action{Request: repeated})
	testenv.Must(t, err)
	testenv.Equal(t, "the amount", amount, "0")

	echoArgs := func(_ context.Context, a outbox.Action) (string, error) { return string(a.Args), nil }
	handMade := outbox.Kind{Name: "pay", Schema: typed.Schema, Send: echoArgs}
	args, err := outbox.Outbox{Kinds: []outbox.Kind{handMade}}.Send(t.Context(), newIteration(t), repeated)
	testenv.Must(t, err)
	testenv.Equal(t, "the arguments", args, `{"n":null,"to":"ada"}`)
}

func TestASchemaThatCannotBeCompiledIsReportedAndStopsNothing(t *testing.T) {
	const lookahead = `{"properties":{"to":{"pattern":"(?!x)"}}}` // Go's regexp has none
	for name, ask := range waysIn {
		t.Run(name, func(t *testing.T) {
			b := &bank{}
			it, refusal := askAndAct(t, ask, b.typedKind(lookahead), goodPayment)
			testenv.Must(t, refusal)
			testenv.Equal(t, "payments", b.payments, 1)
			testenv.Equal(t, "problems", len(it.Problems), 1)
			testenv.Contains(t, fmt.Sprint(it.Problems), "the arguments of pay are not checked")
		})
	}
}

// The schema's many unused definitions make compiling it by far the largest
// cost of a listing, so the allocations show how often that happens.
func TestALongQueueCompilesItsSchemaOnce(t *testing.T) {
	var definitions []string
	for i := range 200 {
		definitions = append(definitions, fmt.Sprintf(`"unused%d":{"type":"string"}`, i))
	}
	schema := `{"$defs":{` + strings.Join(definitions, ",") + `}}`
	box := outbox.Outbox{Kinds: []outbox.Kind{new(bank).typedKind(schema)}}
	allocationsToList := func(length int) float64 {
		it := newIteration(t)
		for range length {
			testenv.Write(t, it.Dir, "actions/"+uuid.NewString()+".json", actionFile("pay", goodPayment))
		}
		return testing.AllocsPerRun(1, func() {
			actions, err := box.List(it)
			testenv.Must(t, err)
			testenv.Equal(t, "actions", len(actions), length)
		})
	}

	short := allocationsToList(1)
	long := allocationsToList(20)
	if long > 5*short {
		t.Errorf("listing 20 actions took %v allocations, and listing one took %v", long, short)
	}
}

func bundledKinds() []outbox.Kind {
	late := outbox.Late{Accounts: map[string]string{"twitter": "A"}}
	return append(outbox.Linear{Team: "BOU"}.Kinds(), late.Kind())
}

func TestWhatTheCommandLineQueuesIsValid(t *testing.T) {
	box := outbox.Outbox{Kinds: bundledKinds()}
	requests := []outbox.Request{
		request("linear_create", `{"assignee":"","description":"","team":"","title":"Which oil?"}`),
		request("linear_comment", `{"issue":"BOU-1","reply_to":"","text":"Done."}`),
		request("linear_move", `{"issue":"BOU-1","state":"Done"}`),
		request("linear_dismiss", `{"comment":"`+someID+`"}`),
		request("post", `{"text":"News.","to":["x"]}`),
		request("post", `{"text":"News.","to":["x"],"thread":null,"subreddit":"","title":"","reply_to":""}`),
	}
	for _, r := range requests {
		actions, err := box.List(newIteration(t, someFile, actionFile(r.Kind, string(r.Args))))
		testenv.Must(t, err)
		if actions[0].State == outbox.Invalid {
			t.Errorf("%s %s is invalid: %s", r.Kind, r.Args, actions[0].Detail)
		}
	}
}

func TestTheBundledKindsOfferTheReleasedArguments(t *testing.T) {
	// A star marks an argument that is required, and its description follows in brackets.
	want := map[string]string{
		"linear_comment": "issue*(such as BOU-55) reply_to() text*()",
		"linear_create":  "assignee(a name or e-mail address) description() team() title*()",
		"linear_move":    "issue*(such as BOU-55) state*()",
		"linear_dismiss": "comment*(its id)",
		"post": "reply_to(the id of a post to answer) subreddit() text*() " +
			"thread(further posts that follow the text) title(for Reddit) to*()",
	}
	for _, kind := range bundledKinds() {
		var schema struct {
			Required   []string
			Properties map[string]struct{ Description string }
		}
		testenv.Must(t, json.Unmarshal(kind.Schema, &schema))
		var arguments []string
		for name, property := range schema.Properties {
			if slices.Contains(schema.Required, name) {
				name += "*"
			}
			arguments = append(arguments, name+"("+property.Description+")")
		}
		slices.Sort(arguments)
		testenv.Equal(t, kind.Name, strings.Join(arguments, " "), want[kind.Name])
	}
}
