package broca

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/boucle-go/boucle/internal/paths"
)

// Options adjust [OpenWith].
type Options struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Notes takes the folder as it is: every Markdown file in it is an entry, and not
	// only those under knowledge/. The folder has to exist. A new entry goes at its top,
	// and the archive, the journal and the relations go under .memory/.
	Notes bool
	// ReadOnly writes nothing into the folder. A method that would fails with
	// [ErrReadOnly], and [Store.Tools] leaves out the tools that call those. The caches
	// go under [os.UserCacheDir].
	ReadOnly bool
	// Also names further folders of notes for Recall, Get and Related to read. Nothing is
	// written into them. The id of an entry there starts with its folder's name and a
	// colon, and its File is an absolute path.
	Also []string
	// Exclude holds patterns for the files and folders to leave out, such as "templates",
	// "*.excalidraw.md" or "work/**/drafts". One without a slash matches at any depth.
	// Letter case makes no difference. Names that start with a dot are always left out,
	// and so is node_modules in a folder of notes.
	Exclude []string

	// Embedder, if set, lets Recall go by meaning as well as by words. It is given the
	// text of every entry and of every query.
	Embedder Embedder
	// Logger gets a warning when Recall has to do without the Embedder. The default is
	// [slog.Default]. During an iteration, the warning is one of its problems instead.
	Logger *slog.Logger
}

func (o Options) clone() Options {
	o.Also = slices.Clone(o.Also)
	o.Exclude = slices.Clone(o.Exclude)
	return o
}

// OpenWith is [Open] with options.
func OpenWith(dir string, opts Options) (*Store, error) {
	if dir == "" {
		return nil, errors.New("no memory folder was named")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name a folder for the memory", dir)
	}
	if err != nil && opts.Notes {
		return nil, fmt.Errorf("%w: name a folder of notes that exists", err)
	}
	for _, pattern := range opts.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf(`%q is no pattern to exclude: close its brackets, or put a \ before them`, pattern)
		}
	}

	s := &Store{
		dir:      dir,
		opts:     opts.clone(),
		cacheDir: dir,
		shelves:  []*shelf{newShelf(dir, opts.Notes, opts.Exclude)},
		skipped:  map[string][]Problem{},
	}
	for _, also := range opts.Also {
		if err := s.addShelf(also, opts.Exclude); err != nil {
			return nil, err
		}
	}
	if opts.ReadOnly {
		s.cacheDir = cacheOutside(dir)
	}
	if opts.Embedder != nil {
		s.meaning = newMeaning(opts.Embedder, opts.Logger)
	}
	return s, nil
}

// addShelf adds a further folder of notes, which need not exist yet.
func (s *Store) addShelf(dir string, exclude []string) error {
	if dir == "" {
		return errors.New("a further folder of notes has no name")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	added := newShelf(dir, true, exclude)
	for _, other := range s.shelves {
		if added.overlaps(other) {
			return fmt.Errorf("%s and %s hold the same notes: name only one, or exclude the inner one",
				dir, other.entriesPath())
		}
	}

	added.number = len(s.shelves)
	added.label = filepath.Base(dir) + ":"
	if slices.ContainsFunc(s.shelves, func(other *shelf) bool { return other.label == added.label }) {
		added.label = fmt.Sprintf("%s-%d:", filepath.Base(dir), added.number)
	}
	s.shelves = append(s.shelves, added)
	return nil
}

// cacheOutside returns a folder for the caches of dir, or "" if there is none outside it.
func cacheOutside(dir string) string {
	userCache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	if _, isInside := paths.Within(withoutLinks(dir), withoutLinks(userCache)); isInside {
		return ""
	}
	const hashBytes = 12
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(userCache, "broca", fmt.Sprintf("%x", sum[:hashBytes]))
}

// withoutLinks follows the symbolic links in as much of a path as exists.
func withoutLinks(path string) string {
	if followed, err := filepath.EvalSymlinks(path); err == nil {
		return followed
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(withoutLinks(parent), filepath.Base(path))
}
