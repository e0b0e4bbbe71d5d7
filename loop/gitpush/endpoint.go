package gitpush

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// configKeys matches the part of git's configuration that a session needs.
const configKeys = `^(remote\..*\.(push)?url|lfs\..*|filter\.lfs\..*)$`

// An endpoint is the remote repository, however its address is spelled.
type endpoint struct {
	// id stands for it in the names of refs.
	id string
	// names lists the checkout's named remotes that lead to it, such as "origin".
	names []string
	// pushesElsewhere says that git fetches from it, and pushes to another repository.
	pushesElsewhere bool
	// hasMirrors says that git pushes to several repositories at once.
	hasMirrors bool
}

// readConfig sets s.config and s.endpoint.
func (s *session) readConfig(ctx context.Context) error {
	entries, err := s.repo.Names(ctx, "config", "-z", "--get-regexp", configKeys)
	if err != nil && git.ExitCode(err) != 1 { // 1 says that no key matched
		return err
	}
	s.config = map[string]string{}
	counts := map[string]int{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		counts[key]++
		// A remote may have several URLs, and git fetches from the first.
		if counts[key] == 1 || !strings.HasPrefix(key, "remote.") {
			s.config[key] = value
		}
	}

	address := s.location(cmp.Or(s.config["remote."+s.URL+".url"], s.URL))
	pushURL := s.config["remote."+s.URL+".pushurl"]
	s.endpoint = endpoint{
		id:              fmt.Sprintf("%.6x", sha256.Sum256([]byte(address))),
		pushesElsewhere: pushURL != "" && s.location(pushURL) != address,
		hasMirrors:      cmp.Or(counts["remote."+s.URL+".pushurl"], counts["remote."+s.URL+".url"]) > 1,
	}
	for key, value := range s.config {
		name, isURL := strings.CutSuffix(key, ".url")
		name, isRemote := strings.CutPrefix(name, "remote.")
		if isURL && isRemote && s.location(value) == address {
			s.endpoint.names = append(s.endpoint.names, name)
		}
	}
	slices.Sort(s.endpoint.names)
	return nil
}

// location reduces a remote's address to its host and path, which are the same
// over https and SSH.
func (s *session) location(address string) string {
	host, path := "", address
	if parsed, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		host, path = parsed.Hostname(), parsed.Path
	} else if login, rest, ok := strings.Cut(address, ":"); ok && !strings.Contains(login, "/") {
		host, path = login[strings.LastIndex(login, "@")+1:], "/"+rest
	} else if !filepath.IsAbs(address) {
		path = filepath.Join(s.repo.Top, address)
	}
	return strings.ToLower(host) + filepath.Clean(strings.TrimSuffix(filepath.Clean(path), ".git"))
}
