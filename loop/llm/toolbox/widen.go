package toolbox

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// anyCharacter matches a character in bytes, as git reads a file.
const anyCharacter = ".+"

// widen returns a POSIX expression that matches every line that re does, and few others. It
// leaves out what git would see otherwise: anchors, because of byte order marks and carriage
// returns, and the case of letters beyond ASCII. The empty expression matches any line.
func widen(re *syntax.Regexp) string {
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, widen(sub))
	}
	switch re.Op {
	case syntax.OpLiteral:
		return widenLiteral(re)
	case syntax.OpCharClass:
		return widenClass(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return anyCharacter
	case syntax.OpConcat, syntax.OpCapture:
		return strings.Join(parts, "")
	}
	if len(parts) == 0 || slices.Contains(parts, "") {
		// What is left out may still take up a part of the line.
		if slices.ContainsFunc(parts, func(part string) bool { return part != "" }) {
			return ".*"
		}
		return ""
	}
	group := "(" + strings.Join(parts, "|") + ")"
	// A high count would make git's automaton huge.
	const maxCount = 8
	switch {
	case re.Op == syntax.OpAlternate:
		return group
	case re.Op == syntax.OpPlus:
		return group + "+"
	case re.Op == syntax.OpRepeat && re.Min > 0:
		return fmt.Sprintf("%s{%d,}", group, min(re.Min, maxCount))
	}
	return group + "*"
}

func widenLiteral(re *syntax.Regexp) string {
	var wide strings.Builder
	for _, r := range re.Rune {
		isFolded := re.Flags&syntax.FoldCase != 0 && r > unicode.MaxASCII
		if isFolded || unicode.IsControl(r) || r == unicode.ReplacementChar {
			wide.WriteString(anyCharacter)
		} else {
			wide.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return wide.String()
}

// widenClass takes the first and the last character of each range. A class that goes beyond
// ASCII is written by what it lacks, but for letters, whose case git may be told to ignore.
func widenClass(ranges []rune) string {
	isWide := len(ranges) > 0 && ranges[len(ranges)-1] > unicode.MaxASCII
	var listed []byte
	for _, r := range bracketOrder() {
		isMember := false
		for pair := range slices.Chunk(ranges, 2) {
			isMember = isMember || pair[0] <= r && r <= pair[1]
		}
		if isWide && !isMember && !unicode.IsLetter(r) || !isWide && isMember {
			listed = append(listed, byte(r))
		}
	}
	switch {
	case len(listed) == 0 || listed[0] == '^':
		return anyCharacter
	case isWide:
		return "[^" + string(listed) + "]+"
	}
	return "[" + string(listed) + "]"
}

func foldsCase(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, foldsCase)
}

// bracketOrder returns the ASCII characters that a line can hold. Between brackets, "]" has
// to come first, "-" last, and "^" anywhere but first.
func bracketOrder() []rune {
	order := []rune{']'}
	for r := rune(1); r <= unicode.MaxASCII; r++ {
		if !strings.ContainsRune("]^-\n", r) {
			order = append(order, r)
		}
	}
	return append(order, '^', '-')
}
