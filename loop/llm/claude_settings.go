package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/claudeenv"
	"github.com/boucle-go/boucle/internal/textfile"
)

// apiKeyHelper is the setting that names a command which prints an API key.
const apiKeyHelper = "apiKeyHelper"

// claudeHelpers are the settings that name a command which fetches a credential.
var claudeHelpers = []string{apiKeyHelper, "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"}

// claudeSettings is the part of one of Claude's settings files that says who serves
// the model, and with which login.
type claudeSettings struct {
	path string
	env  map[string]string
	// helpers holds the commands of claudeHelpers, by the setting's name.
	helpers map[string]string
	// modelOverrides maps models to a cloud's names for them.
	modelOverrides json.RawMessage
}

// claudeSettingsPaths returns the user's settings file, and those of the agent folder and the folder
// to work in. Each overrides the ones before it. A call that has no folder, such as
// a consultation, is about the agent's work all the same.
func claudeSettingsPaths(c *call) (user string, project []string) {
	const folder = ".claude"
	dir := c.req.Dir
	if c.hasNoFolder && c.it != nil && c.it.Dir != "" {
		dir = c.it.Dir
	}
	userDir := cmp.Or(c.getenv("CLAUDE_CONFIG_DIR"), filepath.Join(c.getenv("HOME"), folder))
	for _, dir := range slices.Compact([]string{cmp.Or(c.place().AgentDir, dir), dir}) {
		settings := filepath.Join(dir, folder, "settings")
		project = append(project, settings+".json", settings+".local.json")
	}
	return filepath.Join(userDir, "settings.json"), project
}

// readClaudeSettings takes a missing file for an empty one. So it does one that is
// not JSON, unless that seems to choose a provider: to go on would then send the
// prompt to someone else.
func readClaudeSettings(path string) (claudeSettings, error) {
	settings := claudeSettings{path: path, env: map[string]string{}, helpers: map[string]string{}}
	source, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return settings, nil
	}
	if err != nil {
		return settings, settingsError("%w, so it is not known whom the prompt is meant for", err)
	}

	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(withoutComments(source)), &fields); err != nil {
		for _, choice := range append(claudeenv.Switches(), apiKeyHelper) {
			if strings.Contains(source, choice) {
				return settings, settingsError("%s sets %s, but is not valid JSON (%w): fix it", path, choice, err)
			}
		}
		return settings, nil
	}
	var env map[string]json.RawMessage
	_ = json.Unmarshal(fields["env"], &env) // there may be none
	for name, value := range env {
		settings.env[name] = jsonText(value)
	}
	for _, name := range claudeHelpers {
		if command := jsonText(fields[name]); command != "" {
			settings.helpers[name] = command
		}
	}
	settings.modelOverrides = fields["modelOverrides"]
	return settings, nil
}

// jsonText returns a string's content, and a number or a boolean as it is written.
func jsonText(value json.RawMessage) string {
	var s string
	if err := json.Unmarshal(value, &s); err != nil {
		return string(value)
	}
	return s
}

// overlay applies the settings of a later file to s.
func (s *claudeSettings) overlay(later claudeSettings) {
	maps.Copy(s.env, later.env)
	maps.Copy(s.helpers, later.helpers)
	if later.modelOverrides != nil {
		s.modelOverrides = later.modelOverrides
	}
}

// choiceNotIn names a provider or a login that s chooses and the call would not
// have, or returns "".
func (s claudeSettings) choiceNotIn(c *call, used claudeSettings) string {
	for _, name := range claudeenv.Switches() {
		sameCloud := claudeenv.IsOn(name, c.getenv(name)) && !strings.HasSuffix(name, "_URL")
		if claudeenv.IsOn(name, s.env[name]) && !sameCloud && s.env[name] != c.getenv(name) {
			return name
		}
	}
	if command := s.helpers[apiKeyHelper]; command != "" && command != used.helpers[apiKeyHelper] {
		return apiKeyHelper
	}
	return ""
}

// addFlag hands Claude the helpers and the model names, for a call in which it reads
// no settings itself. A helper may hold a secret, so the argument only names a
// variable that has the command.
func (s claudeSettings) addFlag(c *call) error {
	flag := map[string]json.RawMessage{}
	for i, name := range slices.Sorted(maps.Keys(s.helpers)) {
		variable := fmt.Sprintf("BOUCLE_CLAUDE_HELPER_%d", i)
		c.setenv(variable, s.helpers[name])
		flag[name] = json.RawMessage(`"eval \"$` + variable + `\""`)
	}
	if s.modelOverrides != nil {
		flag["modelOverrides"] = s.modelOverrides
	}
	if len(flag) == 0 {
		return nil
	}
	data, err := json.Marshal(flag)
	if err != nil {
		return err
	}
	c.addArgs("--settings", string(data))
	return nil
}

// settingsError makes an error that only a person's change of some setting can end.
func settingsError(format string, args ...any) error {
	return &boucle.Failure{Reason: boucle.ReasonConfig, NeedsPerson: true, Err: fmt.Errorf(format, args...)}
}
