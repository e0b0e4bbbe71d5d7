package git

import (
	"context"
	"fmt"
)

// KeptRefs is where commits are kept that would otherwise be lost. Nothing there
// is ever pushed, or removed by Boucle.
const KeptRefs = "refs/boucle-kept/"

// Keep gives commit a ref under [KeptRefs], and returns that ref. The label says
// what it is, such as "stash", and has to be fit for a ref. Keeping the same
// commit under the same label again changes nothing.
func (r *Repo) Keep(ctx context.Context, label, commit string) (string, error) {
	ref := fmt.Sprintf("%s%s-%.12s", KeptRefs, label, commit)
	if _, err := r.Run(ctx, "update-ref", ref, commit); err != nil {
		return "", err
	}
	return ref, nil
}
