package boucle

import "context"

// A ContextSource contributes sections to the prompt.
type ContextSource interface {
	// Name identifies the source in records and in the prompt.
	Name() string
	// Gather returns the source's sections. It runs concurrently with the
	// other sources and must return when ctx ends. An error does not end the
	// iteration: it becomes one line in the prompt and the record, and any
	// sections returned beside it are still used.
	Gather(ctx context.Context, it *Iteration) ([]Section, error)
}

// A Hook is called at every [Stage] of an iteration, and ignores the stages
// that it has no use for. Hooks run one at a time, in the order given, except
// that a [LastHook] follows the rest. An error keeps the later hooks from that
// stage, unless it is [StageDone].
type Hook interface {
	// Handle returns nil to go on. Before the model is called, a [*SkipError]
	// skips the call and any other error fails the iteration there. Afterwards
	// an error fails the iteration, but its work is still committed, and also
	// pushed. An error that [NeedsPerson] holds it back until a person lets it go.
	Handle(ctx context.Context, stage Stage, it *Iteration) error
}

// An LLMRunner puts one prompt to a model and lets it work. It may be called
// from several goroutines. One that is a [fmt.Stringer] goes by that name, in
// records and in the wait for a usage limit, which a change of name ends.
type LLMRunner interface {
	// Run must return soon after ctx ends, and leave nothing running. With an
	// error it still returns whatever it knows, above all the [Usage].
	//
	// Return a [*QuotaError] to make the loop wait, and wrap [ErrAuth],
	// [ErrBilling] or [ErrUnavailable] where one fits. An empty answer is an
	// error, unless the model has used a tool: see [ErrEmptyAnswer]. The iteration,
	// if there is one, is in ctx: see [FromContext].
	Run(ctx context.Context, req Request) (Response, error)
}

// A MemoryStore is what a loop needs of a memory. Its methods may be called
// from several goroutines. A store that is also a [ToolProvider] chooses the
// tools that the model gets.
type MemoryStore interface {
	// Remember stores e and returns it as stored, with its ID set. It never
	// replaces an earlier entry.
	Remember(ctx context.Context, e Entry) (Entry, error)
	// Recall returns the best matches first. Finding none is not an error.
	Recall(ctx context.Context, q Query) ([]Hit, error)
	// Journal appends a dated note.
	Journal(ctx context.Context, text string) error
}

// A CredentialProvider supplies a secret at the moment it is needed. It may
// be called from several goroutines. One that caches is also a [Rejecter].
type CredentialProvider interface {
	// Credential returns a credential that is valid now. The error wraps
	// [ErrAuth] when only a person can fix it. Pass the secret to
	// [Iteration.AddSecret] if ctx carries an iteration, as [CredentialFunc] does.
	Credential(ctx context.Context) (Credential, error)
}

// A Pusher sends committed work somewhere else. One that is also a [Hook] is
// called before the other hooks at [StagePreRun], which is its chance to pull,
// and after them, but before a [LastHook], at every other stage.
type Pusher interface {
	// Push validates and sends whatever is still unpushed, from earlier
	// iterations too. An error fails the iteration but stops no other Pusher.
	// It is called a second time if there are [Iteration.Receipts].
	Push(ctx context.Context, it *Iteration) (PushResult, error)
}

// A PushResult says what a [Pusher] did.
type PushResult struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name identifies the destination. The default is the Pusher's String, if it has one.
	Name string `json:"name"`
	// Commit is what the destination now holds, if that is known.
	Commit string `json:"commit,omitempty"`
	// Sent is false when there was nothing to send, or it could not be sent.
	Sent bool `json:"sent"`
	// URL leads to the result, such as a pull request.
	URL string `json:"url,omitempty"`
	// Error is set by the loop when Push failed.
	Error string `json:"error,omitempty"`
}

// A Stage is a point in an iteration at which hooks are called. Later
// releases may add stages.
type Stage string

// The stages, in the order in which they come.
const (
	// StageStart follows the lock and precedes everything else, even the
	// commit of what an interrupted run left behind.
	StageStart Stage = "start"
	// StageAdmit decides whether the agent may spend anything at all.
	StageAdmit Stage = "admit"
	// StagePreRun precedes the gathering of context.
	StagePreRun Stage = "pre-run"
	// StagePostContext may change [Iteration.Prompt] and [Iteration.Tools].
	StagePostContext Stage = "post-context"
	// StagePostLLM follows the model call, whether or not that succeeded.
	StagePostLLM Stage = "post-llm"
	// StagePreCommit precedes every commit of the loop's: see
	// [Iteration.Pending]. An error prevents that commit. It also comes before
	// the model call, if the agent folder was edited since the last iteration.
	StagePreCommit Stage = "pre-commit"
	// StagePostCommit comes once, if any of the model's work was committed.
	StagePostCommit Stage = "post-commit"
	// StageAct follows the push, and is the place for outward actions.
	StageAct Stage = "act"
	// StageDone comes once for every recorded iteration. For one that was
	// killed, it comes during the next run, even if it had already begun. The
	// outcome can no longer change.
	StageDone Stage = "done"
)

// A Section is one titled piece of the prompt.
type Section struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Title is a short, single line.
	Title string
	// Text is Markdown. A section without any is left out.
	Text string
	// Trusted marks text written by the operator or the agent itself. All
	// other text is labelled as data and fenced.
	Trusted bool
	// Priority says what is cut first when the prompt is over its budget.
	Priority Priority
	// Volatile marks text that changes with the clock or by the agent's own
	// doing, and so is no reason to wake an agent that has stalled.
	Volatile bool
}

// A Priority ranks a [Section]. Lower ones are cut first, and among equals
// the longest. Values between the named ones are fine.
type Priority int

// The priorities that the bundled sources use.
const (
	PriorityLow    Priority = -10 // recalled memories
	PriorityNormal Priority = 0   // scripts and services
	PriorityHigh   Priority = 10  // the agent's state, and what went wrong
	PriorityGoals  Priority = 20  // goals
	PriorityPerson Priority = 30  // a person's messages, which are cut last
)
