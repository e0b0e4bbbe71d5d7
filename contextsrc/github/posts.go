package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/actionid"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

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

func (c session) questionsOf(task string) ([]inbox.Question, error) {
	questions, err := c.Inbox.Questions(c.it)
	return slices.DeleteFunc(questions, func(q inbox.Question) bool { return q.Task != task }), err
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

func (c session) questionPosts(sub subject) ([]post, error) {
	if sub.issue == 0 {
		return nil, nil
	}
	questions, err := c.questionsOf(sub.task)
	var posts []post
	for _, q := range questions {
		words := c.callOperators() + "The agent has a question. An operator's next comment here answers it.\n\n" +
			q.Text + "\n"
		for i, choice := range q.Choices {
			words += fmt.Sprintf("\n%d. %s", i+1, choice)
		}
		posts = append(posts, post{subject: sub, number: sub.issue, id: c.questionID(q), words: words})
	}
	return posts, err
}

// basePosts reports each check that the last look has found to fail on the base too.
func (c session) basePosts(ctx context.Context, sub subject) []post {
	const maxNameBytes = 100
	v, _ := c.viewCache(ctx, sub).Load()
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

// labelPosts asks for the label again on each task that a stranger has changed.
func (c session) labelPosts(ctx context.Context) []post {
	found, _ := c.labelledCache(ctx).Load()
	var posts []post
	for _, l := range found {
		st := c.judge(l.History)
		if !st.isTask || st.obstacle == "" {
			continue
		}
		sub := subject{task: api.TaskID(l.Number), issue: l.Number}
		posts = append(posts, post{
			subject: sub,
			number:  l.Number,
			id:      c.postID("label", sub.task, fmt.Sprint(st.labelling.At.Unix())),
			words:   c.callOperators() + "The agent does not work on this, since " + st.obstacle + ".",
		})
	}
	return posts
}

// postAll makes the comments that have not been made. One that fails keeps no other back.
func (c session) postAll(ctx context.Context, posts []post) error {
	var firstErr error
	for _, p := range posts {
		firstErr = cmp.Or(firstErr, c.postOnce(ctx, p))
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
	voices, err := c.conversation(ctx, number)
	if err != nil {
		return api.Comment{}, err
	}
	if i := slices.IndexFunc(voices, func(v voice) bool { return v.own.ID == id }); i >= 0 {
		return voices[i].Comment, nil
	}
	return c.client.Comment(ctx, number, c.body(api.Marker{ID: id}, words))
}

// body returns what is sent for words. Everything that Boucle writes in a comment or an issue passes through here.
func (c session) body(marker api.Marker, words string) string {
	words = text.Plain(strings.ReplaceAll(secret.Redact(words, c.it.Secrets()), "\r\n", "\n"))
	return marker.Mark(api.Defuse(strings.TrimSpace(words), c.Operators))
}
