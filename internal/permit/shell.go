package permit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wordBreak stands between words while they are matched, since no word can hold it.
const wordBreak = "\x00"

var errNotPlain = errors.New("only plain commands are allowed, joined by &&, ||, | or ;, " +
	"without variables, substitutions, subshells, background jobs, or redirections other than 2>&1")

// A Script is a command line that the rules allow.
type Script struct {
	// Text is what to give the shell.
	Text string
	// Dir is the folder that the line began by changing to, as it was written, or "". That
	// change is not part of Text: the caller checks the folder, and starts the shell there.
	Dir string
}

// Shell returns the script for a command line, or says why the Bash rules do not allow it.
// Every command in the line has to match a rule, word for word.
func (r Rules) Shell(line string) (Script, error) {
	patterns := r.Patterns("Bash")
	isExact := slices.Contains(patterns, strings.TrimSpace(line)) && !strings.Contains(line, "*")
	if isExact || slices.Contains(patterns, "*") {
		return Script{Text: line}, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return Script{}, fmt.Errorf("the command cannot be parsed: %w", err)
	}
	var script Script
	if len(file.Stmts) > 0 {
		script.Dir = takeLeadingCd(file)
	}
	for _, statement := range file.Stmts {
		if err := checkStatement(statement, patterns); err != nil {
			return Script{}, err
		}
	}
	// The shell gets what was checked, and nothing that the parser has passed over.
	var text strings.Builder
	if err := syntax.NewPrinter().Print(&text, file); err != nil {
		return Script{}, err
	}
	script.Text = text.String()
	return script, nil
}

// takeLeadingCd replaces a "cd DIR" at the start of file with a command that does
// nothing, and returns DIR. Models begin many lines so, and no one writes a rule for it.
func takeLeadingCd(file *syntax.File) string {
	first := file.Stmts[0]
	for {
		pair, isPair := first.Cmd.(*syntax.BinaryCmd)
		if !isPair || pair.Op == syntax.Pipe {
			break
		}
		first = pair.X
	}
	call, isCall := first.Cmd.(*syntax.CallExpr)
	if !isCall {
		return ""
	}
	words, err := wordsOf(call)
	if err != nil || len(words) != 2 || words[0] != "cd" {
		return ""
	}
	call.Args = call.Args[:1]
	call.Args[0].Parts = []syntax.WordPart{&syntax.Lit{Value: ":", ValuePos: call.Pos(), ValueEnd: call.End()}}
	return words[1]
}

func checkStatement(statement *syntax.Stmt, patterns []string) error {
	if statement.Background || statement.Coprocess || slices.ContainsFunc(statement.Redirs, leadsElsewhere) {
		return errNotPlain
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if err := checkStatement(command.X, patterns); err != nil {
			return err
		}
		return checkStatement(command.Y, patterns)
	case *syntax.CallExpr:
		return checkCall(command, patterns)
	}
	return errNotPlain
}

// leadsElsewhere reports whether a redirection is anything but 2>&1.
func leadsElsewhere(r *syntax.Redirect) bool {
	return r.Op != syntax.DplOut || r.N == nil || r.N.Value != "2" || r.Word.Lit() != "1"
}

func checkCall(call *syntax.CallExpr, patterns []string) error {
	words, err := wordsOf(call)
	if err != nil {
		return err
	}
	joined := strings.Join(words, wordBreak)
	if joined == ":" || slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, joined) }) {
		return nil
	}
	return fmt.Errorf("no rule allows %q", strings.Join(words, " "))
}

// matches reports whether a rule's pattern covers a command, whose words are joined by wordBreak.
// A "*" stands for any text, and a last word of "*" or the older ":*" also for none.
func matches(pattern, command string) bool {
	if prefix, isOlder := strings.CutSuffix(pattern, ":*"); isOlder {
		pattern = prefix + " *"
	}
	expression := regexp.QuoteMeta(strings.Join(patternWords(pattern), wordBreak))
	if prefix, isOpen := strings.CutSuffix(expression, wordBreak+`\*`); isOpen {
		expression = prefix + "(" + wordBreak + ".*)?"
	}
	isMatch, err := regexp.MatchString("(?s)^"+strings.ReplaceAll(expression, `\*`, ".*")+"$", command)
	return err == nil && isMatch
}

// patternWords splits a rule's pattern as the shell would, so that its quotes mean the same.
func patternWords(pattern string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(pattern), "")
	if err != nil || len(file.Stmts) != 1 || len(file.Stmts[0].Redirs) > 0 {
		return strings.Fields(pattern)
	}
	if call, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr); isCall {
		if words, err := wordsOf(call); err == nil {
			return words
		}
	}
	return strings.Fields(pattern)
}
