package git

import (
	"context"
	"strings"
)

// Attribute returns the value of a git attribute for each of the files that has
// it. The files are relative to Dir.
func (r *Repo) Attribute(ctx context.Context, name string, files []string) (map[string]string, error) {
	values := map[string]string{}
	if len(files) == 0 {
		return values, nil
	}
	out, err := r.Feed(ctx, nulTerminated(files), "check-attr", "-z", "--stdin", name)
	if err != nil {
		return nil, err
	}
	// Each file has three fields: its name, the attribute's, and the value.
	fields := strings.Split(out, "\x00")
	for i := 0; i+2 < len(fields); i += 3 {
		if value := fields[i+2]; value != "unspecified" && value != "unset" {
			values[fields[i]] = value
		}
	}
	return values, nil
}

// nulTerminated returns names as git reads them with the option -z.
func nulTerminated(names []string) string { return strings.Join(names, "\x00") + "\x00" }
