package statecheck

import (
	"strings"

	"github.com/boucle-go/boucle/internal/layout"
)

// A rule says what becomes of a value that is damaged. With no flag set, it is
// started afresh, and the run has a problem that says so.
type rule struct {
	// guards means that the value keeps something from happening, so it stays
	// until a person has dealt with it.
	guards bool
	// failsCommit means that no work can be committed without it, so a model call cannot help.
	failsCommit bool
	// forOneDay means that it stops guarding when the day of its last write is over.
	forOneDay bool
	// foreign means that the value is not Boucle's own, so it stays as well.
	foreign bool
	// alerts means that a person has to know that it was started afresh.
	alerts bool
	// isList means that it is a JSON array. Boucle's other values are objects.
	isList bool
	// refersTo is a folder beside the value whose files would be cleared away
	// without it. A copy of that folder is set aside too.
	refersTo string

	// effect says what follows from the damage. The remedy, if any, ends its last sentence.
	effect string
	// command and method are the remedy, for [boucle.Wording.Command]. For a
	// value that stays, the default is to delete its file.
	command, method string
}

// The starts of the names of the values in each folder.
const (
	inLocal    = layout.LocalDir + "/"
	inConfig   = layout.ConfigDir + "/"
	inGuard    = layout.GuardDir + "/"
	inOperator = layout.OperatorDir + "/"
	inTokens   = layout.TokensDir + "/"
)

// rules has a rule for every key in package layout, and a test holds that.
var rules = map[string]rule{
	layout.PauseKey: {
		guards:  true,
		effect:  "It held a pause, so no model is called and nothing goes out until a person runs",
		command: "resume",
		method:  "loop.Loop.Resume",
	},
	layout.HoldKey: {
		guards:  true,
		effect:  "It held back work, so nothing goes out until a person has looked at the unpushed commits and run",
		command: "hold lift",
		method:  "loop.Loop.LiftHold",
	},
	layout.SpendKey: {
		guards:    true,
		forOneDay: true,
		effect: "Today's spend is unknown, so an agent with a daily limit calls no model until midnight. " +
			"To count today from zero instead, a person can run",
	},
	layout.LedgerKey: {
		guards: true,
		effect: "It said which actions were approved, rejected or sent, so none is sent now. A person has to " +
			"delete from actions/ each file that was rejected or may have been sent, and then run",
	},
	layout.LeakedKey: {
		guards:      true,
		failsCommit: true,
		isList:      true,
		effect: "It said where in git a credential was found, so no model is called and nothing is pushed now. " +
			"A person has to check the unpushed commits for credentials, and then run",
	},
	inGuard + layout.BaselineKey: {
		guards: true,
		effect: "It listed the protected files as they were before a run that did not finish, so no model is called " +
			"now. A person has to check those files with git status and git log, and then run",
	},
	inOperator + layout.ShownKey: {
		guards: true,
		effect: "It said which actions a person has read, so none can be approved now. " +
			"A person has to read each action again before approving it, and first run",
	},

	layout.PastKey:           {effect: "The model is not told how the last iterations went"},
	layout.QuotaKey:          {effect: "The model is tried again, although its usage limit may not have ended"},
	layout.FallbackWaitsKey:  {effect: "Each model is tried again, although its usage limit may not have ended"},
	layout.RatesKey:          {effect: "Calls without a price are estimated more roughly, until one has a price again"},
	layout.CheckedCommitsKey: {effect: "Every commit that is on no known remote is checked for secrets again"},
	layout.StallKey:          {effect: "Iterations without progress are counted from zero"},
	layout.VerdictsKey:       {effect: "Every text is screened again, also one that a person has allowed"},
	layout.AlertsKey:         {effect: "An alert may be repeated, and one that was waiting to be sent is lost"},
	layout.FailuresKey:       {effect: "The count of failures goes on from " + layout.FailuresFile},
	layout.LossKey:           {effect: "A loss of memory or goals in an interrupted run may go unreported"},
	layout.CommitsSeenKey:    {effect: "The model is not told of others' commits since its last iteration"},
	layout.InboxKey: {
		alerts: true,
		effect: "The agent's open questions are gone, and so are the answers and instructions that it had not read. " +
			"A person has to give those again",
	},
	layout.TasksKey: {
		alerts: true,
		effect: "Each task is open again, with nothing spent, and goes on from its branch",
	},
	inLocal + layout.TriggersKey: {
		alerts: true,
		effect: "The texts that were sent to wake the agent, and that it had not read, are gone",
	},
	inLocal + layout.ProgramKey:   {effect: "It is noted again which program runs the agent"},
	inLocal + layout.AttendantKey: {effect: "The status may not say what keeps the agent's interval"},
	layout.GitHubKey: {
		effect: "The model reads again each comment on GitHub that has no answer, and each failed check",
	},
	layout.EndedTasksKey: {
		isList: true,
		effect: "The spend and the branches of the tasks that have ended are forgotten, " +
			"and those that were dropped count as done",
	},
	inLocal + layout.TaskFilesKey: {effect: "A task whose file the model of a killed run has deleted is dropped"},
	inLocal + layout.TasksDirKey: {
		effect: "If the agent has been moved, its tasks get new checkouts, without their unpushed work",
	},
	layout.PullsKey: {
		isList: true,
		effect: "If a killed run had pulled a change to a protected file, the guard undoes it and keeps it for review",
	},
	layout.LinearMarkKey: {
		alerts:  true,
		effect:  "Linear's comments are read from now on. To offer the agent last week's too, a person can run",
		command: "linear comments --since 7d",
		method:  "linear.Source.ReachBack",
	},
	inLocal + layout.RunningKey: {
		alerts: true,
		effect: "A run did not finish, and what it spent is neither recorded nor counted",
	},
	inLocal + layout.CallKey: {
		alerts: true,
		effect: "A model call did not finish, and what it did to branches cannot be checked. " +
			"The files that it left in other repositories count as a person's",
	},
	inLocal + layout.LeftoversKey: {
		alerts: true,
		effect: "Files that the agent left uncommitted now count as a person's, " +
			"and work that it set aside is no longer named",
	},
	inLocal + layout.OwnerKey:     {effect: "The state counts as that of the agent folder which uses it now"},
	inConfig + layout.LastGoodKey: {effect: "It is written again as soon as the configuration is valid"},
	inConfig + layout.DroppedKey: {
		alerts: true,
		effect: "It held a notice that a safeguard has left the configuration, which a person should now read through",
	},
	inGuard + layout.UndoneKey: {
		alerts:   true,
		isList:   true,
		refersTo: layout.GuardBlobsDir,
		effect: "The changes that the guard undid can no longer be reviewed. Their contents are kept in " +
			layout.GuardBlobsDir + asideSuffix + " beside it",
	},
	inOperator + layout.PlanKey: {
		alerts:  true,
		effect:  "If the agent has a schedule, it is not watched as it was set up until a person runs",
		command: "schedule",
		method:  "agent.Agent.SetPlan",
	},
	inTokens + layout.TokenKey: {effect: "A new token is fetched"},
}

// foreignRule is for the values of a user's own parts. One of them may be a record
// of what was sent or spent.
var foreignRule = rule{
	foreign: true,
	effect:  "The part that keeps it may fail. If that part can safely start afresh, a person can run",
}

// ruleFor returns the rule for the value with the given name.
func ruleFor(name string) rule {
	if strings.HasPrefix(name, inTokens) { // each login has a folder of its own
		name = inTokens + name[strings.LastIndexByte(name, '/')+1:]
	}
	if r, ok := rules[name]; ok {
		return r
	}
	return foreignRule
}
