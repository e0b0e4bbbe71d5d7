package github

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Ref names a comment by the end of its address, as in "12#discussion_r345".
type Ref struct {
	// Number is that of the issue or the pull request.
	Number int
	Kind   CommentKind
	ID     int64
}

// A CommentKind says where a comment stands. Each kind has ids of its own.
type CommentKind string

// The kinds of comment, as GitHub's addresses spell them.
const (
	OnWhole CommentKind = "issuecomment-"      // in the conversation of an issue or a pull request
	Review  CommentKind = "pullrequestreview-" // the summary of a review
	OnLine  CommentKind = "discussion_r"       // in a thread on a file
)

func (r Ref) String() string { return fmt.Sprintf("%d#%s%d", r.Number, r.Kind, r.ID) }

var refPattern = regexp.MustCompile(
	`(?i)(?:^#?|/pull/|/issues/)(\d{1,9})(?:/[\w/.]*)?#(issuecomment-|pullrequestreview-|discussion_r|r)(\d{1,18})$`)

// ParseRef reads a ref, or the whole address of a comment.
func ParseRef(s string) (Ref, error) {
	match := refPattern.FindStringSubmatch(strings.TrimSpace(s))
	if match == nil {
		return Ref{}, fmt.Errorf("%.100q names no comment: give its link, or the end of that, "+
			"such as 12#discussion_r345", s)
	}
	// The pattern admits only numbers that fit.
	number, _ := strconv.Atoi(match[1])
	id, _ := strconv.ParseInt(match[3], 10, 64)
	kind := CommentKind(strings.ToLower(match[2]))
	if kind == "r" { // the page of the changed files
		kind = OnLine
	}
	return Ref{Number: number, Kind: kind, ID: id}, nil
}

// A Marker starts each comment and issue that Boucle writes, where GitHub does not show it. GitHub
// has no idempotency key, so this is how a retry finds out that the first attempt has arrived.
type Marker struct {
	// ID is the same for each attempt to post one thing.
	ID string
	// Answers is the comment that it answers, or zero.
	Answers Ref
}

var markerPattern = regexp.MustCompile(`^<!-- boucle:([\w-]+)(?: answers:(\S+))? -->\r?\n?`)

// Mark returns the body of a post. Text that comes after the marker cannot pass for one.
func (m Marker) Mark(text string) string {
	answers := ""
	if m.Answers != (Ref{}) {
		answers = " answers:" + m.Answers.String()
	}
	return "<!-- boucle:" + m.ID + answers + " -->\n" + text
}

// MarkerOf returns the marker that a body starts with, or zero. Anyone can type one, so look at the author too.
func MarkerOf(body string) Marker {
	match := markerPattern.FindStringSubmatch(body)
	if match == nil {
		return Marker{}
	}
	answers, _ := ParseRef(match[2]) // most answer nothing
	return Marker{ID: match[1], Answers: answers}
}
