// Package outbox keeps events on disk until NATS has stored them.
//
// A message is synced to the journal, then published with its id, and removed
// once JetStream acknowledges it. The messages of one event go in order, and
// events go side by side, so that a new alert waits for no old one.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/stream"
)

// MaxWaiting bounds the messages that wait, which take about 1 KB of disk each.
const MaxWaiting = 1_000_000

// batchSize is the most messages that share a sync of the journal.
const batchSize = 1024

// Errors that Add returns.
var (
	ErrFull   = errors.New("the outbox is full")
	ErrClosed = errors.New("the outbox is closed")
)

// Outbox is safe for concurrent use.
type Outbox struct {
	log     *slog.Logger
	link    *link
	journal *journal
	// diskErr is why the last write of the journal failed.
	diskErr atomic.Pointer[error]
	seldom  rate.Sometimes
	waiting atomic.Int64

	// Added and delivered messages both pass through the goroutine that writes the journal.
	added, delivered chan *message
	ctx              context.Context
	stop             context.CancelFunc
	senders          sync.WaitGroup
	recorded         chan struct{}

	mu      sync.Mutex
	threads map[string]*thread
	backlog []*thread
	// checked is when the stream was last searched for the waiting messages.
	checked time.Time
}

// Open starts to deliver what the journal at path holds, with an end for each
// event that it left open. With no path, or a journal that cannot be used,
// events wait in memory: a bad disk must not stop the alerts.
func Open(path string, b *bus.Bus, settings config.NATS, log *slog.Logger) *Outbox {
	o := &Outbox{
		log: log, seldom: rate.Sometimes{Interval: time.Minute},
		link:  &link{bus: b, settings: settings, log: log.With("nats", b.URL), logs: rate.NewLimiter(rate.Every(time.Minute), 6)},
		added: make(chan *message, batchSize), delivered: make(chan *message, batchSize), recorded: make(chan struct{}),
		threads: map[string]*thread{},
	}
	o.ctx, o.stop = context.WithCancel(context.Background())
	if path != "" {
		var left []*message
		var err error
		o.journal, left, err = openJournal(path)
		o.noteDisk(err)
		for _, m := range left {
			o.waiting.Add(1)
			o.park(o.append(m))
		}
		if len(left) > 0 {
			log.Info("events from the last run wait to be sent", "messages", len(left))
		}
	}
	go o.record()
	o.senders.Go(o.sendBacklog)
	return o
}

// Add takes an event, which must not be changed afterwards. It waits only for a slow disk.
func (o *Outbox) Add(e *stream.Event) error {
	switch {
	case o.ctx.Err() != nil:
		return ErrClosed
	case o.waiting.Load() >= MaxWaiting:
		return fmt.Errorf("%w: %d messages wait for NATS", ErrFull, MaxWaiting)
	}
	o.waiting.Add(1)
	select {
	case o.added <- &message{event: e, id: e.ID, seq: e.Seq, time: time.Now()}:
		return nil
	case <-o.recorded:
		return ErrClosed
	}
}

// Waiting counts the messages that NATS has yet to take.
func (o *Outbox) Waiting() int { return int(o.waiting.Load()) }

// Err says why events cannot now be kept on disk, or cannot be stored.
func (o *Outbox) Err() error {
	if err := o.diskErr.Load(); err != nil {
		return *err
	}
	return o.link.err()
}

// record writes the journal until delivered is closed.
func (o *Outbox) record() {
	defer close(o.recorded)
	for open := true; open || len(o.added) > 0; {
		var added, delivered []*message
		select {
		case m := <-o.added:
			added = append(added, m)
		case m, ok := <-o.delivered:
			if open = ok; ok {
				delivered = append(delivered, m)
			}
		}
		for range len(o.added) {
			added = append(added, <-o.added)
		}
		for range len(o.delivered) {
			delivered = append(delivered, <-o.delivered)
		}
		if o.journal != nil {
			o.noteDisk(o.journal.write(added, delivered))
		}
		for _, m := range added {
			if m.key != 0 {
				o.log.Debug("event recorded", "id", m.id, "seq", m.seq)
			}
			o.dispatch(m)
		}
	}
}

func (o *Outbox) noteDisk(err error) {
	if err == nil {
		o.diskErr.Store(nil)
		return
	}
	err = fmt.Errorf("events cannot be kept on disk: %w", err)
	o.diskErr.Store(&err)
	o.seldom.Do(func() { o.log.Error("events wait in memory only, and a restart would lose them", "error", err) })
}

// Close goes on delivering until nothing waits, NATS is away, or ctx ends. It
// is an error if a message is then neither delivered nor on disk.
func (o *Outbox) Close(ctx context.Context) error {
	for o.Waiting() > 0 && o.link.bus.IsConnected() && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	o.mu.Lock()
	o.stop()
	o.mu.Unlock()
	o.senders.Wait()
	close(o.delivered)
	<-o.recorded

	var err error
	if o.journal != nil {
		err = o.journal.db.Close()
	}
	var lost int
	for _, t := range o.threads {
		lost += unrecorded(t.queue)
	}
	if lost > 0 {
		return errors.Join(fmt.Errorf("NATS at %s did not take %d messages, and they are lost, since no data folder holds them", o.link.bus.URL, lost), err)
	}
	if o.Waiting() > 0 {
		o.log.Warn("events wait on disk for the next start", "messages", o.Waiting())
	}
	return err
}
