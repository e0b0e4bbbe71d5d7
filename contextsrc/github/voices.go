package github

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
)

// How much of each text the prompt shows.
const (
	maxOperatorBytes = 16_000
	maxOtherBytes    = 3000
	maxContextBytes  = 9000
)

// A voice is a comment, together with whose words those are.
type voice struct {
	api.Comment
	// own is its marker if Boucle has written it, and otherwise zero.
	own api.Marker
	// isOperators says that an operator has written it, and nobody else has edited it last.
	isOperators bool
}

func (v voice) isOwn() bool { return v.own.ID != "" }

// voicesOf finds out whose each comment is.
func (c session) voicesOf(ctx context.Context, comments []api.Comment) ([]voice, error) {
	var voices []voice
	for _, comment := range comments {
		own, err := c.ownMarker(comment.Author, comment.Body)
		if err != nil {
			return nil, err
		}
		v := voice{Comment: comment, own: own}
		if !v.isOwn() && c.isOperator(comment.Author) && comment.Body != "" {
			edit, err := c.client.LastEdit(ctx, comment)
			if err != nil {
				return nil, err
			}
			v.isOperators = c.isOperator(edit.By)
		}
		voices = append(voices, v)
	}
	return voices, nil
}

// ownMarker returns the marker of a post that Boucle has written, or zero. A stranger's marker does not
// count, since it could keep an answer from being sent. An operator's or a bot's does, since
// the agent may have had their token.
func (c session) ownMarker(author, body string) (api.Marker, error) {
	marker := api.MarkerOf(body)
	if marker.ID == "" || c.isOperator(author) || api.IsBot(author) {
		return marker, nil
	}
	login, err := c.login()
	if err != nil || login == "" || !strings.EqualFold(login, author) {
		return api.Marker{}, err
	}
	return marker, nil
}

// asSeenAt returns the latest of the comments as an operator has seen them who acted at that time. One that has
// been written since is left out, and one that has been edited since is only named.
func (c session) asSeenAt(ctx context.Context, voices []voice, seen time.Time) (string, error) {
	var quotes []string
	for _, v := range voices {
		words := text.Head(visibleText(v.Body), maxOtherBytes)
		if v.Created.After(seen) || words == "" {
			continue
		}
		if !v.isOperators && (v.Updated.IsZero() || v.Updated.After(seen)) {
			edit, err := c.client.LastEdit(ctx, v.Comment)
			if err != nil {
				return "", err
			}
			if edit.At.After(seen) {
				words = "[left out, since it has been edited after your operator read it]"
			}
		}
		quotes = append(quotes, v.heading()+"\n"+words)
	}
	return text.Tail(strings.Join(quotes, "\n\n"), maxContextBytes), nil
}

// heading says who has written a comment, when and where.
func (v voice) heading() string {
	author := nameOf(v.Author)
	if v.isOwn() {
		author = "You"
	}
	heading := fmt.Sprintf("%s, %s", author, humantime.Stamp(v.Created))
	if v.Thread.Place != "" {
		const maxPlaceBytes = 300
		heading += fmt.Sprintf(", on %q", text.Line(v.Thread.Place, maxPlaceBytes))
	}
	return heading + ":"
}

var (
	// quotedLines matches a block of Markdown that quotes another comment.
	quotedLines = regexp.MustCompile(`(?m)(?:^ {0,3}>.*\n?)+`)
	// mailHeader matches where a reply by e-mail starts to repeat what it answers, which many programs do without ">".
	mailHeader = regexp.MustCompile(`(?m)^[ *]*(?:On .*(?:\n.*)?wrote:|From:.*@|_{10,}|-{2,} ?(?i:original|on ))`)
)

// withQuotes returns an operator's comment with change applied to whatever it quotes.
func (v voice) withQuotes(change func(quote string) string) string {
	words := text.Head(visibleText(v.Body), maxOperatorBytes)
	mail := ""
	if at := mailHeader.FindStringIndex(words); at != nil {
		words, mail = words[:at[0]], change(words[at[0]:])
	}
	return strings.TrimSpace(quotedLines.ReplaceAllStringFunc(words, change) + mail)
}

// words returns an operator's comment for a trusted section. What they quote stays fenced.
func (v voice) words() string {
	words := v.withQuotes(func(quote string) string { return text.Fence(strings.TrimSpace(quote)) + "\n" })
	if v.Verdict == changesRequested {
		words = "(They ask for changes.)\n" + words
	}
	return v.heading() + "\n" + words
}

// ownWords returns an operator's comment without what it quotes.
func (v voice) ownWords() string { return v.withQuotes(func(string) string { return "" }) }
