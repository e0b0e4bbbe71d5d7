package outbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/xtext"
)

// Late makes the kind that posts through the Late API, which is now Zernio.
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
	Thread []string `json:"thread,omitempty"`
	// Subreddit and Title are for Reddit. The defaults are the account's
	// subreddit and the first line.
	Subreddit string `json:"subreddit,omitempty"`
	Title     string `json:"title,omitempty"`
	// ReplyTo is the id of a post to answer. X takes that for the account's own
	// posts and those that mention it. Any other reply is left for a person.
	ReplyTo string `json:"reply_to,omitempty"`
}

type latePost struct {
	Content    string         `json:"content"`
	PublishNow bool           `json:"publishNow"`
	Platforms  []latePlatform `json:"platforms"`
}

type latePlatform struct {
	Platform string `json:"platform"`
	Account  string `json:"accountId"`
	Custom   string `json:"customContent,omitempty"`
	Data     struct {
		Thread    []lateItem `json:"threadItems,omitempty"`
		ReplyTo   string     `json:"replyToTweetId,omitempty"`
		Subreddit string     `json:"subreddit,omitempty"`
		Title     string     `json:"title,omitempty"`
	} `json:"platformSpecificData,omitzero"`
}

type lateItem struct {
	Content string `json:"content"`
}

// Kind returns the kind "post", which needs approval.
func (l Late) Kind() Kind {
	k := NewKind("post", "Post in public, on: "+strings.Join(slices.Sorted(maps.Keys(l.Accounts)), ", ")+".",
		`{"type":"object","required":["to","text"],"properties":{"to":{"type":"array","items":{"type":"string"}},"text":{"type":"string"},`+
			`"thread":{"type":"array","items":{"type":"string"},"description":"further posts that follow the text"},"subreddit":{"type":"string"},`+
			`"title":{"type":"string","description":"for Reddit"},"reply_to":{"type":"string","description":"the id of a post to answer"}}}`,
		func(p Post) (string, error) {
			_, err := l.Body(p)
			return "", err
		}, l.send)
	k.NeedsApproval, k.Window = true, 23*time.Hour // Late forgets a key after 24
	return k
}

func platformName(s string) string {
	if s = strings.ToLower(strings.TrimSpace(s)); s == "x" {
		return "twitter"
	}
	return s
}

// Body checks p, and returns the request that would post it.
func (l Late) Body(p Post) (json.RawMessage, error) {
	errs := required("text", p.Text)
	if len(p.To) == 0 || p.ReplyTo != "" && len(p.To) > 1 {
		errs = errors.Join(errs, errors.New("name a platform to post to, and for a reply only one"))
	}
	accounts := map[string]string{}
	for name, id := range l.Accounts {
		accounts[platformName(name)] = id
	}
	body := latePost{Content: p.Text, PublishNow: true}
	parts := append([]string{p.Text}, p.Thread...)
	for _, name := range p.To {
		to := latePlatform{Platform: platformName(name), Account: accounts[platformName(name)]}
		if to.Account == "" {
			errs = errors.Join(errs, fmt.Errorf("there is no account for %.40q: add it to [late] accounts", name))
		}
		if slices.ContainsFunc(body.Platforms, func(other latePlatform) bool { return other.Platform == to.Platform }) {
			continue
		}
		if to.Platform == "twitter" {
			for i, part := range parts {
				if _, err := xtext.Check(part); err != nil {
					errs = errors.Join(errs, fmt.Errorf("post %d: %w", i+1, err))
				}
				if len(parts) > 1 {
					to.Data.Thread = append(to.Data.Thread, lateItem{part})
				}
			}
			to.Data.ReplyTo = p.ReplyTo
		} else if len(parts) > 1 {
			to.Custom = strings.Join(parts, "\n\n")
		}
		if to.Platform == "reddit" {
			to.Data.Subreddit, to.Data.Title = strings.TrimPrefix(strings.Trim(p.Subreddit, " /"), "r/"), p.Title
		}
		body.Platforms = append(body.Platforms, to)
	}
	if cmp.Or(p.Subreddit, p.Title) != "" && !slices.ContainsFunc(body.Platforms, func(to latePlatform) bool { return to.Platform == "reddit" }) {
		errs = errors.Join(errs, errors.New("a subreddit or a title is only for reddit: post there too, or leave it out"))
	}
	if utf8.RuneCountInString(p.Title) > 300 {
		errs = errors.Join(errs, errors.New("the title is over Reddit's 300 characters: shorten it"))
	}
	if errs != nil {
		return nil, errs
	}
	return json.Marshal(body)
}
