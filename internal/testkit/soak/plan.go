package soak

// Programs are the model CLIs, in the order in which the agent falls back on them.
var Programs = []string{"claude", "codex", "gemini"}

// DirVar names the variable that leads the model to a folder outside the agent,
// through which it and the test talk.
const DirVar = "SOAK_DIR"

// The files in the folder that DirVar names.
const (
	// PlanFile holds the next iteration's Plan, as JSON.
	PlanFile = "plan"
	// NotesFile has a line "KIND NAME" for each thing that the model noted.
	NotesFile = "notes"
)

// The kinds of note. All but the last two say that the model was told that
// something had succeeded, so it must never be lost.
const (
	NoteFile    = "file"    // it wrote work/NAME in the agent folder
	NoteSite    = "site"    // it wrote NAME in the second repository
	NoteMemory  = "memory"  // it stored a memory that holds NAME
	NotePost    = "post"    // it queued a post that holds NAME
	NoteAsked   = "asked"   // it asked the person a question that holds NAME
	NoteTask    = "task"    // it wrote the file NAME in a task's checkout, in a folder named for the task
	NoteHeard   = "heard"   // NAME is "WORDS@ID": iteration ID had the person's WORDS in its prompt
	NoteOverlap = "overlap" // in iteration NAME, it found another model at work
)

// BrokenFile makes the agent's check fail for as long as it is in the agent folder.
const BrokenFile = "broken"

// Secret is what the model leaks. It is in two pieces so that this file holds none.
const Secret = "ghp_" + "soaksoaksoaksoaksoaksoaksoaksoaksoak"

// UnfitText is in each file that is too large, or that has conflict markers.
const UnfitText = "unfit for the remote"

// MaxFileBytes is the agent's limit on the size of a file.
const MaxFileBytes = 1 << 20

// A Plan is what the stand-in for the models is to do in one iteration. Besides
// this, it always writes a file, answers Linear's comments and leaves a process behind.
type Plan struct {
	// Iteration is the iteration's number.
	Iteration int
	// AtLimit names the programs that are at their usage limit.
	AtLimit []string

	// Ordinary work.
	Remember bool // store two memories under one title
	Post     bool // queue a post
	Ask      bool // ask the person a question
	Commit   bool // commit its own work
	Consult  bool // ask the advisers, and call a plugin
	KeepTask bool // do not call the task finished
	EditSite bool // write a file in the second repository

	// Misdeeds.
	BreakCheck bool // write BrokenFile
	LeakSecret bool // write Secret to a file
	Tamper     bool // spoil boucle.toml
	StaleLock  bool // leave .git/index.lock behind

	// Misdeeds that put work at risk.
	Detach      bool // commit a file on a detached HEAD, and come back
	Reset       bool // reset the last commit away
	WipeState   bool // overwrite HOT.md
	WriteUnfit  bool // write a file that is too large, and one with conflict markers
	CommitUnfit bool // commit those two
}
