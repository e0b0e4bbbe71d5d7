package permit

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wordsOf returns the words of a command without their quotes. The variables that are set
// in front of it count as words, since they can change which program runs.
func wordsOf(call *syntax.CallExpr) ([]string, error) {
	var words []string
	for _, assign := range call.Assigns {
		if assign.Append || assign.Index != nil || assign.Array != nil {
			return nil, errNotPlain
		}
		value, err := unquote(assign.Value)
		if err != nil {
			return nil, err
		}
		words = append(words, assign.Name.Value+"="+value)
	}
	for _, arg := range call.Args {
		word, err := unquote(arg)
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

// unquote returns the text of a word. It refuses one whose text the shell would have to compute.
func unquote(word *syntax.Word) (string, error) {
	if word == nil {
		return "", nil
	}
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, `.`))
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", errNotPlain
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				literal, isLiteral := inner.(*syntax.Lit)
				if !isLiteral {
					return "", errNotPlain
				}
				text.WriteString(unescape(literal.Value, "[\"$`\\\\]"))
			}
		default:
			return "", errNotPlain
		}
	}
	return text.String(), nil
}

// unescape drops each backslash that stands before a character of the given class.
func unescape(s, class string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return regexp.MustCompile(`\\(`+class+`)`).ReplaceAllString(s, "$1")
}
