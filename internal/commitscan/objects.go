package commitscan

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// readObjects calls use with the content of each of the objects that the
// repository has, and its index among them. The content of a commit is its message.
func readObjects(ctx context.Context, repo *git.Repo, objects []string, use func(int, io.Reader) error) error {
	if len(objects) == 0 {
		return nil
	}
	reader, writer := io.Pipe()
	// Above the threshold, git too streams an object and does not load it.
	cmd := repo.Cmd("-c", "core.bigFileThreshold=8m", "cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(objects, "\n") + "\n")
	cmd.Stdout = writer
	done := make(chan error, 1)
	go func() {
		err := git.Exec(ctx, cmd)
		writer.CloseWithError(err)
		done <- err
	}()

	readErr := readBatch(bufio.NewReader(reader), len(objects), use)
	reader.Close()
	gitErr := <-done
	if readErr != nil {
		return readErr
	}
	return gitErr
}

// readBatch reads count answers of git cat-file --batch.
func readBatch(answers *bufio.Reader, count int, use func(int, io.Reader) error) error {
	for i := range count {
		header, err := answers.ReadString('\n')
		if err != nil {
			return fmt.Errorf("read git's objects: %w", err)
		}
		kind, size, exists := parseHeader(header)
		if !exists {
			continue
		}
		content := io.LimitReader(answers, size)
		if kind == "commit" {
			content, err = skipCommitHeaders(content)
			if err != nil {
				return err
			}
		}
		if err := use(i, content); err != nil {
			return err
		}
		// The rest of the object, and the line end after it, come before the next header.
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
		if _, err := answers.Discard(1); err != nil {
			return fmt.Errorf("read git's objects: %w", err)
		}
	}
	return nil
}

func skipCommitHeaders(commit io.Reader) (io.Reader, error) {
	raw, err := io.ReadAll(commit)
	if err != nil {
		return nil, err
	}
	_, message, _ := strings.Cut(string(raw), "\n\n")
	return strings.NewReader(message), nil
}

// parseHeader reads what git cat-file says of an object: "NAME KIND SIZE" or "NAME missing".
func parseHeader(header string) (kind string, size int64, exists bool) {
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return "", 0, false
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return fields[1], size, err == nil
}

// Lacking returns those of the objects that the repository does not have.
func Lacking(ctx context.Context, repo *git.Repo, objects []string) ([]string, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	out, err := repo.Feed(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return nil, err
	}
	var lacking []string
	for header := range strings.Lines(out) {
		if object, isMissing := strings.CutSuffix(header, " missing\n"); isMissing {
			lacking = append(lacking, object)
		}
	}
	return lacking, nil
}
