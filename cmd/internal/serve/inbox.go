package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on what is shown of the inbox.
const (
	maxCards = 20
	// maxListedBytes bounds the markup of a card's blocks in a list, and maxAloneBytes that on its own page.
	maxListedBytes = 6 << 10
	maxAloneBytes  = 300 << 10
	// cutBlockBytes is how much a card shows of the block that does not fit.
	cutBlockBytes = 600
)

// kindsInOrder puts first what stops an agent, and last what a person settles elsewhere.
var kindsInOrder = []inbox.Kind{
	inbox.KindHold, inbox.KindQuestion, inbox.KindApproval, inbox.KindUndone,
	inbox.KindPush, inbox.KindWithheld, inbox.KindTask,
}

// errChanged refuses a decision about something other than what the person saw.
var errChanged = withStatus(http.StatusConflict,
	errors.New("that no longer waits, or has changed since it was shown: look at the inbox again"))

// An inboxView is the first of the things that wait.
type inboxView struct {
	Cards []card
	// Count is of them all, and More of those without a card.
	Count, More int
}

// A card shows one thing that waits, with what a person can decide about it.
type card struct {
	inbox.Item
	Agent   member
	Heading string
	// Blocks are all that a decision is about.
	Blocks []block
	// Link leads to a page with more, and LinkText says what.
	Link, LinkText string
	// Prompt labels the box for a person's words. There is none if it is empty.
	Prompt    string
	Decisions []decision
	// IsCut says that Blocks were too long for the page. The card then has no decisions.
	IsCut bool
	// Version identifies what is shown. A decision counts only while that is the same.
	Version string
	// identity is what else the version covers, beside the blocks.
	identity string
	// Back is the page to return to.
	Back string
}

// A block is a text on a card.
type block struct {
	Label, Text string
	IsDiff      bool
}

// A decision is a button on a card.
type decision struct {
	Verb, Label string
	// IsAbove puts it above the box for words, and not beside it. IsMain marks the one that goes on with the work.
	IsAbove, IsMain bool
	// NeedsWords says that the box must not be empty.
	NeedsWords bool
	// notice is a key of [notices].
	notice string
	take   func(ctx context.Context, words string) error
}

// newInboxView makes cards of what waits in the agents.
func newInboxView(ctx context.Context, agents []summary, back string) inboxView {
	type waiting struct {
		inbox.Item
		desk *desk
	}
	var all []waiting
	for _, one := range agents {
		d := newDesk(ctx, one.member)
		for _, item := range one.waiting {
			all = append(all, waiting{Item: item, desk: d})
		}
	}
	slices.SortStableFunc(all, func(a, b waiting) int {
		byKind := cmp.Compare(rankOf(a.Kind), rankOf(b.Kind))
		return cmp.Or(byKind, a.Since.Compare(b.Since))
	})
	view := inboxView{Count: len(all), More: max(0, len(all)-maxCards)}
	for _, w := range all[:len(all)-view.More] {
		c := w.desk.card(w.Item)
		c.Back = back
		c.fit(maxListedBytes)
		if c.IsCut {
			c.Link = c.Agent.Path() + "/inbox?" + url.Values{"kind": {string(c.Kind)}, "id": {c.ID}}.Encode()
			c.LinkText = "Read all of it, and decide"
		}
		view.Cards = append(view.Cards, c)
	}
	return view
}

// rankOf puts the kinds of a user's own parts last.
func rankOf(kind inbox.Kind) int {
	if i := slices.Index(kindsInOrder, kind); i >= 0 {
		return i
	}
	return len(kindsInOrder)
}

// fit cuts the card's blocks to a size. No one may decide on what they were not shown in full.
func (c *card) fit(room int) {
	for i, b := range c.Blocks {
		room -= b.markupBytes()
		if room >= 0 {
			continue
		}
		start, _ := firstPage(b.Text, cutBlockBytes)
		c.Blocks = append(c.Blocks[:i], block{Label: text.Line(b.Label, maxGist), Text: start + "…", IsDiff: b.IsDiff})
		c.IsCut = true
		c.Decisions = nil
		c.Prompt = ""
		return
	}
}

// markupBytes returns at least the size that the block has on a page.
func (b block) markupBytes() int {
	const aroundBlock, aroundDiffLine, perPlus = 100, 30, len("&#43;") - 1
	all := text.Plain(b.Label + b.Text)
	size := aroundBlock + len(html.EscapeString(all)) + perPlus*strings.Count(all, "+")
	if b.IsDiff {
		size += aroundDiffLine * strings.Count(b.Text, "\n")
	}
	return size
}

func (c card) version() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %#v", c.Agent.StateDir, c.Kind, c.ID, c.identity, c.Blocks))
	return fmt.Sprintf("%.16x", sum)
}

// stillListed returns the thing that a card is about. A list may be partial beside its error, so that
// error counts only if the thing is missing.
func stillListed[T any](list []T, listErr error, isIt func(T) bool) (T, error) {
	if i := slices.IndexFunc(list, isIt); i >= 0 {
		return list[i], nil
	}
	var none T
	if listErr != nil {
		return none, listErr
	}
	return none, errChanged
}

// findCard returns the card of the item with that kind and id, as it is now.
func (v *visit) findCard(kind, id string) (card, error) {
	items, listErr := v.Agent.Waiting(v.ctx)
	isIt := func(item inbox.Item) bool { return string(item.Kind) == kind && item.ID == id }
	item, err := stillListed(items, listErr, isIt)
	if err != nil {
		return card{}, err
	}
	c := newDesk(v.ctx, v.member).card(item)
	c.fit(maxAloneBytes)
	return c, nil
}

func (s *Server) showItem(v *visit) error {
	query := v.r.URL.Query()
	c, err := v.findCard(query.Get("kind"), query.Get("id"))
	if err != nil {
		return err
	}
	return s.render(v, "item", struct {
		frame
		Card card
	}{frame: s.frame(v, c.Heading), Card: c})
}

// decide takes a decision on a card, if that is still as it was shown.
func decide(v *visit) error {
	if err := v.readForm(); err != nil {
		return err
	}
	form := v.r.PostForm
	c, err := v.findCard(form.Get("kind"), form.Get("id"))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.Decisions, func(d decision) bool { return d.Verb == form.Get("verb") })
	if i < 0 || c.Version != form.Get("version") {
		return errChanged
	}
	if err := c.Decisions[i].take(v.ctx, form.Get("text")); err != nil {
		return err
	}
	return v.done(c.Decisions[i].notice)
}
