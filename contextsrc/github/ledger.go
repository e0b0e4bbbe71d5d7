package github

import (
	"maps"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// How many are remembered of the pull requests that were turned down, and of the tasks that were finished.
const (
	maxRefusals = 10
	maxFinished = 100
)

// A ledger holds what GitHub cannot tell: how far the agent has come with each remark. It is one value of the State.
//
// GitHub has the remarks and the answers, and each look brings the ledger into line with it. So if the
// ledger is lost, the model reads again what has no answer, and nothing is answered twice. Each step is
// saved after what it stands for, so a run that is killed repeats a step and skips none.
type ledger struct {
	// Talks has one for each subject, by the id of its task.
	Talks map[string]*talk `json:"talks"`
	// Overtaken has the keys of the comments that have gone before they were dealt with, until
	// any reply to them has been withdrawn. It would speak of a fix that may never be pushed.
	Overtaken []string `json:"overtaken,omitempty"`
	// Finished has the ids of the latest tasks whose work is in the agent's own pull request.
	Finished []string `json:"finished,omitempty"`
	// Refusals are the latest pull requests that were closed without a merge, oldest first.
	Refusals []refusal `json:"refusals,omitempty"`
}

// A talk is the ledger's part for one subject.
type talk struct {
	Issue  int    `json:"issue,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Pull is the number of the pull request that was last seen.
	Pull int `json:"pull,omitempty"`
	// Remarks are by their keys.
	Remarks map[string]progress `json:"remarks"`
	// Posted has the id of each comment that the loop has made by itself, by the id in its
	// marker. One that a person deletes is then not made again.
	Posted map[string]int64 `json:"posted"`
	// Rounds counts the iterations that have had its remarks since a person last wrote on the pull request.
	Rounds int `json:"rounds,omitempty"`
	// Asked has the ids of the questions of those iterations that were open when the last one ended.
	Asked []string `json:"asked,omitempty"`
}

// A progress is how far the agent has come with one remark.
type progress struct {
	Kind  remarkKind `json:"kind"`
	Hash  string     `json:"hash,omitempty"`
	Stage stage      `json:"stage"`
	// Earlier and IsBots are the remark's.
	Earlier []string `json:"earlier,omitempty"`
	IsBots  bool     `json:"is_bots,omitempty"`
	// Edited is when an edit was last found.
	Edited time.Time `json:"edited,omitzero"`
	// Head is the commit that the pull request was at when the model was given the remark.
	Head       string `json:"head,omitempty"`
	OwesAnswer bool   `json:"owes_answer,omitempty"`
	// Answer is what the loop says if the model has written no reply, or has left a check failing.
	Answer string `json:"answer,omitempty"`
}

type stage string

const (
	unread stage = "unread"
	read   stage = "read"
	// dealtWith means that all the work which followed the reading has been pushed.
	dealtWith stage = "dealt-with"
)

// A refusal is a pull request that a person has turned down.
type refusal struct {
	Pull int    `json:"pull"`
	Task string `json:"task,omitempty"`
	// IsTold says that the model has had it in a prompt.
	IsTold bool `json:"is_told,omitempty"`
}

func newTalk() *talk { return &talk{Remarks: map[string]progress{}, Posted: map[string]int64{}} }

func loadLedger(state *boucle.State) (*ledger, error) {
	l := &ledger{}
	err := state.Load(layout.GitHubKey, l)
	l.fillNulls()
	return l, err
}

// update lets change alter the ledger, and returns it as changed. A preview saves nothing.
func (c session) update(change func(*ledger)) (*ledger, error) {
	if c.it.DryRun {
		l, err := loadLedger(c.it.State)
		change(l)
		return l, err
	}
	l := &ledger{}
	err := c.it.State.Update(layout.GitHubKey, l, func() error {
		l.fillNulls()
		change(l)
		return nil
	})
	return l, err
}

// fillNulls makes a ledger usable that is new, or that a person has edited.
func (l *ledger) fillNulls() {
	if l.Talks == nil {
		l.Talks = map[string]*talk{}
	}
	maps.DeleteFunc(l.Talks, func(_ string, t *talk) bool { return t == nil || t.Remarks == nil || t.Posted == nil })
}

// talkOf returns a subject's talk, which it adds if there is none.
func (l *ledger) talkOf(sub subject) *talk {
	t := l.Talks[sub.task]
	if t == nil {
		t = newTalk()
		l.Talks[sub.task] = t
	}
	t.Issue = sub.issue
	t.Branch = sub.branch
	return t
}

// take brings a talk into line with a fresh view.
func (l *ledger) take(task string, t *talk, v view) {
	if t.Pull != v.Pull {
		t.Pull = v.Pull
		t.Rounds = 0
	}
	if v.IsTurnedDown {
		l.addRefusal(refusal{Pull: v.Pull, Task: task})
	}
	maps.Copy(t.Posted, v.Posted)
	for key, p := range t.Remarks {
		// A check that is run again is away for a while, and is no news if it fails again.
		mayReturn := p.Kind == failedCheck && p.Head == v.Head
		if !mayReturn && !slices.ContainsFunc(v.Remarks, func(r remark) bool { return r.Key == key }) {
			l.dropRemark(t, key)
		}
	}
	for _, r := range v.Remarks {
		t.Remarks[r.Key] = t.Remarks[r.Key].after(r, v.Head)
	}
}

func (l *ledger) dropRemark(t *talk, key string) {
	if p := t.Remarks[key]; p.OwesAnswer && p.Stage != dealtWith {
		l.Overtaken = append(l.Overtaken, key)
	}
	delete(t.Remarks, key)
}

// dropTalk forgets a task that has ended.
func (l *ledger) dropTalk(task string) {
	if t := l.Talks[task]; t != nil {
		for key := range t.Remarks {
			l.dropRemark(t, key)
		}
	}
	delete(l.Talks, task)
}

// after returns the progress with a remark, once that has been seen as it is now.
func (p progress) after(r remark, head string) progress {
	switch {
	case p.Stage == "" && r.IsAnswered:
		p.Stage = dealtWith
	case p.Stage == "":
		p.Stage = unread
		p.OwesAnswer = r.Kind == onPull
	case p.Hash != r.Hash: // the model reads an edit, but no comment gets a second answer
		p.Stage = unread
		p.Edited = time.Now().UTC()
	}
	p.Kind = r.Kind
	p.Hash = r.Hash
	p.Earlier = r.Earlier
	p.IsBots = r.IsBots
	if p.Stage == unread {
		p.Head = head
	}
	if r.IsAnswered {
		p.OwesAnswer = false
		p.Answer = ""
	}
	return p
}

func (l *ledger) addRefusal(r refusal) {
	if !slices.ContainsFunc(l.Refusals, func(other refusal) bool { return other.Pull == r.Pull }) {
		l.Refusals = append(l.Refusals[max(0, len(l.Refusals)+1-maxRefusals):], r)
	}
}

func (l *ledger) noteFinished(task string, isFinished bool) {
	l.Finished = slices.DeleteFunc(l.Finished, func(other string) bool { return other == task })
	if isFinished {
		l.Finished = append(l.Finished[max(0, len(l.Finished)+1-maxFinished):], task)
	}
}

// isOvertaken reports whether a reply that was written at that time is no longer to the point: its
// comment has gone, has been edited since, or is not the last of an operator's in its thread.
func (l *ledger) isOvertaken(key string, written time.Time) bool {
	for _, t := range l.Talks {
		for other, p := range t.Remarks {
			if slices.Contains(p.Earlier, key) || other == key && p.OwesAnswer && written.Before(p.Edited) {
				return true
			}
		}
	}
	return slices.Contains(l.Overtaken, key)
}

// progressWith returns that with the comment which has the key, in whichever talk that is.
func (l *ledger) progressWith(key string) (progress, bool) {
	for _, t := range l.Talks {
		if p, ok := t.Remarks[key]; ok {
			return p, true
		}
	}
	return progress{}, false
}

// dueAnswers returns the loop's own answer to each comment that has been dealt with and has none, by its key.
func (l *ledger) dueAnswers() map[string]string {
	due := map[string]string{}
	for _, t := range l.Talks {
		for key, p := range t.Remarks {
			if p.OwesAnswer && p.Stage == dealtWith {
				due[key] = p.Answer
			}
		}
	}
	return due
}

// forgetAnswers notes that the comments with those keys are owed none: it was sent, or a person has rejected it.
func (l *ledger) forgetAnswers(keys []string) {
	for _, t := range l.Talks {
		for key, p := range t.Remarks {
			if slices.Contains(keys, key) {
				p.OwesAnswer = false
				p.Answer = ""
				t.Remarks[key] = p
			}
		}
	}
}

// has reports whether the view has a remark of one of the kinds that is at that stage.
func (t *talk) has(v view, at stage, kinds ...remarkKind) bool {
	return slices.ContainsFunc(v.Remarks, func(r remark) bool {
		return t.Remarks[r.Key].Stage == at && slices.Contains(kinds, r.Kind)
	})
}
