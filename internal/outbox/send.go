package outbox

import (
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/stream"
)

const (
	// LateAfter is the wait that makes a message late, even if nothing failed.
	LateAfter = 2 * time.Second
	// retryEvery is the least pause between two passes over the backlog.
	retryEvery = 250 * time.Millisecond
	// clockSlack is how far the server's clock may be behind ours: a wrong time zone.
	clockSlack = 24 * time.Hour
)

// errUnsure holds back a message that the stream may have, but no longer knows as a duplicate.
var errUnsure = errors.New("the stream must be searched first")

// thread is the waiting messages of one event. One goroutine at a time sends them.
type thread struct {
	queue           []*message
	sending, parked bool
}

// append needs the lock.
func (o *Outbox) append(m *message) *thread {
	t := o.threads[m.id]
	if t == nil {
		t = new(thread)
		o.threads[m.id] = t
	}
	t.queue = append(t.queue, m)
	return t
}

// park leaves t to sendBacklog. It needs the lock.
func (o *Outbox) park(t *thread) {
	if !t.parked {
		t.parked, o.backlog = true, append(o.backlog, t)
	}
}

// dispatch sends a new message at once, ahead of the backlog.
func (o *Outbox) dispatch(m *message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch t := o.append(m); {
	case t.sending:
	// Plain subscribers hear a first attempt even while the stream is down. They are spared the repeats.
	case o.ctx.Err() == nil && o.link.bus.IsConnected() && (len(t.queue) == 1 || o.link.err() == nil):
		t.sending = true
		o.senders.Go(func() { o.sendThread(t) })
	default:
		m.late = true
		o.park(t)
	}
}

// sendThread empties t, which the caller has marked as sending, or else parks it and returns false.
func (o *Outbox) sendThread(t *thread) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer func() { t.sending = false }()
	for len(t.queue) > 0 {
		m := t.queue[0]
		if err := o.send(m); err != nil {
			for _, m := range t.queue {
				m.late = true
			}
			o.park(t)
			return false
		}
		if t.queue = t.queue[1:]; len(t.queue) == 0 {
			delete(o.threads, m.id)
		}
	}
	return true
}

// send needs the lock, and lets go of it meanwhile.
func (o *Outbox) send(m *message) error {
	stored, late := m.stored, m.late || time.Since(m.time) > LateAfter
	if !stored && o.unsure(m) {
		return errUnsure
	}
	o.mu.Unlock()
	defer o.mu.Lock()
	if !stored {
		if event, err := o.journal.load(m); err != nil {
			o.log.Error("an event cannot be read from disk, and is lost", "id", m.id, "seq", m.seq, "error", err)
		} else {
			event.Late = event.Late || late
			if m.receipt, err = o.publish(&event); err != nil {
				return err
			}
		}
	}
	o.delivered <- m
	o.waiting.Add(-1)
	return nil
}

// publish gives up a message that can never be sent. Its error is one that may pass.
func (o *Outbox) publish(e *stream.Event) (receipt, error) {
	m, err := eventlog.Message(e)
	if err == nil {
		var r receipt
		if r, err = o.link.publish(o.ctx, m); !errors.Is(err, nats.ErrMaxPayload) && !bus.IsCode(err, server.JSStreamMessageExceedsMaximumErr) {
			return r, err
		}
	}
	o.log.Error("an event cannot be sent, and is lost", "id", e.ID, "seq", e.Seq, "camera", e.Camera, "error", err)
	return receipt{}, nil
}

// unsure says whether an earlier attempt at m may have left the stream's
// duplicate window. It needs the lock. Wall clocks go on while a machine sleeps.
func (o *Outbox) unsure(m *message) bool {
	since := time.Now().Round(0).Add(-o.link.memory())
	return m.time.Before(since) && o.checked.Before(since)
}

func (o *Outbox) sendBacklog() {
	pause := &backoff.ExponentialBackOff{InitialInterval: retryEvery, RandomizationFactor: 0.2, Multiplier: 1.5, MaxInterval: 10 * time.Second}
	for r := (rechecker{Outbox: o}); ; {
		done := o.link.check(o.ctx) == nil && r.recheck() == nil && o.search() == nil
		for done {
			t := o.unpark()
			if t == nil {
				break
			}
			done = o.sendThread(t)
		}
		// Plain subscribers hear each attempt that the stream refuses, so those grow rarer.
		if done || !o.link.bus.IsConnected() {
			pause.Reset()
		}
		select {
		case <-o.ctx.Done():
			return
		case <-time.After(pause.NextBackOff()):
		}
	}
}

// unpark returns the oldest thread that nobody is sending, and marks it as sending.
func (o *Outbox) unpark() *thread {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.backlog) > 0 {
		t := o.backlog[0]
		if o.backlog, t.parked = o.backlog[1:], false; !t.sending {
			t.sending = true
			return t
		}
	}
	return nil
}

// search marks the waiting messages that the stream already has, if any is
// unsure. That happens when an acknowledgement is lost just before a long outage.
func (o *Outbox) search() error {
	began := time.Now()
	oldest := began
	o.mu.Lock()
	for _, t := range o.backlog {
		if len(t.queue) > 0 && t.queue[0].time.Before(oldest) && o.unsure(t.queue[0]) {
			oldest = t.queue[0].time
		}
	}
	o.mu.Unlock()
	if oldest.Equal(began) {
		return nil
	}
	err := o.link.replay(o.ctx, eventlog.Query{Since: oldest.Add(-clockSlack)}, func(s *eventlog.Stored) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if t := o.threads[s.Event.ID]; t != nil {
			for _, m := range t.queue {
				m.stored = m.stored || m.seq == s.Event.Seq
			}
		}
		return nil
	})
	if err == nil {
		o.mu.Lock()
		o.checked = began
		o.mu.Unlock()
	}
	return o.link.fail(o.ctx, err)
}
