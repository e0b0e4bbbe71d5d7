// Package layout lists everything that Boucle keeps in a state folder, and the
// files that it keeps for itself in an agent folder.
//
// These names are a stored format: what one release wrote, every later one has
// to open. Add to them freely, and change one only together with a migration.
// A key is the name of a value in a boucle.State, which is the file KEY.json.
package layout

// The keys at the top of the state folder. A fleet copies these between
// machines, so none holds a secret.
const (
	PastKey           = "loop.past"       // the last iterations, for the next prompt
	PauseKey          = "loop.pause"      // a person's pause
	QuotaKey          = "loop.quota"      // the wait for the runner's usage limit
	HoldKey           = "loop.hold"       // why nothing may go out until a person has looked
	FallbackWaitsKey  = "llm.waits"       // the same, for each runner of a fallback
	RatesKey          = "llm.rates"       // what each model's last priced call cost by the token, for estimates
	PullsKey          = "boucle.pulls"    // commits that came from elsewhere, for the guard
	SpendKey          = "budget.spend"    // what was used today
	LossKey           = "loss"            // whether the agent has had goals, and a loss that is still to be told
	StallKey          = "stall"           // iterations without progress
	CheckedCommitsKey = "secrets.checked" // how far each work tree's history is known to hold no secret
	LeakedKey         = "secrets.leaked"  // where in git a credential was found, for runs that are not told of it
	VerdictsKey       = "screen.verdicts" // what the screening model or a person said of each text
	LedgerKey         = "outbox.ledger"   // approvals of actions, and attempts to send them
	AlertsKey         = "alert.book"      // alerts that wait, or were sent lately
	FailuresKey       = "alert.streak"    // the failed iterations in a row
	LinearMarkKey     = "linear.mark"     // how far Linear's comments have been read
	InboxKey          = "inbox"           // open questions, a person's messages, and what a chat was sent and has said
	CommitsSeenKey    = "commits.seen"    // up to which commit the model has been told of each work tree
	TasksKey          = "tasks"           // the state, spend and branch of each task that has not ended
	EndedTasksKey     = "tasks.ended"     // the same for the latest that have
	GitHubKey         = "github"          // how far the agent has come with each comment and failed check
)

// AliveFile is locked for as long as a run is in progress.
const AliveFile = "alive"

// LocalDir holds what is true only on this machine.
const (
	LocalDir     = "local"
	RunningKey   = "running"    // the run that is in progress, or was killed
	CallKey      = "call"       // how the work trees stood before a model call whose work is not yet committed
	LeftoversKey = "leftovers"  // the agent's work that is uncommitted, or was set aside
	TasksDirKey  = "tasks-dir"  // the folder of the agent's own clones, so that it follows an agent that is moved
	TaskFilesKey = "task-files" // the files in tasks/ as they were before the last model call
	TriggersKey  = "triggers"   // the wish for a run ahead of the interval, and the sections for its prompt
	ProgramKey   = "program"    // the main package of the program that last ran the agent
	AttendantKey = "attendant"  // what the holder of AttendLock does for the agent
	CopiesDir    = "copies"     // a person's uncommitted files as they were before the model call, by hash
	GroupsDir    = "groups"     // the process groups of the programs that a run has going
	RescuedDir   = "rescued"    // those that the model overwrote, and that may not go into git
)

// The files in LocalDir that mean nothing once their process has ended.
const (
	StepFile        = "step"         // the running iteration's id, and on the next line what it is doing
	StopFile        = "stop"         // the id of the iteration that a person wants stopped
	UndoDir         = "undo"         // scratch repositories, while an iteration is being undone
	ChatReceiveLock = "chat-receive" // held while a chat's updates are fetched
	ChatListenLock  = "chat-listen"  // held by a process that fetches them for all others, while that works
	AttendLock      = "attend"       // held by the process that wakes the agent
	ChatPostLock    = "chat-post"    // held while questions and approvals are posted there
)

// FirstStep is the step of an iteration that has noted none in StepFile yet.
const FirstStep = "starting"

