package toolbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	writeHelp = "Create a file, with any folders that it needs, or replace all that it holds. " +
		"To change a part of a file, use Edit."
	editHelp = "Replace exact text in a file. Copy old_string from what Read shows, without the line numbers, " +
		"and give enough of it that it occurs only once."

	byteOrderMark = "\ufeff"
)

type writeArgs struct {
	FilePath string `json:"file_path"`
	Content  string `json:"content"`
}

type editArgs struct {
	FilePath   string `json:"file_path"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"replace every occurrence"`
}

func (s *session) write(ctx context.Context, args writeArgs) (string, error) {
	err := s.rewrite(ctx, args.FilePath, func(old string, _ bool) (string, error) {
		// Read shows neither the line ends nor the mark, so the model cannot keep them itself.
		content := withLineEndsOf(old, args.Content)
		if strings.HasPrefix(old, byteOrderMark) {
			content = byteOrderMark + strings.TrimPrefix(content, byteOrderMark)
		}
		return content, nil
	})
	if err != nil {
		return "", err
	}
	return "Wrote " + args.FilePath + ".", nil
}

func (s *session) edit(ctx context.Context, args editArgs) (string, error) {
	err := s.rewrite(ctx, args.FilePath, func(old string, exists bool) (string, error) {
		if !exists && args.OldString != "" {
			return "", fs.ErrNotExist
		}
		return args.applyTo(old)
	})
	if err != nil {
		return "", err
	}
	return "Edited " + args.FilePath + ".", nil
}

// applyTo returns content with the edit made. All other bytes stay as they are.
func (e editArgs) applyTo(content string) (string, error) {
	// Read shows every line end alike.
	from, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(withLF(e.OldString)), "\n", `\r?\n`))
	if err != nil {
		return "", errors.New("old_string is too long: edit a smaller part")
	}
	count := len(from.FindAllStringIndex(content, -1))
	switch {
	case e.OldString == e.NewString:
		return "", errors.New("old_string and new_string are the same, so there is nothing to do")
	case e.OldString == "" && content != "":
		return "", errors.New("old_string is empty: give the text to replace, or replace the file with Write")
	case count == 0:
		return "", errors.New("old_string was not found: Read the file again, and copy the text with its " +
			"exact spaces and tabs, without the line numbers")
	case count > 1 && !e.ReplaceAll:
		return "", fmt.Errorf("old_string occurs %d times: add the lines around it, or set replace_all", count)
	}
	return from.ReplaceAllLiteralString(content, withLineEndsOf(content, e.NewString)), nil
}

func withLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// withLineEndsOf gives s the line ends of a file in which most are CRLF.
func withLineEndsOf(file, s string) string {
	if 2*strings.Count(file, "\r\n") <= strings.Count(file, "\n") {
		return s
	}
	return strings.ReplaceAll(withLF(s), "\n", "\r\n")
}

// rewrite replaces a file, whole or not at all, with what change makes of its content.
func (s *session) rewrite(
	ctx context.Context,
	written string,
	change func(old string, exists bool) (string, error),
) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := s.trees.find(written)
	if err != nil {
		return err
	}
	defer file.root.Close()
	if err := s.checkMayChange(written, file); err != nil {
		return err
	}
	old, err := readBytes(file.root, file.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return explain(written, err)
	}
	if bytes.Contains(old, []byte{0}) {
		return explain(written, errors.New("it is binary or UTF-16: to put UTF-8 text in its place, Delete it first"))
	}
	content, err := change(string(old), err == nil)
	if err != nil {
		return explain(written, err)
	}
	if err := s.checkContent(ctx, string(old), content); err != nil {
		return explain(written, err)
	}
	if err := file.root.MkdirAll(filepath.Dir(file.name), 0o777); err != nil {
		return explain(written, err)
	}
	opts := atomicfile.Options{Mode: 0o666, KeepMode: true}
	if err := atomicfile.Write(file.root, file.name, strings.NewReader(content), opts); err != nil {
		return explain(written, err)
	}
	return nil
}

// checkContent refuses what is too large, and what would put the stand-ins that Read
// has shown in the place of a person's secret, or of bytes that are not UTF-8.
func (s *session) checkContent(ctx context.Context, old, content string) error {
	if len(content) > textfile.MaxSize {
		return fmt.Errorf("it would be over %d MiB: split it", textfile.MaxSize>>20)
	}
	if !utf8.ValidString(old) && strings.Count(content, "\ufffd") > strings.Count(old, "\ufffd") {
		return errors.New("it has characters that are not UTF-8, and they would be lost: Edit the text around them")
	}
	addsMask := strings.Count(content, secret.Mask) > strings.Count(old, secret.Mask)
	if addsMask && s.redact(ctx, old) != old {
		return fmt.Errorf("it holds a secret that you see as %s, and that would be lost: "+
			"change only the other lines, with Edit", secret.Mask)
	}
	return nil
}

func (s *session) checkMayChange(written string, p place) error {
	if s.trees.isGits(p) {
		return fmt.Errorf("%w: %s belongs to git, which only git may change", ErrDenied, written)
	}
	for _, tree := range s.req.WorkTrees {
		if !tree.Closed {
			continue
		}
		closed := realPath(tree.Dir)
		if _, isInside := paths.Within(closed, p.path); isInside && len(closed) >= len(p.root.Name()) {
			return fmt.Errorf("%w: %s may not be changed in this iteration", ErrDenied, tree.Dir)
		}
	}
	if !s.rules.AllowsEdit(s.trees[0], p.path) {
		allowed := strings.Join(s.rules.EditPatterns(), ", ")
		return fmt.Errorf("%w: you may change only %s, and not %s", ErrDenied, allowed, written)
	}
	return nil
}
