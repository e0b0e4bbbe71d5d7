package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/statecheck"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// The files that configure an agent, beside boucle.toml.
const (
	toolsFile = "allowed-tools.txt"
	mcpFile   = "mcp-config.json"
)

// configFiles holds the text of the files that configure an agent, by name.
type configFiles map[string]string

// A source is what an agent's parts are wired from.
type source struct {
	files    configFiles
	toml     *config.Config
	warnings []string
	// lastGood says that the files are the last good copy, and not the folder's.
	lastGood bool
	// fileErr says why the folder's own files cannot be used.
	fileErr error
}

// lastGoodState returns the State that holds the last good copy.
func (a *Agent) lastGoodState() *boucle.State {
	return boucle.NewState(filepath.Join(a.Config.StateDir, layout.ConfigDir))
}

// chooseSource chooses between the folder's files and the last good copy.
func (a *Agent) chooseSource() (source, error) {
	// A run may start or end while the files are read, so look before and after.
	runBefore := a.runUnfinished()
	folder := readSource(a.Config.Dir)
	modelMayHaveEdited := runBefore || a.runUnfinished()
	if folder.fileErr == nil && !modelMayHaveEdited {
		return folder, nil
	}

	if good, ok := a.lastGoodSource(); ok {
		// What a model broke is about to be undone. What a person broke is reported.
		if !modelMayHaveEdited {
			good.fileErr = folder.fileErr
			good.warnings = folder.warnings
		}
		// A budget that was lowered during the run holds at once, and also if that was killed.
		if folder.fileErr == nil {
			good.toml.Budget = good.toml.Budget.Stricter(folder.toml.Budget)
		}
		return good, nil
	}
	if errors.Is(folder.fileErr, fs.ErrNotExist) {
		return source{}, fmt.Errorf("there is no %s in %s: check the path, or run %s there",
			config.FileName, a.Config.Dir, a.command("init"))
	}
	if folder.fileErr == nil {
		folder.fileErr = a.checkNotEdited()
	}
	if folder.fileErr != nil {
		// The defaults are enough to record that the iteration failed.
		folder.files = configFiles{}
		folder.toml = config.Default()
	}
	return folder, nil
}

// checkNotEdited returns an error if a file that configures the agent has changed
// during an unfinished run. With no last good copy, that is all that keeps the
// next run from being wired as a model wished.
func (a *Agent) checkNotEdited() error {
	err := a.Guard.Intact(paths.All(a.Config.Dir, []string{config.FileName, toolsFile, mcpFile})...)
	pathErr, isPathErr := errors.AsType[*fs.PathError](err)
	stateIsUnreadable := isPathErr && strings.HasPrefix(pathErr.Path, a.Config.StateDir+"/")
	if stateIsUnreadable || statecheck.IsDamage(err) {
		return nil // the guard fails the run, and the alert of that needs the configuration
	}
	return err
}

// runUnfinished reports whether a run is in progress, or was killed and has not
// been recovered. The folder's files may then hold what a model wrote.
func (a *Agent) runUnfinished() bool {
	return loop.Unfinished(a.Config.StateDir) || a.Guard.Armed()
}

// readSource reads the files in dir. What is wrong with them is in fileErr.
func readSource(dir string) source {
	files := configFiles{}
	for _, name := range []string{config.FileName, toolsFile, mcpFile} {
		content, err := textfile.Read(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) && name != config.FileName {
			continue
		}
		if err != nil {
			return source{fileErr: err}
		}
		files[name] = content
	}
	toml, warnings, err := config.Parse(files[config.FileName])
	if err != nil {
		return source{warnings: warnings, fileErr: fmt.Errorf("%s: %w", filepath.Join(dir, config.FileName), err)}
	}
	return source{files: files, toml: toml, warnings: warnings}
}

// lastGoodSource returns the last good copy, if there is one that can be used.
func (a *Agent) lastGoodSource() (source, bool) {
	var files configFiles
	err := a.lastGoodState().Load(layout.LastGoodKey, &files)
	if err != nil || files == nil {
		return source{}, false
	}
	toml, warnings, err := config.Parse(files[config.FileName])
	if err != nil {
		return source{}, false
	}
	return source{files: files, toml: toml, warnings: warnings, lastGood: true}, true
}
