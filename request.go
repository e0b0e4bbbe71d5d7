package boucle

import "io"

// A Request is one call of a model. Only Prompt is required.
type Request struct {
	// Prompt is the assembled context, or the question.
	Prompt string
	// System is the agent's identity.
	System string
	// Dir is the folder to work in.
	Dir string
	// WorkTrees are further folders that the model may edit.
	WorkTrees []WorkTree
	// Tools are offered to the model, beside any that the runner has itself.
	Tools []Tool
	// AnswerOnly asks for a plain answer: the model must not change anything.
	AnswerOnly bool
	// MaxCostUSD stops the call once it has cost this much, if the runner can
	// tell. The loop itself ends the call's context once an [Event] reports a
	// higher cost. Zero means no limit.
	MaxCostUSD float64
	// Env holds variables, as "NAME=value", for each program that the runner
	// starts for the model. With them the loop can tell the model's use of git
	// from a person's, and put right what would otherwise have to wait for one.
	Env []string
	// Transcript, if not nil, takes the raw exchange for the log.
	Transcript io.Writer
	// OnEvent, if not nil, is told of progress: use [Request.Report].
	OnEvent func(Event)
}

// Report passes e to r.OnEvent, if there is one.
func (r Request) Report(e Event) {
	if r.OnEvent != nil {
		r.OnEvent(e)
	}
}

// A Response is what a model call came to.
type Response struct {
	// Text is the model's closing words.
	Text string
	// Model names who answered.
	Model string
	// Usage is what the call consumed.
	Usage Usage
	// DeniedTools names the tools that the model tried and was refused.
	DeniedTools []string
	// Warnings are things that the operator should know about the call.
	Warnings []string
	// Limit, if not nil, is a usage limit that this call has reached without being
	// refused. The call stands, and the runner gets no other before Limit.ResetAt.
	Limit *QuotaError
}

// Usage is what one or more model calls consumed.
type Usage struct {
	// InputTokens includes those read from or written to a cache.
	InputTokens int64 `json:"input_tokens"`
	// OutputTokens is what the model wrote.
	OutputTokens int64 `json:"output_tokens"`
	// CostUSD is the known price. It is a lower bound if Unpriced is set.
	CostUSD float64 `json:"cost_usd"`
	// Unpriced says that a call was made whose price is not known.
	Unpriced bool `json:"unpriced,omitempty"`
	// EstimatedUSD is what such calls are taken to have cost, where their runner
	// can estimate that. It is not part of CostUSD, and a daily budget counts both.
	EstimatedUSD float64 `json:"estimated_usd,omitempty"`
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		InputTokens:  u.InputTokens + v.InputTokens,
		OutputTokens: u.OutputTokens + v.OutputTokens,
		CostUSD:      u.CostUSD + v.CostUSD,
		Unpriced:     u.Unpriced || v.Unpriced,
		EstimatedUSD: u.EstimatedUSD + v.EstimatedUSD,
	}
}

// A WorkTree is a folder, usually in a git repository, that the model may
// edit. The loop guards each of them as it does the agent folder. Unless it is Own, the
// loop commits there only what changed during the iteration.
type WorkTree struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name identifies it in records. The agent folder's is [AgentTree].
	Name string
	// Dir is its path.
	Dir string
	// Closed is set by the loop if the model is not to edit it in this iteration,
	// as when a person's branch is checked out there.
	Closed bool
	// Own marks a checkout that no person works in, such as a task's. All that is uncommitted
	// there is the agent's work, and the subjects of its commits get no prefix. The model starts
	// in the first such work tree, and has the agent folder among [Request.WorkTrees].
	Own bool
}

// AgentTree is the [WorkTree] name of the agent folder.
const AgentTree = "agent"
