// Package statecheck finds the files of a state folder that are empty, cut short
// or garbled, and deals with each as its rule in rules.go says.
//
// A run calls [Repair] before any part reads its state, so the parts need no
// recovery of their own. What is left in place makes them fail, which is safe.
package statecheck

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// asideSuffix follows the name of a file that was set aside. The next damaged
// file of that name takes its place.
const asideSuffix = ".damaged"

// area is the source of the problems, and the area of the findings.
const area = "state"

// A value is the file of one key of a [boucle.State].
type value struct {
	rule
	// name is the key, after its folder if that is not the top one.
	name string
	path string
	// written is when the file was last changed.
	written time.Time
}

// Repair sets aside each damaged value in dir that can be started afresh. It
// returns a problem for every damaged value, whose Key is the value's name, such
// as "local/running". Only the holder of the agent's lock may call it.
func Repair(dir string, wording boucle.Wording) []boucle.Problem {
	var problems []boucle.Problem
	for _, v := range findValues(dir) {
		if damaged, _ := v.isDamaged(); damaged { // whoever needs a file that cannot be read says so
			problems = append(problems, v.repair(wording))
		}
	}
	return problems
}

// Check returns a finding for each damaged file in dir. It changes nothing.
func Check(dir string, wording boucle.Wording) []boucle.Finding {
	var findings []boucle.Finding
	for _, v := range findValues(dir) {
		damaged, err := v.isDamaged()
		switch {
		case err != nil:
			findings = append(findings, boucle.Checked(area, fmt.Errorf("%w: fix or delete it", err), ""))
		case damaged && v.stays():
			findings = append(findings, boucle.Checked(area, errors.New(v.describeStay(wording)), ""))
		case damaged:
			message := v.path + " is damaged, and the next run starts it afresh. " + v.consequence(wording)
			findings = append(findings, boucle.Warning(area, message))
		}
	}
	return slices.Concat(findings, checkGuardCopies(dir), checkWatchdog(dir, wording))
}

// FailsCommit reports whether a problem from [Repair] means that no work can be committed.
func FailsCommit(problem boucle.Problem) bool { return ruleFor(problem.Key).failsCommit }

// WasSetAside reports whether a damaged value of the key has been set aside in state.
func WasSetAside(state *boucle.State, key string) bool {
	_, err := os.Lstat(filepath.Join(state.Dir(), key+".json"+asideSuffix))
	return err == nil
}

// IsDamage reports whether an error of [boucle.State.Load] is about the content of the file.
func IsDamage(err error) bool {
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	return notJSON || wrongType
}

// findValues lists the values in the state folder dir.
func findValues(dir string) []value {
	folders := []string{".", layout.LocalDir, layout.ConfigDir, layout.GuardDir, layout.OperatorDir}
	logins, _ := os.ReadDir(filepath.Join(dir, layout.TokensDir)) // most agents have none
	for _, login := range logins {
		folders = append(folders, path.Join(layout.TokensDir, login.Name()))
	}
	var values []value
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(dir, folder)) // a folder is made when it is first needed
		for _, file := range files {
			key, isValue := strings.CutSuffix(file.Name(), ".json")
			if !isValue {
				continue
			}
			info, err := file.Info()
			if err != nil {
				continue // it has just been deleted
			}
			name := path.Join(folder, key)
			values = append(values, value{
				rule:    ruleFor(name),
				name:    name,
				path:    filepath.Join(dir, folder, file.Name()),
				written: info.ModTime(),
			})
		}
	}
	return values
}

// isDamaged reports whether the file holds anything but JSON of the right kind.
func (v value) isDamaged() (bool, error) {
	data, err := os.ReadFile(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if !json.Valid(data) {
		return true, nil
	}
	data = bytes.TrimSpace(data)
	switch {
	case v.foreign, string(data) == "null": // Go stores a nil list or map as null
		return false, nil
	case v.isList:
		return data[0] != '[', nil
	}
	return data[0] != '{', nil
}

// stays reports whether the value is left in place if it is damaged.
func (v value) stays() bool {
	if v.forOneDay {
		return v.written.Format(time.DateOnly) == time.Now().Format(time.DateOnly)
	}
	return v.guards || v.foreign
}

func (v value) repair(wording boucle.Wording) boucle.Problem {
	problem := boucle.Problem{Source: area, Key: v.name, NeedsPerson: true, ForOperator: true}
	if v.stays() {
		problem.Text = v.describeStay(wording)
		return problem
	}
	if err := v.setAside(); err != nil {
		problem.Text = fmt.Sprintf("%s is damaged, and cannot be set aside: %v", v.path, err)
		return problem
	}
	problem.NeedsPerson = v.alerts
	problem.Text = fmt.Sprintf("%s was damaged, and has been started afresh; the damaged file is now %s. %s",
		v.path, filepath.Base(v.path)+asideSuffix, v.consequence(wording))
	return problem
}

func (v value) setAside() error {
	if v.refersTo != "" {
		folder := filepath.Join(filepath.Dir(v.path), v.refersTo)
		if err := copyFolder(folder, folder+asideSuffix); err != nil {
			return err
		}
	}
	return os.Rename(v.path, v.path+asideSuffix)
}

// copyFolder replaces the folder to with a copy of from, if that exists.
func copyFolder(from, to string) error {
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(from))
}

// consequence says what follows from starting the value afresh.
func (v value) consequence(wording boucle.Wording) string {
	if v.forOneDay {
		return "It was about an earlier day, so nothing is lost"
	}
	if v.command == "" {
		return v.effect
	}
	return v.effect + " " + wording.Command(v.command, v.method)
}

// describeStay says what a damaged value stops, and how a person ends that.
func (v value) describeStay(wording boucle.Wording) string {
	remedy := "`rm " + text.ShellWord(v.path) + "`"
	if v.command != "" {
		remedy = wording.Command(v.command, v.method)
	}
	return fmt.Sprintf("%s is damaged. %s %s", v.path, v.effect, remedy)
}

// checkGuardCopies warns of the guard's copies that do not have the hash that they are named by.
func checkGuardCopies(dir string) []boucle.Finding {
	folder := filepath.Join(dir, layout.GuardDir, layout.GuardBlobsDir)
	files, _ := os.ReadDir(folder) // there is none before the first run
	var findings []boucle.Finding
	for _, file := range files {
		blob := filepath.Join(folder, file.Name())
		if len(file.Name()) == 2*sha256.Size && !IsSoundCopy(blob) {
			findings = append(findings, boucle.Warning(area, blob+" is a damaged copy of a protected file, "+
				"and is never restored. The next run replaces it if that file is still the same"))
		}
	}
	return findings
}

// checkWatchdog fails if the watchdog is no longer a Go program. A shell would
// take an empty one for a script that succeeds.
func checkWatchdog(dir string, wording boucle.Wording) []boucle.Finding {
	program := filepath.Join(dir, layout.WatchdogFile)
	if _, err := buildinfo.ReadFile(program); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := fmt.Errorf("%s is damaged, so nothing reports it if the agent stops: run %s again",
		program, wording.Command("schedule", "the command schedule"))
	return []boucle.Finding{boucle.Checked(area, err, "")}
}

// IsSoundCopy reports whether a file can be read, and is named by the SHA-256 of its content.
func IsSoundCopy(file string) bool {
	content, err := os.Open(file)
	if err != nil {
		return false
	}
	defer content.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return false
	}
	return fmt.Sprintf("%x", hash.Sum(nil)) == filepath.Base(file)
}
