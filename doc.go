// Package boucle is the contract between an unattended agent loop and its
// parts. It depends on no other module.
//
// Most programs start elsewhere: [github.com/boucle-go/boucle/loop] runs
// iterations, [github.com/boucle-go/boucle/loop/agent] configures one from an
// agent folder, and [github.com/boucle-go/boucle/broca] is the memory. Come
// here to write a part of your own.
//
// # The six interfaces
//
// In each iteration the loop asks every [ContextSource] for sections, joins
// them into a prompt and gives it to an [LLMRunner], along with tools over a
// [MemoryStore]. It commits what changed and calls each [Pusher], which may get
// a token from a [CredentialProvider]. A [Hook] is called at every [Stage].
// [SourceFunc], [RunnerFunc], [On] and their like make a part of a function.
//
// # What parts share
//
// An [Iteration] takes problems and usage from any part, and ends as a
// [Record]. [State] keeps values from one iteration to the next. A [Tool] lets
// the model call a Go function. A [WorkTree] is a folder that it may edit.
//
// # What a part may add
//
// A part that is also a [Checker] takes part in "doctor", "validate" and
// "status", and a [Resetter] in "resume". See also [TimeLimiter], [LastHook] and
// [PushChecker]. [Wording] lets its messages name settings as the operator does.
//
// # Compatibility
//
// The interfaces will never gain a method. The package grows by optional
// interfaces, such as [Rejecter], and by struct fields, so name the fields in
// your struct literals.
package boucle
