package boucle

// A ScrubResult says what became of one repository's unpushed commits when they
// were rebuilt without their secrets, large files and conflict markers.
type ScrubResult struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is that of the pusher or the work tree.
	Name string `json:"name"`
	// Rebuilt counts the commits that were replaced. If it is zero, there was
	// nothing to take out, and the fields below are empty.
	Rebuilt int `json:"rebuilt"`
	// Commit is the branch's new tip.
	Commit string `json:"commit,omitempty"`
	// Kept is the ref that holds the old tip. It is never pushed.
	Kept string `json:"kept,omitempty"`
	// Removed describes each thing that was taken out, such as "a GitHub token
	// in notes.md". It never holds the secret.
	Removed []string `json:"removed,omitempty"`
}
