package xtext

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// maxLabel is the most bytes that DNS allows between two dots.
const maxLabel = 63

// urlPattern matches what may be a URL. Its first group is a host after a
// scheme, and its second a host without one.
var urlPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		withScheme = `https?://((?:[\pL\pM\pN_-]+\.)+[\pL\pN-]+)`
		// Without a scheme, only Latin letters make a name, so that a URL is
		// still found in text that has no spaces.
		bare = `((?:[\p{Latin}\d_-]+\.)+[a-z\d-]+)`
		port = `(?::\d+)?`
		path = `(?:[/?][\p{Latin}\p{Cyrillic}\d!*';:=+,.$/%#\[\]_~@|&()?-]*)?`
	)
	return regexp.MustCompile(`(?i)(?:` + withScheme + `|` + bare + `)` + port + path)
})

// A span is a range of bytes in a text.
type span struct{ start, end int }

// A candidate is a match of urlPattern.
type candidate struct {
	span
	host span
	bare bool // it has no scheme
}

func newCandidate(match []int) candidate {
	group := func(n int) span { return span{start: match[2*n], end: match[2*n+1]} }
	if host := group(1); host.start >= 0 {
		return candidate{span: group(0), host: host}
	}
	return candidate{span: group(0), host: group(2), bare: true}
}

// findURLs returns the parts of s that X would turn into links.
func findURLs(s string) []span {
	var urls []span
	for _, match := range urlPattern().FindAllStringSubmatchIndex(s, -1) {
		c := newCandidate(match)
		if c.isPartOfSomethingElse(s) {
			continue
		}
		host := longestDomain(s[c.host.start:c.host.end])
		if host == "" {
			continue
		}
		// In "example.com.Then", the URL ends with the domain.
		end := c.host.start + len(host)
		if end == c.host.end {
			end = c.start + len(trimPunctuation(s[c.start:c.end]))
		}
		urls = append(urls, span{start: c.start, end: end})
	}
	return urls
}

// isPartOfSomethingElse reports whether c belongs to a mention, a hashtag, a
// ticker symbol, a file's path or an e-mail address in s.
func (c candidate) isPartOfSomethingElse(s string) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:c.start])
	if strings.ContainsRune("@＠$#＃", before) {
		return true
	}
	if c.bare && strings.ContainsRune("./", before) {
		return true
	}
	return strings.HasPrefix(s[c.host.end:], "@")
}

// longestDomain drops labels from the end of host until a domain is left. It
// returns "" if none is.
func longestDomain(host string) string {
	for strings.Contains(host, ".") {
		if isDomain(host) {
			return host
		}
		host = host[:strings.LastIndexByte(host, '.')]
	}
	return ""
}

// isDomain reports whether host, which holds a dot, is under a name that could be registered.
func isDomain(host string) bool {
	ascii, err := idna.Punycode.ToASCII(strings.ToLower(host))
	if err != nil {
		return false
	}
	labels := strings.Split(ascii, ".")
	for _, label := range labels {
		if len(label) > maxLabel {
			return false
		}
	}
	topLevel := labels[len(labels)-1]
	secondLevel := labels[len(labels)-2]
	_, exists := publicsuffix.PublicSuffix("x." + topLevel)
	return exists && !strings.Contains(secondLevel, "_")
}

// trimPunctuation drops from the end of url what belongs to the sentence around it.
func trimPunctuation(url string) string {
	url = strings.TrimRight(url, "!*';:,.$%[]~@|&(?")
	if strings.Count(url, ")") > strings.Count(url, "(") {
		return strings.TrimRight(url, ").,")
	}
	return url
}
