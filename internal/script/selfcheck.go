package script

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

// CheckFolder says of the scripts in dir whether each can be started. It says
// nothing of a folder that holds none.
func CheckFolder(dir string) []boucle.Finding {
	const area = "scripts"
	scripts, err := List(dir)
	var findings []boucle.Finding
	if err != nil {
		findings = append(findings, boucle.Checked(area, err, ""))
	}
	for _, s := range scripts {
		if err := s.checkInterpreter(); err != nil {
			findings = append(findings, boucle.Checked(area, err, ""))
		}
	}
	if len(findings) > 0 || len(scripts) == 0 {
		return findings
	}
	message := fmt.Sprintf("%d found in %s, each with its interpreter", len(scripts), filepath.Base(dir))
	return []boucle.Finding{boucle.Checked(area, nil, message)}
}

// checkInterpreter returns an error if the program that would run s is missing.
func (s Script) checkInterpreter() error {
	argv, cleanup, err := s.Command()
	defer cleanup()
	if err != nil {
		return err
	}
	program := argv[0]
	if filepath.Base(program) == "env" && len(argv) > 1 {
		if words := strings.Fields(strings.TrimPrefix(argv[1], "-S")); len(words) > 0 {
			program = words[0]
		}
	}
	if strings.HasPrefix(program, "-") || strings.Contains(program, "=") {
		return nil // it is an option or a variable for env, and the program cannot be told
	}
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s needs %s: install that, or fix the script's first line", s.Path, program)
	}
	return nil
}

// FolderTimeLimit returns how long the scripts in dir can take, one after the
// other. A timeout of zero stands for [DefaultTimeout].
func FolderTimeLimit(dir string, timeout time.Duration) time.Duration {
	scripts, _ := List(dir) // scripts that cannot be listed are not run
	return time.Duration(len(scripts)) * cmp.Or(timeout, DefaultTimeout)
}
