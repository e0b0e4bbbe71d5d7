package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/xtext"
)

// The platforms that have rules of their own, as Late names them.
const (
	twitter = "twitter"
	reddit  = "reddit"
)

const (
	// lateWindow stays clear of the 24 hours after which Late forgets a key.
	lateWindow = 23 * time.Hour
	// maxRedditTitle is in characters.
	maxRedditTitle = 300
)

// Late makes the kind that posts to social networks through the service Late,
// which is also called Zernio.
type Late struct {
	// Credential gives the API key. It is required.
	Credential boucle.CredentialProvider
	// APIURL defaults to https://zernio.com/api.
	APIURL string
	// Accounts maps a platform, such as "twitter" or "reddit", to an account id.
	Accounts map[string]string
	// Wording says how a refused post names Accounts. The default is that Go field.
	Wording boucle.Wording
}

// A Post is the arguments of the kind "post".
type Post struct {
	// To names platforms in [Late.Accounts]. "x" means "twitter".
	To []string `json:"to"`
	// Text is what is posted.
	Text string `json:"text"`
	// Thread holds further posts, which follow Text on X. Elsewhere they are
	// joined to it.
	Thread []string `json:"thread,omitempty" jsonschema:"further posts that follow the text"`
	// Subreddit and Title are for Reddit. The defaults are the account's
	// subreddit and the first line.
	Subreddit string `json:"subreddit,omitempty"`
	Title     string `json:"title,omitempty" jsonschema:"for Reddit"`
	// ReplyTo is the id of a post to answer. X takes that for the account's own
	// posts and those that mention it. Any other reply is left for a person.
	ReplyTo string `json:"reply_to,omitempty" jsonschema:"the id of a post to answer"`
}

// parts returns the text and the posts that follow it.
func (p Post) parts() []string { return append([]string{p.Text}, p.Thread...) }

// A lateRequest is the body of a request that makes a post.
type lateRequest struct {
	Content    string       `json:"content"`
	PublishNow bool         `json:"publishNow"`
	Targets    []lateTarget `json:"platforms"`
}

// A lateTarget is one platform to which a post goes.
type lateTarget struct {
	Platform  string `json:"platform"`
	AccountID string `json:"accountId"`
	// Content takes the place of the request's on this platform.
	Content string      `json:"customContent,omitempty"`
	Options lateOptions `json:"platformSpecificData,omitzero"`
}

type lateOptions struct {
	Thread    []lateThreadItem `json:"threadItems,omitempty"`
	ReplyTo   string           `json:"replyToTweetId,omitempty"`
	Subreddit string           `json:"subreddit,omitempty"`
	Title     string           `json:"title,omitempty"`
}

type lateThreadItem struct {
	Content string `json:"content"`
}

// Kind returns the kind "post", which needs approval.
func (l Late) Kind() Kind {
	platforms := strings.Join(slices.Sorted(maps.Keys(l.Accounts)), ", ")
	check := func(p Post) (string, error) { return "", l.check(p) }
	// The kind is made anew for each send, since KindFor tells a send only of the action's id.
	kindAfter := func(attempted time.Time) Kind {
		send := func(ctx context.Context, id string, p Post) (string, error) { return l.send(ctx, id, attempted, p) }
		return KindFor("post", "Post in public, on: "+platforms+".", check, send)
	}
	k := kindAfter(time.Time{})
	k.Send = func(ctx context.Context, a Action) (string, error) { return kindAfter(a.Attempted).Send(ctx, a) }
	k.NeedsApproval = true
	k.Window = lateWindow
	return k
}

// Body checks p, and returns the request that would post it.
func (l Late) Body(p Post) (json.RawMessage, error) {
	if err := l.check(p); err != nil {
		return nil, err
	}
	request := lateRequest{Content: p.Text, PublishNow: true}
	added := map[string]bool{}
	for _, name := range p.To {
		platform := platformName(name)
		if !added[platform] {
			added[platform] = true
			request.Targets = append(request.Targets, l.target(platform, p))
		}
	}
	return json.Marshal(request)
}

// target returns p as one platform takes it.
func (l Late) target(platform string, p Post) lateTarget {
	target := lateTarget{Platform: platform, AccountID: l.accountID(platform)}
	isThread := len(p.Thread) > 0
	if platform == twitter {
		target.Options.ReplyTo = p.ReplyTo
		if isThread {
			for _, part := range p.parts() {
				target.Options.Thread = append(target.Options.Thread, lateThreadItem{Content: part})
			}
		}
		return target
	}

	if isThread {
		target.Content = strings.Join(p.parts(), "\n\n")
	}
	if platform == reddit {
		target.Options.Subreddit = strings.TrimPrefix(strings.Trim(p.Subreddit, " /"), "r/")
		target.Options.Title = p.Title
	}
	return target
}

// check returns all that is wrong with p, so that one more try can fix it all.
func (l Late) check(p Post) error {
	var errs []error
	if err := requireText("text", p.Text); err != nil {
		errs = append(errs, err)
	}
	isReply := p.ReplyTo != ""
	if len(p.To) == 0 || (isReply && len(p.To) > 1) {
		errs = append(errs, errors.New("name a platform to post to, and for a reply only one"))
	}

	goesTo := map[string]bool{}
	for _, name := range p.To {
		platform := platformName(name)
		if l.accountID(platform) == "" {
			accounts := l.Wording.Setting(setting.LateAccounts)
			errs = append(errs, fmt.Errorf("there is no account for %.40q: add it to %s", name, accounts))
		}
		if platform == twitter && !goesTo[twitter] {
			errs = append(errs, checkForX(p)...)
		}
		goesTo[platform] = true
	}

	if (p.Subreddit != "" || p.Title != "") && !goesTo[reddit] {
		errs = append(errs, errors.New("a subreddit or a title is only for reddit: post there too, or leave it out"))
	}
	if utf8.RuneCountInString(p.Title) > maxRedditTitle {
		errs = append(errs, fmt.Errorf("the title is over Reddit's %d characters: shorten it", maxRedditTitle))
	}
	return errors.Join(errs...)
}

// checkForX returns an error for each part of p that X would not take.
func checkForX(p Post) []error {
	var errs []error
	for i, part := range p.parts() {
		if _, err := xtext.Check(part); err != nil {
			errs = append(errs, fmt.Errorf("post %d: %w", i+1, err))
		}
	}
	return errs
}

// accountID returns the account for a platform, however Accounts spells that, or "".
func (l Late) accountID(platform string) string {
	for name, id := range l.Accounts {
		if platformName(name) == platform {
			return id
		}
	}
	return ""
}

// platformName returns Late's name for a platform.
func platformName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "x" {
		return twitter
	}
	return name
}