// GitHubCacheDir is in LocalDir, and holds GitHub's latest replies. It may be deleted at any time.
const GitHubCacheDir = "github"

// OwnerKey is in LocalDir, and names the agent folder that the state belongs to.
const OwnerKey = "owner"

// LostDir holds, for a loss of many files, the list that git restores them from.
const LostDir = "lost"

// ConfigDir holds the last good copy of the files that configure the agent.
const (
	ConfigDir   = "config"
	LastGoodKey = "last-good"
	DroppedKey  = "dropped" // safeguards that have left those files, until a person has been told
)

// GuardDir belongs to the guard of protected files.
const (
	GuardDir      = "guard"
	BaselineKey   = "baseline" // the protected files as they were when the run started
	UndoneKey     = "held"     // the changes that were undone and wait for review
	GuardBlobsDir = "blobs"    // the contents that those two refer to, by hash
)

// WithheldDir holds each text that was kept from the model, as ID.txt.
const WithheldDir = "withheld"

// TokensDir holds a private folder for each token that outlasts a run, named by a prefix and
// the credential's name.
const (
	TokensDir         = "tokens"
	LinearTokenPrefix = "linear-"
	GitHubTokenPrefix = "github-"
	TokenKey          = "token" // the access and refresh tokens
	TokenLockFile     = "lock"  // held while the token is renewed
)

// OperatorDir holds what a person's commands leave for later ones.
const (
	OperatorDir = "schedule"
	PlanKey     = "plan"  // how this machine means to run the agent
	ShownKey    = "shown" // the digest of the action that a person last read in full
)

// The files of an installed schedule, at the top of the state folder.
const (
	JobEnvFile   = "env"          // the jobs' variables, which may hold secrets
	JobLogFile   = "schedule.log" // the jobs' output, where the scheduler keeps none
	WatchdogFile = "watchdog"     // a copy of the program, so that its loss can be reported
)

// StateTempFile is where a boucle.State writes a value before moving it into place.
const StateTempFile = "new.tmp"

// The files that Boucle keeps in the agent folder. None is ever committed.
const (
	// PIDFile names the process that runs the agent, for people and their scripts.
	PIDFile = ".boucle.lock"
	// FailuresFile repeats the value of FailuresKey for people and their scripts.
	FailuresFile = ".boucle-failures.json"
	// FailuresTempFile is where FailuresFile is written before it is moved into place.
	FailuresTempFile = FailuresFile + ".new"
	// StateAlertFile says that a person was told that the state cannot be saved.
	// It is empty, since even a full disk has room for that.
	StateAlertFile = ".boucle-state-alerted"
	// OlderStateAlertFile is the first release's name for StateAlertFile.
	OlderStateAlertFile = FailuresFile + ".tmp"
	// MarkDir holds MarkFile, which names the state folder, so that an agent that
	// is moved to another file system finds it again.
	MarkDir  = ".boucle-id"
	MarkFile = "state"
)

// TasksDir is the folder of the tasks' files, in the agent folder.
const TasksDir = "tasks"

// The files that Boucle keeps in a checkout's .git folder. They hold for every
// agent that works there.
const (
	BranchFile  = "boucle-branch"  // the branch that agents work on
	HolderFile  = "boucle-holder"  // the iteration that is working there, or was killed
	WaitingFile = "boucle-waiting" // the agent that last had to give up its turn
)

// The files that Boucle keeps in the .git folder of a task's checkout.
const (
	ReadyFile  = "boucle-ready"  // the checkout is complete, and its setup has run
	BusyFile   = "boucle-busy"   // the commit to go back to, while the loop itself changes files there
	SyncedFile = "boucle-synced" // the last tip of the remote's branch that the checkout has taken in
	KeptFile   = "boucle-kept"   // its task has ended, and a person has been told of its unpushed work
)

// AgentFolderFiles returns the files that Boucle keeps in the agent folder.
func AgentFolderFiles() []string {
	return []string{PIDFile, FailuresFile, FailuresTempFile, StateAlertFile, OlderStateAlertFile, MarkDir}
}
