package boucle

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/boucle-go/boucle/internal/layout"
)

// An Iteration is one pass of the loop, as its parts see it.
//
// Its methods may be called from any goroutine. Hooks and pushers, which run
// one at a time, may also use its fields. Sources and tools run concurrently:
// they change no field, and read the record only through Snapshot. A hook that
// changes the record while a goroutine of its own takes snapshots uses Update.
//
// It marshals as its [Record]. One made by hand, to test a part or to use it
// outside a run, needs Dir, State and Logger.
type Iteration struct {
	Record

	// Dir is the agent folder, as an absolute path.
	Dir string `json:"-"`
	// WorkTrees lists what the model may edit, the agent folder first.
	WorkTrees []WorkTree `json:"-"`
	// DryRun means that the prompt is only being previewed: nothing may be
	// spent, sent or saved.
	DryRun bool `json:"-"`
	// Previous is the last recorded iteration, or nil.
	Previous *Record `json:"-"`
	// State keeps values between iterations.
	State *State `json:"-"`
	// Memory is the agent's memory, or nil.
	Memory MemoryStore `json:"-"`
	// Logger is never nil in an Iteration that the loop made.
	Logger *slog.Logger `json:"-"`
	// Wording says how messages are to name settings and commands.
	Wording Wording `json:"-"`
	// MaxTokens is the budget of the whole prompt, or zero if that is not known.
	MaxTokens int `json:"-"`
	// OnStep, if not nil, is told what the iteration is doing: use [Iteration.ReportStep].
	OnStep func(step string) `json:"-"`

	// Woken is set by a hook, before [StagePreRun], if a person's message waits for the
	// model, and by the loop if a trigger's section does. The loop then ignores a hook's [SkipError] with [ReasonIdle].
	Woken bool `json:"-"`
	// Sections is what the sources returned, from [StagePostContext] on.
	Sections []Section `json:"-"`
	// Prompt is what the model will be sent, from [StagePostContext] on.
	Prompt string `json:"-"`
	// Tools are what the model will be offered. Hooks may add to them.
	Tools []Tool `json:"-"`
	// ModelErr is the runner's error, from [StagePostLLM] on.
	ModelErr error `json:"-"`
	// CommitMessage may be set by a hook at [StagePostLLM]. It takes the place of the model's
	// closing words, of which the first line is the subject of the work's commits, and the rest their body.
	CommitMessage string `json:"-"`
	// Pending is the commit about to be made, during [StagePreCommit].
	Pending *PendingCommit `json:"-"`
	// Unlanded says, during [StageAct], what of the agent's work is not committed
	// or not pushed, from earlier iterations too. It is empty if all of it is.
	Unlanded []string `json:"-"`
	// Receipts is where hooks at [StageAct] list the files that they wrote or
	// removed, relative to Dir. The loop commits and pushes them, and does not
	// count them among the iteration's Changes.
	Receipts []string `json:"-"`
	// ReceiptSubject may be set beside Receipts, to be the subject of their commit.
	ReceiptSubject string `json:"-"`
	// Reminders is where hooks at [StageDone] list what still waits for a person.
	Reminders []Reminder `json:"-"`

	// mu guards Record and secrets.
	mu      sync.Mutex
	secrets []string
}

// A PendingCommit is a commit that the loop is about to make.
type PendingCommit struct {
	// Tree is where.
	Tree WorkTree
	// Paths are the added, changed and removed files, relative to Tree.Dir.
	// A hook removes a path to leave that file out; the file is not touched.
	Paths []string
}

// AddProblem records p, unless an equal problem is already recorded.
func (it *Iteration) AddProblem(p Problem) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if !slices.Contains(it.Problems, p) {
		it.Problems = append(it.Problems, p)
	}
}

