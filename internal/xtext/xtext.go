// Package xtext measures text as X does.
package xtext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"
)

// Limit is the longest that a post may be.
const Limit = 280

const urlWeight = 23

// Without a scheme, only Latin letters make a name, so that a URL is still
// found in text that has no spaces.
var candidate = sync.OnceValue(func() *regexp.Regexp {
	const tail = `(?::\d+)?(?:[/?][\p{Latin}\p{Cyrillic}\d!*';:=+,.$/%#\[\]_~@|&()?-]*)?`
	return regexp.MustCompile(`(?i)(?:(https?://)((?:[\pL\pM\pN_-]+\.)+[\pL\pN-]+)|((?:[\p{Latin}\d_-]+\.)+[a-z\d-]+))` + tail)
})

// Check returns the weighted length of s, and why X would refuse it.
func Check(s string) (int, error) {
	n := Length(s)
	switch {
	case strings.TrimSpace(s) == "":
		return n, errors.New("the text is empty")
	case strings.ContainsAny(s, "\ufeff\ufffe\uffff"):
		return n, errors.New("the text holds U+FEFF, U+FFFE or U+FFFF, which X refuses: take that out")
	case n > Limit:
		return n, fmt.Errorf("its weighted length on X is %d, over the limit of %d (a URL counts %d, and so does a name like HOT.md): shorten it, or make a thread", n, Limit, urlWeight)
	}
	return n, nil
}

// Length returns the weighted length of s.
func Length(s string) (n int) {
	s = norm.NFC.String(s)
	done := 0
	for _, m := range candidate().FindAllStringSubmatchIndex(s, -1) {
		if end := urlEnd(s, m); end > 0 {
			n, done = n+weigh(s[done:m[0]])+urlWeight, end
		}
	}
	return n + weigh(s[done:])
}

// urlEnd returns where the URL that starts at a match ends, or 0 if it is none.
func urlEnd(s string, m []int) int {
	from, to, bare := m[4], m[5], m[2] < 0
	if bare {
		from, to = m[6], m[7]
	}
	before, _ := utf8.DecodeLastRuneInString(s[:m[0]])
	if strings.ContainsRune("@＠$#＃", before) || bare && strings.ContainsRune("./", before) || strings.HasPrefix(s[to:], "@") {
		return 0
	}
	// In "example.com.Then", the name ends early.
	for host := s[from:to]; strings.Contains(host, "."); host = host[:strings.LastIndexByte(host, '.')] {
		if !registrable(host) {
			continue
		}
		if from+len(host) < to {
			return from + len(host)
		}
		url := strings.TrimRight(s[:m[1]], "!*';:,.$%[]~@|&(?")
		if strings.Count(url[m[0]:], ")") > strings.Count(url[m[0]:], "(") {
			url = strings.TrimRight(url, ").,")
		}
		return len(url)
	}
	return 0
}

func registrable(host string) bool {
	ascii, err := idna.Punycode.ToASCII(strings.ToLower(host))
	labels := strings.Split(ascii, ".")
	for _, label := range labels {
		if len(label) > 63 {
			return false
		}
	}
	_, icann := publicsuffix.PublicSuffix("x." + labels[len(labels)-1])
	return err == nil && icann && !strings.Contains(labels[len(labels)-2], "_")
}

func weigh(s string) (n int) {
	for g := uniseg.NewGraphemes(s); g.Next(); {
		runes := g.Runes()
		if len(runes) > 1 && (unicode.Is(unicode.So, runes[0]) || strings.ContainsAny(g.Str(), "\ufe0f\u20e3")) {
			n += 2 // an emoji, however many parts it has
			continue
		}
		for _, r := range runes {
			if n++; r > 0x10FF && (r < 0x2000 || r > 0x200D) && (r < 0x2010 || r > 0x201F) && (r < 0x2032 || r > 0x2037) {
				n++
			}
		}
	}
	return n
}
