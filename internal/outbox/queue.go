package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/stream"
)

const (
	// MaxAge is how long a message waits in a Queue before it is given up.
	MaxAge = 7 * 24 * time.Hour
	// Waits between attempts double from firstRetry to lastRetry, each varied by half either way.
	firstRetry, lastRetry = 500 * time.Millisecond, 10 * time.Second
)

// ErrDeclined marks the failure of a receiver that is there, but did not take
// this message. Other events go ahead of it, in case it never will.
var ErrDeclined = errors.New("the message was declined")

// Queue keeps events in a journal of its own, and sends them in order to one
// receiver other than NATS, at least once. It is safe for concurrent use.
type Queue struct {
	send    func(context.Context, *stream.Event) error
	lose    func(error)
	log     *slog.Logger
	journal *journal
	seldom  rate.Sometimes

	stop context.CancelFunc
	// wake cuts a wait short, and progress tells Close of a delivery.
	wake, progress, done chan struct{}

	mu    sync.Mutex
	ready []*message
	// aside holds the messages of declined events, by id, and turns has those ids in order.
	aside   map[string][]*message
	turns   []string
	waiting int
	// failure is the last one that was logged, until the queue is empty again.
	failure  error
	warnings *rate.Limiter
}

// OpenQueue starts to send what the journal at path holds, as Open does. lose is told
// of each message that is given up. An error from send may hold a *backoff.RetryAfterError.
func OpenQueue(path string, send func(context.Context, *stream.Event) error, lose func(error), log *slog.Logger) *Queue {
	ctx, stop := context.WithCancel(context.Background())
	q := &Queue{
		send: send, lose: lose, log: log, seldom: rate.Sometimes{Interval: time.Minute}, stop: stop, aside: map[string][]*message{},
		warnings: rate.NewLimiter(rate.Every(10*time.Minute), 3),
		wake:     make(chan struct{}, 1), progress: make(chan struct{}, 1), done: make(chan struct{}),
	}
	if path != "" {
		var err error
		q.journal, q.ready, err = openJournal(path)
		q.noteDisk(err)
		q.waiting = len(q.ready)
	}
	go q.run(ctx)
	return q
}

// Add takes an event, which must not be changed afterwards. It waits only for a slow disk.
func (q *Queue) Add(e *stream.Event) error {
	if q.Waiting() >= MaxWaiting {
		return fmt.Errorf("%w: %d messages wait", ErrFull, MaxWaiting)
	}
	m := &message{event: e, id: e.ID, time: time.Now()}
	q.record([]*message{m}, nil)
	q.mu.Lock()
	q.ready, q.waiting = append(q.ready, m), q.waiting+1
	q.mu.Unlock()
	q.Wake()
	return nil
}

// Waiting counts the messages that the receiver has yet to take.
func (q *Queue) Waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting
}

// Wake brings the next attempt forward.
func (q *Queue) Wake() { signal(q.wake) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (q *Queue) record(added, delivered []*message) {
	if q.journal != nil {
		q.noteDisk(q.journal.write(added, delivered))
	}
}

func (q *Queue) noteDisk(err error) {
	if err != nil {
		q.seldom.Do(func() { q.log.Error("the sink's events cannot be kept on disk, so they wait in memory", "error", err) })
	}
}

func (q *Queue) run(ctx context.Context) {
	defer close(q.done)
	waits := backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.5}
	var retryAt time.Time
	for ctx.Err() == nil {
		wake, pause := q.wake, time.Until(retryAt)
		if m := q.next(pause <= 0); m != nil {
			err := q.attempt(ctx, m)
			if err == nil {
				waits.Reset()
				retryAt = time.Time{}
				continue
			}
			pause = waits.NextBackOff()
			if asked, ok := errors.AsType[*backoff.RetryAfterError](err); ok {
				wake, pause = nil, max(pause, asked.Duration)
			}
			if retryAt = time.Now().Add(pause); errors.Is(err, ErrDeclined) {
				continue
			}
		}
		var retry <-chan time.Time
		if pause > 0 {
			retry = time.After(pause)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-retry:
		}
	}
}

// next returns the message to send, or nil. With retry, an event that was declined may have another turn.
func (q *Queue) next(retry bool) *message {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.ready) > 0 && q.aside[q.ready[0].id] != nil {
		q.setAside()
	}
	if len(q.ready) == 0 && len(q.turns) > 0 && retry {
		q.ready = q.aside[q.turns[0]]
		delete(q.aside, q.turns[0])
		q.turns = q.turns[1:]
	}
	if len(q.ready) == 0 {
		return nil
	}
	return q.ready[0]
}

// setAside moves the first message that is ready. It needs the lock.
func (q *Queue) setAside() {
	m := q.ready[0]
	if q.aside[m.id] == nil {
		q.turns = append(q.turns, m.id)
	}
	q.aside[m.id], q.ready = append(q.aside[m.id], m), q.ready[1:]
}

// attempt sends m, the first message that is ready, or gives it up. An error leaves it waiting.
func (q *Queue) attempt(ctx context.Context, m *message) error {
	event, err := q.journal.load(m)
	if age := time.Since(m.time); err == nil && age <= MaxAge {
		event.Late = event.Late || m.late || age > LateAfter
		err = q.send(ctx, &event)
	} else {
		q.lose(errors.Join(fmt.Errorf("event %s was given up after %v", m.id, age.Round(time.Second)), err))
		err = nil
	}
	if err == nil {
		q.record(nil, []*message{m})
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case err == nil:
		if q.ready, q.waiting = q.ready[1:], q.waiting-1; q.waiting == 0 && q.failure != nil {
			q.failure = nil
			q.log.Info("the sink has caught up")
		}
		signal(q.progress)
		return nil
	case errors.Is(err, ErrDeclined):
		q.setAside()
	}
	// A stop or a reload cancels an attempt. Any other cause is logged when it is news.
	if !errors.Is(err, context.Canceled) && (q.failure == nil || err.Error() != q.failure.Error() && q.warnings.Allow()) {
		q.failure = err
		q.log.Warn("the sink does not take events, so they wait", "error", err, "waiting", q.waiting)
	}
	return err
}

// Close goes on sending until nothing waits, none is delivered for as long as
// patience, or ctx ends. It is an error if a message is then neither delivered nor on disk.
func (q *Queue) Close(ctx context.Context, patience time.Duration) error {
	for going := true; going && q.Waiting() > 0; {
		select {
		case <-q.progress:
		case <-ctx.Done():
			going = false
		case <-time.After(patience):
			going = false
		}
	}
	q.stop()
	<-q.done

	var errs []error
	if q.journal != nil {
		errs = append(errs, q.journal.db.Close())
	}
	for _, messages := range q.aside {
		q.ready = append(q.ready, messages...)
	}
	if lost := unrecorded(q.ready); lost > 0 {
		errs = append(errs, fmt.Errorf("%d messages were not delivered, and are lost: %w", lost, cmp.Or(q.failure, errors.New("no answer came in time"))))
	} else if len(q.ready) > 0 {
		q.log.Warn("the sink's events wait on disk for the next start", "messages", len(q.ready))
	}
	return errors.Join(errs...)
}
