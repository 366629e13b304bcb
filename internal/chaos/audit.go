package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/stream"
)

// ledger sets what the workers say that they wrote to disk against what the stream holds.
type ledger struct {
	// recorded has the times by message id.
	recorded map[string]time.Time
	stored   []stream.Event
}

// readRecords adds the messages that a worker has logged.
func readRecords(worker *process, into map[string]time.Time) error {
	text, err := os.ReadFile(worker.log)
	for line := range bytes.Lines(text) {
		var entry struct {
			Time    time.Time
			Msg, ID string
			Seq     int
		}
		if json.Unmarshal(line, &entry) == nil && entry.Msg == "event recorded" {
			into[(&stream.Event{ID: entry.ID, Seq: entry.Seq}).MessageID()] = entry.Time
		}
	}
	return err
}

// awaitRecord returns as a worker has recorded a further message, and so is most likely within an event.
func awaitRecord(ctx context.Context, worker *process) error {
	began := time.Now()
	return await(ctx, "an event from "+worker.name, func() error {
		records := map[string]time.Time{}
		err := readRecords(worker, records)
		for _, at := range records {
			if at.After(began) {
				return nil
			}
		}
		return errors.Join(errors.New("it records none"), err)
	})
}

// audit stops the cameras, so that all events end, and waits for the ledger to balance.
func (s *site) audit(ctx context.Context) (l ledger, err error) {
	s.stopCameras()
	err = await(ctx, "the stream to hold every event", func() error {
		sleep(ctx, time.Second)
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		l = ledger{recorded: map[string]time.Time{}}
		err := eventlog.Replay(ctx, s.bus.Conn, eventlog.Query{}, func(m *eventlog.Stored) error {
			l.stored = append(l.stored, m.Event)
			return nil
		})
		for _, worker := range s.workers {
			err = errors.Join(err, readRecords(worker, l.recorded))
		}
		return errors.Join(err, l.check())
	})
	if err == nil {
		reasons, epochs := map[stream.Reason]int{}, map[uint64]bool{}
		for _, e := range l.stored {
			if epochs[e.Epoch] = true; e.Type == stream.EventEnd {
				reasons[e.Reason]++
			}
		}
		log.Printf("%d messages recorded and %d stored, each once and in order, under %d epochs that never overlap; ends: %v",
			len(l.recorded), len(l.stored), len(epochs), reasons)
	}
	return l, err
}

// check returns the first broken promise.
func (l ledger) check() error {
	if len(l.recorded) == 0 {
		return errors.New("nothing was recorded")
	}
	last, stored := map[string]stream.Event{}, map[string]bool{}
	for _, e := range l.stored {
		switch before, begun := last[e.ID]; {
		case stored[e.MessageID()]:
			return fmt.Errorf("message %s is stored twice", e.MessageID())
		case !begun && e.Seq != 0, begun && (e.Seq != before.Seq+1 || before.Type == stream.EventEnd):
			return fmt.Errorf("message %s is out of order", e.MessageID())
		}
		last[e.ID], stored[e.MessageID()] = e, true
	}
	for id := range l.recorded {
		if !stored[id] {
			return fmt.Errorf("message %s is lost", id)
		}
	}
	for _, a := range last {
		if a.End == nil {
			return fmt.Errorf("event %s has no end", a.ID)
		}
		// An end is reckoned in media time, which a burst of frames puts ahead of the clock.
		end := *a.End
		if at, ok := l.recorded[a.MessageID()]; ok && at.Before(end) {
			end = at
		}
		for _, b := range last {
			if a.Camera == b.Camera && a.Epoch < b.Epoch && b.Start.Before(end) {
				return fmt.Errorf("camera %s has events under two epochs: %s of epoch %d lasts until %v, and %s of epoch %d starts at %v",
					a.Camera, a.ID, a.Epoch, end, b.ID, b.Epoch, b.Start)
			}
		}
	}
	return nil
}