// Announce records a, unless an equal announcement is already recorded.
func (it *Iteration) Announce(a Announcement) {
	it.mu.Lock()
	defer it.mu.Unlock()
	isEqual := func(old Announcement) bool { return old.Subject == a.Subject && old.Text == a.Text }
	if !slices.ContainsFunc(it.Announcements, isEqual) {
		it.Announcements = append(it.Announcements, a)
	}
}

// AddProgress says in a few words what the iteration has achieved that no commit
// shows, such as a ticket that a tool has closed. The iteration then does not count
// toward a stall. A tool finds its iteration with [FromContext].
func (it *Iteration) AddProgress(what string) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if !slices.Contains(it.Progress, what) {
		it.Progress = append(it.Progress, what)
	}
}

// ReportStep says in a few words what the iteration is doing from now on, such as
// "running the tests". A part calls it before work that may take a while.
func (it *Iteration) ReportStep(step string) {
	if it.OnStep != nil {
		it.OnStep(step)
	}
}

// AddUsage counts a model call made beside the main one.
func (it *Iteration) AddUsage(u Usage) {
	it.mu.Lock()
	defer it.mu.Unlock()
	it.Usage = it.Plus(u)
}

// Snapshot returns a copy of the record so far.
func (it *Iteration) Snapshot() Record {
	it.mu.Lock()
	defer it.mu.Unlock()
	r := it.Record
	r.Problems = slices.Clone(r.Problems)
	r.Announcements = slices.Clone(r.Announcements)
	r.Progress = slices.Clone(r.Progress)
	r.DeniedTools = slices.Clone(r.DeniedTools)
	r.Sizes = slices.Clone(r.Sizes)
	r.Changes = slices.Clone(r.Changes)
	r.Pushes = slices.Clone(r.Pushes)
	return r
}

// Update lets change alter the record, while no other method reads or writes
// it. Change must not call the iteration's methods.
func (it *Iteration) Update(change func(*Record)) {
	it.mu.Lock()
	defer it.mu.Unlock()
	change(&it.Record)
}

// AddSecret names a value to be kept out of the prompt, the logs and git.
func (it *Iteration) AddSecret(value string) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if value != "" && !slices.Contains(it.secrets, value) {
		it.secrets = append(it.secrets, value)
	}
}

// Secrets returns the values given to [Iteration.AddSecret].
func (it *Iteration) Secrets() []string {
	it.mu.Lock()
	defer it.mu.Unlock()
	return slices.Clone(it.secrets)
}

// A Pull is a move of a work tree to commits that came from elsewhere.
type Pull struct {
	// Iteration is the id of the iteration that made it. AddPull sets it.
	Iteration string `json:"iteration"`
	// From and To are the commits before and after. From is empty on an unborn branch.
	From string `json:"from"`
	To   string `json:"to"`
}

// keptPulls is how many earlier pulls are kept beside a new one.
const keptPulls = 50

// AddPull tells guards that what differs between two commits is not the
// model's doing. A [Pusher] calls it just before it moves a work tree.
func (it *Iteration) AddPull(p Pull) error {
	p.Iteration = it.ID
	var pulls []Pull
	return it.State.Update(layout.PullsKey, &pulls, func() error {
		oldest := max(0, len(pulls)-keptPulls)
		pulls = append(pulls[oldest:], p)
		return nil
	})
}

// Pulls returns the latest pulls, of earlier iterations too.
func (it *Iteration) Pulls() ([]Pull, error) {
	var pulls []Pull
	err := it.State.Load(layout.PullsKey, &pulls)
	return pulls, err
}

type contextKey struct{}

// NewContext returns a context that carries it. The loop passes such a
// context to every part, and so to runners, tools and memory stores.
func NewContext(ctx context.Context, it *Iteration) context.Context {
	return context.WithValue(ctx, contextKey{}, it)
}

// FromContext returns the iteration that ctx carries, or nil.
func FromContext(ctx context.Context) *Iteration {
	it, _ := ctx.Value(contextKey{}).(*Iteration)
	return it
}
