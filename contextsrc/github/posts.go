package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/actionid"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/tasks"
)

// maxNameBytes bounds the name of a check.
const maxNameBytes = 100

// A post is a comment that the loop makes by itself, once.
type post struct {
	subject subject
	// number is that of the issue or the pull request, and id goes into the marker.
	number int
	id     string
	words  string
	// alert, if set, is the subject under which a person is told of it too.
	alert string
}

// postID returns the id of what the agent has to say about something, which is the same in each run.
func (c session) postID(about ...string) string {
	return actionid.New(fmt.Sprintf("%q %q", c.it.Agent, about))
}

func (c session) questionID(q inbox.Question) string { return c.postID("question", q.ID) }

// questionsOf returns the open questions of a task, or those that the feedback on the agent's own work has raised.
func (c session) questionsOf(task string, t *talk) ([]inbox.Question, error) {
	questions, err := c.Inbox.Questions(c.it)
	return slices.DeleteFunc(questions, func(q inbox.Question) bool {
		if task == ownWork {
			return !slices.Contains(t.Asked, q.ID)
		}
		return q.Task != task
	}), err
}

// callOperators starts a comment that needs a person, so that GitHub tells them of it.
func (c session) callOperators() string {
	var mentions []string
	for _, login := range c.Operators {
		if !api.IsBot(login) {
			mentions = append(mentions, "@"+login+" ")
		}
	}
	return strings.Join(mentions, "")
}

// postsFor returns what the loop has to say about a subject, as the last look has found that.
func (c session) postsFor(ctx context.Context, sub subject) ([]post, error) {
	v, _ := c.viewCache(ctx, sub).Load()
	l, err := loadLedger(c.it.State)
	if err != nil {
		return nil, err
	}
	t := l.talkOf(sub)
	questions, err := c.questionsOf(sub.task, t)
	if sub.issue == 0 && v.Head == "" {
		questions = nil // there is no place for them
	}
	posts := c.questionPosts(sub, cmp.Or(sub.issue, v.Pull), questions)
	return slices.Concat(posts, c.basePosts(sub, v), c.failurePosts(sub, v, t)), err
}

func (c session) questionPosts(sub subject, number int, questions []inbox.Question) []post {
	var posts []post
	for _, q := range questions {
		words := c.callOperators() + "The agent has a question. An operator's next comment here answers it.\n\n" +
			q.Text + "\n"
		for i, choice := range q.Choices {
			words += fmt.Sprintf("\n%d. %s", i+1, choice)
		}
		posts = append(posts, post{subject: sub, number: number, id: c.questionID(q), words: words})
	}
	return posts
}

// basePosts reports each check that fails on the base too.
func (c session) basePosts(sub subject, v view) []post {
	var posts []post
	for _, name := range v.FailingOnBase {
		name = text.Line(name, maxNameBytes)
		posts = append(posts, post{
			subject: sub,
			number:  v.Pull,
			id:      c.postID("base", fmt.Sprint(v.Pull), name),
			words: fmt.Sprintf("The check %q fails on pull request #%d, and on its base branch too, so the agent "+
				"leaves it alone. To have it try, say so on the pull request.", name, v.Pull),
			alert: fmt.Sprintf("a check of pull request #%d fails on its base too: %s", v.Pull, name),
		})
	}
	return posts
}

// failurePosts reports, in one comment, the checks that the model has left failing.
func (c session) failurePosts(sub subject, v view, t *talk) []post {
	var names []string
	answer := ""
	for _, r := range v.Remarks {
		if p := t.Remarks[r.Key]; r.Kind == failedCheck && p.Answer != "" {
			names = append(names, strconv.Quote(text.Line(r.Check.Name, maxNameBytes)))
			answer = p.Answer
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []post{{
		subject: sub,
		number:  v.Pull,
		id:      c.postID("failure", fmt.Sprint(v.Pull), v.Head),
		words:   fmt.Sprintf("Still failing on pull request #%d: %s.\n\n%s", v.Pull, strings.Join(names, ", "), answer),
		alert:   fmt.Sprintf("a check of pull request #%d still fails", v.Pull),
	}}
}

// labelPosts says on each blocked issue what is in the way.
func (c session) labelPosts(ctx context.Context, live []tasks.Status) []post {
	found, _ := c.labelledCache(ctx).Load()
	var posts []post
	for _, l := range found {
		st := c.judge(l.History)
		sub := subject{task: api.TaskID(l.Number), issue: l.Number}
		if !st.isTask || st.obstacle == "" || !isAmong(live, sub.task) {
			continue
		}
		posts = append(posts, post{
			subject: sub,
			number:  l.Number,
			id:      c.postID("label", sub.task, fmt.Sprint(st.labelling.At.Unix()), st.obstacle),
			words:   c.callOperators() + "The agent cannot work on this, because " + st.obstacle + ".",
		})
	}
	return posts
}

// postAll makes the comments that have not been made. One that fails keeps no other back.
func (c session) postAll(ctx context.Context, posts []post) error {
	var firstErr error
	for _, p := range posts {
		err := c.postOnce(ctx, p)
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

func (c session) postOnce(ctx context.Context, p post) error {
	l, err := loadLedger(c.it.State)
	if err != nil {
		return err
	}
	if t := l.Talks[p.subject.task]; t != nil && t.Posted[p.id] != 0 {
		return nil
	}
	made, err := c.comment(ctx, p.number, p.id, p.words)
	if err != nil {
		return err
	}
	if p.alert != "" {
		c.it.Announce(boucle.Announcement{Subject: p.alert, Text: p.words + "\n\n" + made.URL})
	}
	_, err = c.update(func(l *ledger) {
		t := l.Talks[p.subject.task]
		if t == nil {
			t = l.talkOf(p.subject)
		}
		t.Posted[p.id] = made.Ref.ID
	})
	return err
}

// comment writes on an issue or a pull request, unless the comment with that id is there.
func (c session) comment(ctx context.Context, number int, id, words string) (api.Comment, error) {
	voices, err := c.beforeWriting().conversation(ctx, number)
	if err != nil {
		return api.Comment{}, err
	}
	if made, isThere := findPosted(voices, id); isThere {
		return made, nil
	}
	return c.client.Comment(ctx, number, c.body(api.Marker{ID: id}, words))
}

// beforeWriting returns a session that reads everything anew, since a marker that it missed would mean a second post.
func (c session) beforeWriting() session {
	c.client.SkipsCache = true
	return c
}

func findPosted(voices []voice, id string) (api.Comment, bool) {
	for _, v := range voices {
		if v.own.ID == id {
			return v.Comment, true
		}
	}
	return api.Comment{}, false
}

// body returns what is sent for words. Everything that Boucle writes in a comment or an issue passes through here.
func (c session) body(marker api.Marker, words string) string {
	words = text.Plain(strings.ReplaceAll(secret.Redact(words, c.it.Secrets()), "\r\n", "\n"))
	return marker.Mark(api.Defuse(strings.TrimSpace(words), c.Operators))
}
