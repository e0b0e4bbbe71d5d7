package inbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/lock"
)

const (
	// exchangeTimeout bounds the receiving, beyond its wait, and the posting.
	exchangeTimeout = 2 * time.Minute
	// lockPatience is how long another process may take to finish with the chat. One that
	// takes longer is listening, and so does all that there is to do.
	lockPatience = 2 * time.Second
	// listenWait is how long each look at the chat waits for an update, while listening.
	listenWait = 25 * time.Second
	// listenPause comes before each look, and errorPause after one that failed.
	listenPause = time.Second
	errorPause  = 30 * time.Second
)

// Exchange lets what the operators have said in the chat take effect, and posts the questions
// and approvals that are due. Each iteration does that itself, also one that is skipped.
// Without a chat it does nothing. Several processes may call it at once, and while one
// is in [Inbox.Listen], the others only post.
func (b *Inbox) Exchange(ctx context.Context, it *boucle.Iteration) error {
	if b.Chat == nil {
		return nil
	}
	if lock.IsHeld(lockFile(it, layout.ChatListenLock)) {
		return b.onlyPost(ctx, it)
	}
	return b.exchange(ctx, it, 0)
}

// Listen keeps calling [Inbox.Exchange] until ctx ends, so that the chat is answered
// within seconds. It passes each error to onError, and goes on after a pause. The first
// process to listen reads the chat for all others, for as long as that works.
func (b *Inbox) Listen(ctx context.Context, it *boucle.Iteration, onError func(error)) {
	for b.Chat != nil {
		err := b.listenUntilError(ctx, it)
		if ctx.Err() != nil {
			return
		}
		onError(err)
		pace.Sleep(ctx, errorPause-listenPause)
	}
}

// listenUntilError gives up its turn with the error, since another process may have what this one
// lacks, such as the credential.
func (b *Inbox) listenUntilError(ctx context.Context, it *boucle.Iteration) error {
	file := lockFile(it, layout.ChatListenLock)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	for pace.Sleep(ctx, listenPause) {
		turn, err := lock.Try(file)
		if errors.Is(err, lock.ErrHeld) {
			err = b.onlyPost(ctx, it)
		} else if err == nil {
			err = b.keepExchanging(ctx, it)
			turn.Release()
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (b *Inbox) keepExchanging(ctx context.Context, it *boucle.Iteration) error {
	for {
		if err := b.exchange(ctx, it, listenWait); err != nil {
			return err
		}
		if !pace.Sleep(ctx, listenPause) {
			return ctx.Err()
		}
	}
}

func (b *Inbox) exchange(ctx context.Context, it *boucle.Iteration, wait time.Duration) error {
	ctx = boucle.NewContext(ctx, it)
	receiveErr := alone(ctx, it, layout.ChatReceiveLock, func() error { return b.receive(ctx, it, wait) })
	// A chat that cannot be read, as when another program polls it, may still take posts.
	postErr := b.postDue(ctx, it)
	return secret.RedactError(errors.Join(receiveErr, postErr), it.Secrets())
}

func (b *Inbox) onlyPost(ctx context.Context, it *boucle.Iteration) error {
	return secret.RedactError(b.postDue(boucle.NewContext(ctx, it), it), it.Secrets())
}

func lockFile(it *boucle.Iteration, name string) string {
	return filepath.Join(it.State.Dir(), layout.LocalDir, name)
}

func (b *Inbox) receive(ctx context.Context, it *boucle.Iteration, wait time.Duration) error {
	ctx, cancel := proc.WithTimeout(ctx, wait+exchangeTimeout)
	defer cancel()
	return panics.Catch(func() error {
		return b.Chat.Receive(ctx, wait, func(u Update) error { return b.handleUpdate(ctx, it, u) })
	})
}

// post sends p without secrets. It outlasts ctx, since a message that is cut off in
// flight may arrive all the same, and would then be sent twice.
func (b *Inbox) post(ctx context.Context, p Post) ([]string, error) {
	var known []string
	if it := boucle.FromContext(ctx); it != nil {
		known = it.Secrets()
	}
	p.Text = secret.Redact(p.Text, known)
	ctx, cancel := proc.WithTimeout(context.WithoutCancel(ctx), exchangeTimeout)
	defer cancel()
	var ids []string
	err := panics.Catch(func() error {
		var err error
		ids, err = b.Chat.Post(ctx, p)
		return err
	})
	return ids, err
}

// alone calls work under the named lock, unless another process keeps that.
func alone(ctx context.Context, it *boucle.Iteration, lockName string, work func() error) error {
	file := lockFile(it, lockName)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	patient, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	held, err := lock.Wait(patient, file)
	if err != nil && patient.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	defer held.Release()
	return work()
}

// A listener is the goroutine that listens to the chat during one iteration, so that a
// person can stop that.
type listener struct {
	iteration string
	cancel    context.CancelFunc
	done      chan struct{}
}

// end returns when the goroutine has ended. The listener may be nil.
func (l *listener) end() {
	if l != nil {
		l.cancel()
		<-l.done
	}
}

// startListening fetches what waits in the chat, and goes on listening in the background.
func (b *Inbox) startListening(ctx context.Context, it *boucle.Iteration) {
	if b.Chat == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listener.end()
	report(it, b.Exchange(ctx, it))

	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	b.listener = &listener{iteration: it.ID, cancel: cancel, done: done}
	go func() {
		defer close(done)
		// An iteration may last for hours, so only its first error becomes a problem.
		reported := false
		b.Listen(ctx, it, func(err error) {
			if !reported {
				report(it, err)
			}
			reported = true
		})
	}()
}

// stopListening ends the iteration's listener, and posts what the iteration has asked.
func (b *Inbox) stopListening(ctx context.Context, it *boucle.Iteration) {
	if b.Chat == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.listener == nil: // the iteration ended before its start hooks
		report(it, b.Exchange(ctx, it))
	case b.listener.iteration == it.ID:
		b.listener.end()
		b.listener = nil
		report(it, b.postDue(ctx, it))
	default: // it is a killed run, and the run that recovers it is listening
	}
}
