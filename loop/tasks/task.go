package tasks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

// A Task is a piece of work that ends. Only ID and Title are required.
type Task struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is short, and no task of another source has it.
	ID string
	// Title is one line.
	Title string
	// Text is the task in full, as Markdown of up to 64 KiB. If it changes, the model is told.
	Text string
	// Trusted marks text that the operator or the agent has written. Any other is fenced in the prompt.
	Trusted bool
	// Link is where a person can read it: a URL, or a path in the agent folder.
	Link string
	// Repo names where the work is to be done: a [Repo] or, for work without a branch, one of the
	// loop's work trees. The default is the queue's first Repo, or else the agent folder.
	Repo string
	// Priority puts it before the tasks with a lower one. Zero is normal.
	Priority int
	// After has the ids of the tasks that must be done before it starts.
	After []string
	// Closing starts the body of its pull request, as "Closes #7" does.
	Closing string
	// Request, if set, is any word that changes when a person asks for the task anew, such as the time
	// at which they labelled it. A task that has ended then starts anew, and not when it is edited.
	Request string
	// Err says why it cannot be worked on, and what a person can do about that.
	Err error

	// file is the content of its file, if it is one of those in tasks/.
	file string
	// addedByModel says that the tool task_add made it.
	addedByModel bool
}

// The values of [Task.Priority] that a task's file gives by a word. A file may also give a rank, as trackers
// do: 1 is urgent, 2 is high, and each further one is a step lower, down to 999, which is just above normal.
const (
	PriorityUrgent = 999
	PriorityHigh   = 998
	PriorityLow    = -1
)

// hash tells whether the task's words have changed, and not only their spacing.
func (t Task) hash() string {
	words := strings.Fields(t.Title + " " + t.Text)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, " "))))
}

// A Source is a place that tasks come from, such as an issue tracker.
type Source interface {
	// Name identifies it in the State, and so should not change.
	Name() string
	// Tasks returns all that are open. A task that it no longer returns is dropped. After an
	// error, its tasks stay as they are, and wait for the next run. Beside the error it may
	// return them as it last knew them, and then those that have begun go on.
	Tasks(ctx context.Context, it *boucle.Iteration) ([]Task, error)
	// Update is told that one of its open tasks is in [Review], or is [Done] or [Dropped]. It is
	// called again in each run until it returns nil, and may be after that, so a repeat has to be
	// harmless. A task that has ended starts anew if Tasks returns it with other words, or
	// returns it again after having left it out.
	Update(ctx context.Context, it *boucle.Iteration, status Status) error
}

// A Follower is a [Source] that also carries what people say about tasks, such as a review. It is
// given every task that has not ended, whatever its source. None of those is [Blocked]: each has the state
// in which it goes on.
type Follower interface {
	Source
	// Feedback is called before a task is chosen. It returns the ids of those that have feedback which the
	// model has yet to read, also beside an error. They go first, even from review, within their limits.
	// The feedback itself reaches the prompt through a [boucle.ContextSource]. Heed it.DryRun.
	Feedback(ctx context.Context, it *boucle.Iteration, tasks []Status) (ids []string, err error)
	// Respond is called after the push, once the tasks' questions are in the inbox.
	Respond(ctx context.Context, it *boucle.Iteration, tasks []Status) error
}

// A State says how far a task has come.
type State string

// The states.
const (
	Open    State = "open"
	Working State = "working"
	Blocked State = "blocked" // it waits for a person's answer or fix
	Review  State = "review"  // its branch waits for a person to merge it
	Done    State = "done"
	Dropped State = "dropped"
)

// HasEnded reports whether s is [Done] or [Dropped].
func (s State) HasEnded() bool { return s == Done || s == Dropped }

// A Status says what has become of a task. Its JSON form is stored, and is what the
// command "tasks list --json" prints.
type Status struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID, Title and Link are the task's.
	ID    string `json:"id"`
	Title string `json:"title"`
	Link  string `json:"link,omitempty"`
	// Source is the name of where it came from. That of the folder tasks/ is [FileSource].
	Source string `json:"source"`
	// State is how far it has come, and Reason says what it waits for, or why it has ended.
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Repo and Branch are where its work is, once it has begun in a [Repo].
	Repo   string `json:"repo,omitempty"`
	Branch string `json:"branch"`
	// URL is that of its pull request, if it has one.
	URL string `json:"url"`
	// Commit is the tip that its branch had when it was last put in review.
	Commit string `json:"commit,omitempty"`
	// Summary is the model's account of the finished work. It is not kept once the task has ended.
	Summary string `json:"summary,omitempty"`
	// Iterations counts the model calls that it has had.
	Iterations int `json:"iterations"`
	// CostUSD is what those and its reviews are known or estimated to have cost.
	CostUSD float64 `json:"cost_usd"`
	// Ended is when it was done or dropped.
	Ended time.Time `json:"ended,omitzero"`
}
