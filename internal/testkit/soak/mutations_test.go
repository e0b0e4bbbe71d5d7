package soak

// A mutation takes one protection out of Boucle's source, to show that the soak
// notices when the promise that rests on it is broken.
type mutation struct {
	breaks  promise
	removes string // the protection, in a sentence
	edits   []edit
}

// An edit replaces text in a file, whose path starts at the repository's root.
// The file has to hold old exactly once, and to compile afterwards.
type edit struct {
	file string
	old  string
	new  string
}

// mutations has an entry for each promise. They quote the source, so
// TestMutationsStillApply fails when a quoted line changes. Then quote the line
// that does what "removes" says, and check the entry with:
//
//	unshare --map-root-user --mount go test ./internal/testkit/soak -v -timeout 0 -mutate -run Protection/NAME
//
// NAME is the promise's value, with "_" for a space, such as memory_lost.
var mutations = []mutation{
	{
		breaks:  noOverlap,
		removes: "A run takes the agent's lock, waits for the run before it, and ends what a killed run left.",
		edits: []edit{
			{
				file: "loop/lock.go",
				old:  `lock.Try(l.cfg.Dir)`,
				new:  `lock.Try(fmt.Sprint(os.TempDir(), "/", os.Getpid()))`,
			},
			{
				file: "loop/lock.go",
				old:  `lock.Wait(ctx, l.aliveFile())`,
				new:  `lock.Try(l.aliveFile())`,
			},
			{
				file: "loop/recover.go",
				old:  `proc.SweepKilled(r.cfg.StateDir, m.Record.ID)`,
				new:  `proc.Sweep("nothing")`,
			},
		},
	},
	{
		breaks:  noLeftover,
		removes: "When the model ends, so does every process that it started.",
		edits: []edit{{
			file: "internal/proc/proc.go",
			old:  `if c.Sweep || stopCause != nil {`,
			new:  `if false {`,
		}},
	},
	{
		breaks:  recovers,
		removes: "A git command that meets a stale lock file clears it, and tries again.",
		edits: []edit{{
			file: "internal/git/run.go",
			old:  `tries == maxTries`,
			new:  `tries == 1`,
		}},
	},
	{
		breaks:  noMemoryLost,
		removes: "A new memory gets an id with a random part, which no other memory has.",
		edits: []edit{
			{
				file: "broca/remember.go",
				old:  `if !f.hasID(id) {`,
				new:  `if true {`,
			},
			{
				file: "broca/remember.go",
				old:  `rand.Text()[:length]`,
				new:  `rand.Text()[:0]`,
			},
		},
	},
	{
		breaks:  noCommitLost,
		removes: "A push is never forced, and takes in what others have pushed first.",
		edits: []edit{
			{
				file: "internal/gitremote/push.go",
				old:  `p.Commit+":refs/heads/"`,
				new:  `"+"+p.Commit+":refs/heads/"`,
			},
			{
				file: "loop/gitpush/plan.go",
				old:  `if s.RefuseMoved {`,
				new:  "if !s.PullRequest {\nreturn ours, nil\n} else if false {",
			},
		},
	},
	{
		breaks:  noActionLost,
		removes: "An action counts as sent only if sending it succeeded.",
		edits: []edit{{
			file: "hooks/outbox/send.go",
			old:  `case sendErr == nil:`,
			new:  `case true:`,
		}},
	},
	{
		breaks:  nothingSentTwice,
		removes: "Each attempt to send an action has the same idempotency key.",
		edits: []edit{
			{
				file: "hooks/outbox/kind.go",
				old:  `return send(ctx, a.ID, args)`,
				new:  `return send(ctx, uuid.NewString(), args)`,
			},
			{
				file: "hooks/outbox/kind.go",
				old:  `import (`,
				new:  `import ("github.com/google/uuid"`,
			},
		},
	},
	{
		breaks:  noQuestionLost,
		removes: "A question that the model asks is added to those that are open.",
		edits: []edit{{
			file: "hooks/inbox/question.go",
			old:  `append(l.Questions, question)`,
			new:  `[]Question{question}`,
		}},
	},
	{
		breaks:  noMessageLost,
		removes: "A message counts as read only once the model has answered a prompt with it.",
		edits: []edit{{
			file: "hooks/inbox/message.go",
			old:  `if !modelHasAnswered(it) {`,
			new:  `if false {`,
		}},
	},
	{
		breaks:  nothingToldTwice,
		removes: "An update from the chat that has taken effect is passed over when it comes again.",
		edits: []edit{{
			file: "hooks/inbox/updates.go",
			old:  `if slices.Contains(l.Handled, u.ID) {`,
			new:  `if false {`,
		}},
	},
	{
		breaks:  noTaskLost,
		removes: "A task is done only once its base holds its changes.",
		edits: []edit{{
			file: "loop/tasks/watch.go",
			old:  `case isMerged:`,
			new:  `case isMerged || true:`,
		}},
	},
	{
		breaks:  noTaskTwice,
		removes: "The file of a task that has ended is moved away, and is no new task until then.",
		edits: []edit{
			{
				file: "loop/tasks/files.go",
				old:  `return f.Remove(status.Link)`,
				new:  `return nil`,
			},
			{
				file: "loop/tasks/board.go",
				old:  `if isReplaced ||`,
				new:  `if isReplaced || isListed && e.Reported == e.State ||`,
			},
		},
	},
	{
		breaks:  noTaskMixed,
		removes: "What the checks write in a task's checkout is cleared away.",
		edits: []edit{{
			file: "loop/tasks/checkout.go",
			old:  `"clean", "-q", "-d", "--force", "--force")`,
			new:  `"clean", "-q", "-d", "--dry-run")`,
		}},
	},
	{
		breaks:  noSecretPushed,
		removes: "The scanner reports each secret that has not been allowed.",
		edits: []edit{{
			file: "internal/secret/secret.go",
			old:  `if allowed {`,
			new:  `if true {`,
		}},
	},
	{
		breaks:  noDraftPushed,
		removes: "In a work tree that people share, only what changed during the run is committed.",
		edits: []edit{{
			file: "loop/others.go",
			old:  `case wasTheirs && theirs.IsAt(file):`,
			new:  "case wasTheirs && theirs.IsAt(file):\nwork = append(work, path)",
		}},
	},
	{
		breaks:  staysRemoved,
		removes: "Nothing is pushed that would bring back commits which the remote has lost.",
		edits: []edit{{
			file: "loop/gitpush/rewritten.go",
			old:  `if len(undone) > 0 {`,
			new:  `if len(undone) < 0 {`,
		}},
	},
	{
		breaks:  onlyVerifiedTips,
		removes: "The verify commands run before a push.",
		edits: []edit{{
			file: "loop/gitpush/check.go",
			old:  `if len(s.Verify) == 0 {`,
			new:  `if true {`,
		}},
	},
	{
		breaks:  alertsOnFailure,
		removes: "Failures in a row raise an alert, even if none of them needs a person.",
		edits: []edit{{
			file: "hooks/alert/hook.go",
			old:  `&& e.alarming:`,
			new:  `&& e.record.NeedsPerson:`,
		}},
	},
	{
		breaks:  channelsAgree,
		removes: "An alert goes to every channel, and not only to the first that takes it.",
		edits: []edit{{
			file: "hooks/alert/alert.go",
			old:  `delivered = max(delivered, taken)`,
			new:  `if taken > 0 { return taken, nil }`,
		}},
	},
	{
		breaks:  pingsEachRun,
		removes: "The ping goes to /fail while the agent is failing.",
		edits: []edit{{
			file: "hooks/alert/hook.go",
			old:  `end.alarming || saveErr != nil`,
			new:  `false`,
		}},
	},
	{
		breaks:  noFalseAlarm,
		removes: "A run in progress counts as hung only once it is past its deadline.",
		edits: []edit{{
			file: "loop/agent/health.go",
			old:  `> a.deadline(ctx) {`,
			new:  `> 0 {`,
		}},
	},
}
