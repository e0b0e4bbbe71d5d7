package boucle

import (
	"context"
	"time"
)

// A Resetter is a part that keeps a wait of its own, such as a back-off. The
// command "resume" ends it. A part that wraps another should pass the call on.
type Resetter interface {
	// Reset ends the waits that the part keeps in state.
	Reset(state *State) error
}

// A TimeLimiter is a part that may take minutes of an iteration. An iteration
// is reported as hung only once it has outlasted the limits of all its parts.
type TimeLimiter interface {
	// TimeLimit returns the longest that the part can take in one iteration.
	TimeLimit(it *Iteration) time.Duration
}

// A LastHook is a [Hook] that reports on the others, as an alerter does. The
// loop calls it after them, wherever it is listed, so a hook can always be
// appended to a list.
type LastHook interface {
	Hook
	// RunsLast does nothing. It marks the hook.
	RunsLast()
}

// A TreeGuard is a [Hook] that has to see every work tree before the model does,
// also one that a later hook adds to the iteration.
type TreeGuard interface {
	Hook
	// GuardTrees is called after the last hook at [StagePostContext], when the
	// work trees are final. An error fails the iteration, and no model is called.
	GuardTrees(ctx context.Context, it *Iteration) error
}

// A PushChecker is a [Hook] that has a say in what is handed to a [Pusher].
type PushChecker interface {
	Hook
	// CheckPush is called before each call of p. An error takes the place of
	// that call: it fails the iteration, and stops no other Pusher.
	CheckPush(ctx context.Context, it *Iteration, p Pusher) error
}

// A SecretChecker is a [Pusher] that itself refuses to send a commit with a secret, so that a
// [PushChecker] can spare itself that search.
type SecretChecker interface {
	Pusher
	// ChecksSecrets reports whether p makes that check. P is the pusher as the loop has it, which may
	// only embed this one and send in another way, so answer true only for your own type.
	ChecksSecrets(p Pusher) bool
}

// A CheckoutPusher is a [Pusher] that sends the branch of one git checkout. The
// loop keeps other agents out of that checkout during an iteration, and calls
// the pusher only while the agent's branch is checked out there. A Pusher that
// does not say what it sends is called only while that holds in every work tree.
type CheckoutPusher interface {
	Pusher
	// Checkout returns a folder in the checkout, and the remote branch that it
	// is sent to. The branch is empty if it has the name of the local one.
	Checkout() (dir, branch string)
}
