package githubapp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

// levels has the level of each permission, such as "read", by its name.
type levels map[string]string

// rank orders the levels. A permission that is absent has the lowest.
func rank(level string) int { return slices.Index([]string{"read", "write", "admin"}, level) }

// levelsOf reads permissions as a [Config] has them. Of two for one name, the later counts.
func levelsOf(permissions []string) levels {
	l := levels{}
	for _, permission := range permissions {
		name, level, hasLevel := strings.Cut(permission, ":")
		if !hasLevel {
			level = "write"
		}
		l[name] = level
	}
	return l
}

// beyond lists those of l that granted does not cover, as in "issues:write".
func (l levels) beyond(granted levels) []string {
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if rank(l[name]) > rank(granted[name]) {
			missing = append(missing, name+":"+l[name])
		}
	}
	return missing
}

// with returns l, and as much of optional as is granted.
func (l levels) with(optional, granted levels) levels {
	all := maps.Clone(l)
	for name, level := range optional {
		if rank(level) > rank(granted[name]) {
			level = granted[name]
		}
		if rank(level) > rank(all[name]) {
			all[name] = level
		}
	}
	return all
}

// The client has permissions as a struct with a field for each. The next two
// functions go by way of its JSON, whose keys are the permissions' names.

func levelsIn(permissions *gh.InstallationPermissions) (levels, error) {
	data, err := json.Marshal(permissions)
	if err != nil {
		return nil, err
	}
	var l levels
	err = json.Unmarshal(data, &l)
	return l, err
}

func (l levels) forClient() (*gh.InstallationPermissions, error) {
	data, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	// A misspelt name would leave the struct empty, which asks for every permission.
	decoder.DisallowUnknownFields()
	var permissions gh.InstallationPermissions
	if err := decoder.Decode(&permissions); err != nil {
		return nil, fmt.Errorf(`permissions: %w; use names such as "contents" and "pull_requests"`, err)
	}
	return &permissions, nil
}
