package llm

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
)

// baseEnv returns the variables that the program is allowed, and the iteration's.
func (c *call) baseEnv(d dialect) []string {
	passed := slices.Concat(d.envVars, c.opts.PassEnv)
	env := slices.Concat(proc.Env(passed...), c.req.Env, c.opts.Env)
	if c.it != nil {
		env = append(env, script.Vars(c.it)...)
	}
	return env
}

// getenv returns the value that the program will see.
func (c *call) getenv(name string) string {
	value, _ := lookupIn(c.env, name)
	return value
}

// lookupIn returns a variable's value in env, and whether it is set. The last one set wins.
func lookupIn(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func (c *call) setenv(name, value string) { c.env = append(c.env, name+"="+value) }

// withholds reports whether this process has a variable that the program will not see.
func (c *call) withholds(name string) bool { return os.Getenv(name) != "" && c.getenv(name) == "" }

// stash puts a value that may be secret in a new variable, and returns its name.
// Gemini keeps a variable with such a name from the servers that do not ask for it.
func (c *call) stash(value string) string {
	name := fmt.Sprintf("BOUCLE_MCP_SECRET_%d", c.stashed)
	c.stashed++
	c.setenv(name, value)
	return name
}

// addSecret keeps a value out of the iteration's prompt, logs and commits.
func (c *call) addSecret(value string) {
	if c.it != nil {
		c.it.AddSecret(value)
	}
}
