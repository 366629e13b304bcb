package outbox

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/streamrec/streamrec/stream"
)

// The buckets' names carry the format's version. All hold entries as JSON.
var (
	// waitingBucket has the undelivered messages, by a number that rises.
	waitingBucket = []byte("waiting.1")
	// openBucket has the last message of each event without an end, by its id.
	openBucket = []byte("open.1")
	// sentBucket has the messages that a server may not have synced yet, by receipt.
	sentBucket = []byte("sent.1")
)

type entry struct {
	Time  time.Time     `json:"time"`
	Event *stream.Event `json:"event"`
}

// message stands for a waiting message in memory.
type message struct {
	id  string
	seq int
	// time is when it was added.
	time time.Time
	// Either key finds it in the journal, or event holds it.
	key   uint64
	event *stream.Event
	// late and stored are guarded by the outbox's lock.
	late, stored bool
	// receipt is set once an external server has acknowledged it.
	receipt receipt
}

// unrecorded counts the messages that are in memory alone.
func unrecorded(messages []*message) (count int) {
	for _, m := range messages {
		if m.key == 0 {
			count++
		}
	}
	return count
}

// journal is the outbox's file. Each transaction is synced before it returns.
type journal struct{ db *bbolt.DB }

// openJournal ends the events that a crash left open, and returns all waiting messages in order.
func openJournal(path string) (j *journal, waiting []*message, err error) {
	j = new(journal)
	// bbolt panics, or faults in its mapping of the file, on damaged pages.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if damage := recover(); damage != nil {
			err = fmt.Errorf("the file is damaged: %v", damage)
		}
		if err != nil {
			if j.db != nil {
				_ = j.db.Close()
			}
			j, waiting, err = nil, nil, fmt.Errorf("%s: %w", path, err)
		}
	}()
	if j.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second}); err != nil {
		return j, nil, err
	}
	err = j.db.Update(func(tx *bbolt.Tx) error {
		queue, err1 := tx.CreateBucketIfNotExists(waitingBucket)
		open, err2 := tx.CreateBucketIfNotExists(openBucket)
		_, err3 := tx.CreateBucketIfNotExists(sentBucket)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		var ends []entry
		if err := each(open, func(_ []byte, last entry) { ends = append(ends, crashEnd(last)) }); err != nil {
			return err
		}
		for _, end := range ends {
			if _, err := put(tx, end); err != nil {
				return err
			}
		}
		return each(queue, func(key []byte, e entry) {
			waiting = append(waiting, &message{id: e.Event.ID, seq: e.Event.Seq, time: e.Time, key: binary.BigEndian.Uint64(key), late: true})
		})
	})
	return j, waiting, err
}

// crashEnd ends an event at its last sign of life.
func crashEnd(last entry) entry {
	end := *last.Event
	end.Seq, end.Type, end.Reason, end.End = end.Seq+1, stream.EventEnd, stream.ReasonCrashed, &last.Time
	// A late message was not made when its video was.
	if end.Late || last.Time.Before(end.Start) {
		end.End = &end.Start
	}
	return entry{time.Now(), &end}
}

func each(b *bbolt.Bucket, fn func(key []byte, e entry)) error {
	return b.ForEach(func(key, value []byte) error {
		e, err := decode(value)
		if err == nil {
			fn(key, e)
		}
		return err
	})
}

func decode(value []byte) (e entry, err error) {
	if json.Unmarshal(value, &e) != nil || e.Event == nil {
		err = errors.New("an entry of the outbox is damaged")
	}
	return e, err
}

func put(tx *bbolt.Tx, e entry) (key uint64, err error) {
	value, err := json.Marshal(e)
	if err != nil {
		return 0, err
	}
	queue, open, id := tx.Bucket(waitingBucket), tx.Bucket(openBucket), []byte(stream.Escape(e.Event.ID))
	queue.FillPercent = 1 // keys only rise
	if key, err = queue.NextSequence(); err != nil {
		return 0, err
	}
	if e.Event.Type == stream.EventEnd {
		err = open.Delete(id)
	} else {
		err = open.Put(id, value)
	}
	return key, errors.Join(err, queue.Put(keyBytes(key), value))
}

func keyBytes(key uint64) []byte { return binary.BigEndian.AppendUint64(nil, key) }

// write changes the journal in one transaction. Added messages trade their event for a key if it succeeds.
func (j *journal) write(added, delivered []*message) error {
	if len(added)+len(delivered) == 0 {
		return nil
	}
	keys := make([]uint64, len(added))
	err := j.db.Update(func(tx *bbolt.Tx) (err error) {
		for _, m := range delivered {
			queue, key := tx.Bucket(waitingBucket), keyBytes(m.key)
			if value := queue.Get(key); value != nil && m.receipt.Sequence > 0 {
				err = tx.Bucket(sentBucket).Put(m.receipt.key(), slices.Clone(value))
			}
			if err := errors.Join(err, queue.Delete(key)); err != nil {
				return err
			}
		}
		for i, m := range added {
			if keys[i], err = put(tx, entry{m.time, m.event}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, m := range added {
		m.key, m.event = keys[i], nil
	}
	return nil
}

// load returns a copy of m's event. The journal may be nil if m is not in it.
func (j *journal) load(m *message) (event stream.Event, err error) {
	if m.key == 0 {
		return *m.event, nil
	}
	err = j.db.View(func(tx *bbolt.Tx) error {
		e, err := decode(tx.Bucket(waitingBucket).Get(keyBytes(m.key)))
		if err == nil {
			event = *e.Event
		}
		return err
	})
	return event, err
}
