package boucle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/layout"
)

// State keeps named JSON values between iterations, one file each. A save is
// atomic, and on the disk when it returns. Several goroutines and processes may
// share a State.
//
// Choose names under a prefix of your own, such as "myhook.seen". Keep no
// secrets here: a fleet copies State from machine to machine.
type State struct{ dir string }

// NewState returns the State kept in dir, which is created at the first save.
func NewState(dir string) *State { return &State{dir} }

// Dir returns the folder in which s is kept.
func (s *State) Dir() string { return s.dir }

func (s *State) path(name string) string {
	return filepath.Join(s.dir, url.PathEscape(name)+".json")
}

// Load decodes the named value into v, and leaves v alone if there is none.
func (s *State) Load(name string, v any) error {
	data, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged (fix or delete it): %w", s.path(name), err)
	}
	return nil
}

// Save stores v under name.
func (s *State) Save(name string, v any) error {
	return s.locked(func() error { return s.write(name, v) })
}

// Update loads the named value into v, calls change, and saves v unless change
// fails. No other writer comes in between. Since they all wait, change should
// be quick, and must not itself write to s.
func (s *State) Update(name string, v any, change func() error) error {
	return s.locked(func() error {
		if err := s.Load(name, v); err != nil {
			return err
		}
		if err := change(); err != nil {
			return err
		}
		return s.write(name, v)
	})
}

// Delete removes the named value, if there is one.
func (s *State) Delete(name string) error {
	if _, err := os.Lstat(s.path(name)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.locked(func() error { return os.RemoveAll(s.path(name)) })
}

// Export returns every value, by name.
func (s *State) Export() (map[string]json.RawMessage, error) {
	values := map[string]json.RawMessage{}
	err := s.locked(func() error {
		names, err := s.names()
		if err != nil {
			return err
		}
		// A damaged value does not keep the others from being returned.
		var errs []error
		for _, name := range names {
			var value json.RawMessage
			if err := s.Load(name, &value); err != nil {
				errs = append(errs, err)
			}
			values[name] = value
		}
		return errors.Join(errs...)
	})
	return values, err
}

// Import makes s hold exactly the given values, as returned by [State.Export].
func (s *State) Import(values map[string]json.RawMessage) error {
	return s.locked(func() error {
		oldNames, err := s.names()
		if err != nil {
			return err
		}
		// A value that cannot be written does not keep the others from being.
		var errs []error
		for name, value := range values {
			if err := s.write(name, value); err != nil {
				errs = append(errs, err)
			}
		}
		for _, name := range oldNames {
			if _, keep := values[name]; keep {
				continue
			}
			if err := os.Remove(s.path(name)); err != nil {
				errs = append(errs, err)
			}
		}
		return errors.Join(errs...)
	})
}

// names lists the values that s holds.
func (s *State) names() ([]string, error) {
	files, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, f := range files {
		escaped, isValue := strings.CutSuffix(f.Name(), ".json")
		if !isValue {
			continue
		}
		if name, err := url.PathUnescape(escaped); err == nil {
			names = append(names, name)
		}
	}
	return names, nil
}

// locked calls f as the folder's only writer, in any process.
func (s *State) locked(f func() error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", s.dir, err)
	}
	// Closing alone would leave the lock with a child that is being forked.
	defer func() { _ = syscall.Flock(int(dir.Fd()), syscall.LOCK_UN) }()
	return f()
}

// write saves v, unless the file holds it already. It runs under the lock, so
// one temporary name serves every value.
func (s *State) write(name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("state %q: %w", name, err)
	}
	if old, err := os.ReadFile(s.path(name)); err == nil && bytes.Equal(old, data) {
		return nil
	}
	err = atomicfile.WriteFile(s.path(name), data, atomicfile.Options{Mode: 0o600, Temp: layout.StateTempFile})
	if err != nil {
		return fmt.Errorf("save state %q: %w", name, err)
	}
	return nil
}
