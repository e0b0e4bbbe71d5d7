package boucle

import "time"

// A Record is the lasting account of one iteration. Its JSON form is what
// the log holds and what "boucle run --json" prints.
type Record struct {
	// ID is unique, and begins with the start time in UTC.
	ID string `json:"id"`
	// Agent is the agent's name.
	Agent string `json:"agent"`
	// Started is when the iteration took the lock.
	Started time.Time `json:"started"`
	// Ended is zero while the iteration runs.
	Ended time.Time `json:"ended,omitzero"`
	// Outcome is the outcome so far, until [StageDone].
	Outcome Outcome `json:"outcome"`
	// Reason says why the iteration was skipped or failed.
	Reason Reason `json:"reason"`
	// Detail is Reason in words: the error, or what is being waited for.
	Detail string `json:"detail,omitempty"`
	// NeedsPerson marks a failure that waiting will not fix.
	NeedsPerson bool `json:"needs_person,omitempty"`
	// Problems is everything else that went wrong.
	Problems []Problem `json:"problems,omitempty"`
	// Announcements are what a person is to be told once, without having to act.
	Announcements []Announcement `json:"announcements,omitempty"`
	// Task is the id of the task that the iteration worked on, if it did.
	Task string `json:"task,omitempty"`
	// Model names who answered. It is empty if no model was called.
	Model string `json:"model,omitempty"`
	// Answer is the model's closing words.
	Answer string `json:"answer,omitempty"`
	// DeniedTools names the tools that the model tried and was refused.
	DeniedTools []string `json:"denied_tools,omitempty"`
	// Usage covers every model call, including consultation and screening.
	Usage
	// PromptTokens is the prompt's estimated size.
	PromptTokens int `json:"prompt_tokens,omitempty"`
	// Sizes has a row for each section that was gathered.
	Sizes []SectionSize `json:"sections,omitempty"`
	// Commit is the newest commit of this iteration's work: in the agent
	// folder if that changed, else in the first work tree that did.
	Commit string `json:"commit"`
	// Changes lists the work committed in each work tree.
	Changes []Change `json:"changes,omitempty"`
	// Progress is what the iteration achieved beside its commits: see [Iteration.AddProgress].
	Progress []string `json:"progress,omitempty"`
	// Pushes has a result for each [Pusher] that was called.
	Pushes []PushResult `json:"pushes,omitempty"`
}

// An Outcome is how an iteration ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK      Outcome = "ok"
	OutcomeSkipped Outcome = "skipped"
	OutcomeFailed  Outcome = "failed"
)

// A Reason says why an iteration was skipped or failed. Hooks may use
// reasons of their own.
type Reason string

// Reasons for [OutcomeSkipped].
const (
	ReasonQuota    Reason = "quota"
	ReasonOffHours Reason = "off-hours"
	ReasonBudget   Reason = "budget"
	ReasonPaused   Reason = "paused"
	ReasonIdle     Reason = "idle"
	ReasonStalled  Reason = "stalled"
	ReasonBusy     Reason = "busy"
	// ReasonStopped is for an iteration that a person ended. The model may have been called.
	ReasonStopped Reason = "stopped"
)

// Reasons for [OutcomeFailed].
const (
	ReasonConfig      Reason = "config"
	ReasonState       Reason = "state"
	ReasonAuth        Reason = "auth"
	ReasonBilling     Reason = "billing"
	ReasonTimeout     Reason = "timeout"
	ReasonInterrupted Reason = "interrupted"
	ReasonModel       Reason = "model"
	ReasonHook        Reason = "hook"
	ReasonBranch      Reason = "branch"
	ReasonCommit      Reason = "commit"
	ReasonVerify      Reason = "verify"
	ReasonPush        Reason = "push"
)

// A Problem is trouble that is recorded and, unless it is ForOperator, put to the
// model. It does not by itself fail the iteration.
type Problem struct {
	// Source names the part that met it.
	Source string `json:"source"`
	// Text says what happened and what to do.
	Text string `json:"text"`
	// NeedsPerson makes an alert go out at once.
	NeedsPerson bool `json:"needs_person,omitempty"`
	// Key tells it from its source's other problems. Those with the same Source
	// and Key are one trouble, whatever their text, and are alerted once a day.
	Key string `json:"key,omitempty"`
	// ForOperator keeps it out of every prompt, since the model can do nothing about it.
	ForOperator bool `json:"for_operator,omitempty"`
	// Item is the id of what waits for a person's decision, if the problem only tells of that.
	Item string `json:"item,omitempty"`
}

// An Announcement is news for a person, such as the end of some trouble. An alerter
// sends it once. The model is not told.
type Announcement struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Subject is one short line.
	Subject string `json:"subject"`
	// Text says it in full.
	Text string `json:"text"`
}

// A Reminder tells a person of something that waits for them, and is no trouble, such
// as a question. An alerter sends it at once, and each day for as long as it is listed.
type Reminder struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Item is the id of what waits.
	Item string
	// Subject is one short line.
	Subject string
	// Text says it in full, with what to do.
	Text string
}

// A SectionSize is the measure of one [Section].
type SectionSize struct {
	// Source is the name of the [ContextSource].
	Source string `json:"source"`
	// Title is the section's.
	Title string `json:"title"`
	// Tokens estimates what was sent.
	Tokens int `json:"tokens"`
	// CutTokens estimates what was left out to fit the budget.
	CutTokens int `json:"cut_tokens,omitempty"`
}

// A Change is what an iteration committed in one [WorkTree], counting the
// model's own commits.
type Change struct {
	// Tree is the work tree's name.
	Tree string `json:"tree"`
	// Commit is the newest commit.
	Commit string `json:"commit"`
	// Base is the commit that the work started from, or "" on an unborn branch.
	Base string `json:"base,omitempty"`
	// Paths are the files changed, relative to the work tree. The log keeps
	// the first hundred.
	Paths []string `json:"paths"`
}
