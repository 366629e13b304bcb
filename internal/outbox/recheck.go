package outbox

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/stream"
)

// By default, an external server acknowledges a message up to two minutes
// before it syncs it, and a client cannot ask how it is set. So acknowledged
// messages stay in the journal for syncTime, and each new connection, which a
// power cut at the server would bring, starts with a look for them.
const syncTime = 150 * time.Second

// recheckAttempts keeps an account that may not read the stream from holding up the backlog for ever.
const recheckAttempts = 5

// receipt is a key of the sent bucket.
type receipt struct {
	// Time is in Unix nanoseconds, and Sequence is the stream's.
	Time     int64
	Sequence uint64
}

func (r receipt) key() []byte {
	key, _ := binary.Append(nil, binary.BigEndian, r) // its size is fixed
	return key
}

func parseReceipt(key []byte) (r receipt) {
	_, _ = binary.Decode(key, binary.BigEndian, &r) // a damaged key is an old one
	return r
}

// rechecker belongs to the goroutine that sends the backlog.
type rechecker struct {
	*Outbox
	// passed is the offer under which the stream was last found complete, and cleared is when old receipts last went.
	passed   *offer
	cleared  time.Time
	failures int
}

// recheck sends again what the server has lost, and then clears old receipts now and then.
func (r *rechecker) recheck() error {
	offer := r.link.offer.Load()
	switch {
	case r.journal == nil || offer.plain:
		return nil
	case r.passed != offer:
		if err := r.resendLost(); err != nil {
			if r.failures++; r.failures < recheckAttempts {
				return err
			}
			r.log.Warn("the stream cannot be checked for messages that NATS has lost", "error", err)
		}
		r.passed, r.cleared, r.failures = offer, time.Now(), 0
	case time.Since(r.cleared) > syncTime:
		r.cleared = time.Now()
		r.noteDisk(r.journal.clearSent(r.cleared.Add(-syncTime)))
	}
	return nil
}

func (r *rechecker) resendLost() error {
	events, first, err := r.journal.sent()
	if err != nil {
		r.noteDisk(err)
	}
	if len(events) == 0 {
		return nil
	}
	missing := map[string]bool{}
	for _, e := range events {
		missing[e.MessageID()] = true
	}
	err = r.link.replay(r.ctx, eventlog.Query{After: first - 1}, func(s *eventlog.Stored) error {
		delete(missing, s.Event.MessageID())
		return nil
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	r.log.Warn("NATS has lost messages that it acknowledged, so they are sent again", "messages", len(missing))
	for _, e := range slices.DeleteFunc(events, func(e *stream.Event) bool { return !missing[e.MessageID()] }) {
		e.Late = true
		if _, err := r.publish(e); err != nil {
			return err
		}
	}
	return nil
}

// sent returns the acknowledged events in order, and the least of their sequences.
func (j *journal) sent() (events []*stream.Event, first uint64, err error) {
	err = j.db.View(func(tx *bbolt.Tx) error {
		return each(tx.Bucket(sentBucket), func(key []byte, e entry) {
			if sequence := max(parseReceipt(key).Sequence, 1); len(events) == 0 || sequence < first {
				first = sequence
			}
			events = append(events, e.Event)
		})
	})
	return events, first, err
}

func (j *journal) clearSent(before time.Time) error {
	return j.db.Update(func(tx *bbolt.Tx) (err error) {
		sent := tx.Bucket(sentBucket)
		var old [][]byte
		c := sent.Cursor()
		for key, _ := c.First(); key != nil && parseReceipt(key).Time < before.UnixNano(); key, _ = c.Next() {
			old = append(old, slices.Clone(key))
		}
		for _, key := range old {
			err = errors.Join(err, sent.Delete(key))
		}
		return err
	})
}
