package archive

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/internal/eventlog"
	"github.com/streamrec/streamrec/stream"
)

// Filter selects events. Its zero value selects all.
type Filter struct {
	Camera, Label string
	// From and To bound an event's start.
	From, To time.Time
}

// index holds the last message of each stored event. It reads the stream when
// it is asked, so it costs nothing until somebody looks.
type index struct {
	mu sync.Mutex
	// sorted has the oldest start first.
	sorted []*entry
	byID   map[string]*entry
	// created identifies the stream, and first and last are the sequences that the index reflects.
	created     time.Time
	first, last uint64
	records     *Records
}

type entry struct {
	// event is replaced and never changed, so callers may keep it.
	event    *stream.Event
	sequence uint64
}

func byStart(a, b *stream.Event) int {
	return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID))
}

// Events returns the events that f selects, the newest first, each as its last message.
func (a *Archive) Events(ctx context.Context, f Filter) ([]*stream.Event, error) {
	x := &a.index
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := a.catchUp(ctx); err != nil {
		return nil, err
	}
	var found []*stream.Event
	for _, entry := range slices.Backward(x.sorted) {
		e := entry.event
		if e.Start.Before(f.From) {
			break
		}
		if (f.To.IsZero() || !e.Start.After(f.To)) && (f.Camera == "" || e.Camera == f.Camera) && (f.Label == "" || e.Label == f.Label) {
			found = append(found, e)
		}
	}
	return found, nil
}

// Event returns one event's last message, or nil.
func (a *Archive) Event(ctx context.Context, id string) (*stream.Event, error) {
	x := &a.index
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := a.catchUp(ctx); err != nil || x.byID[id] == nil {
		return nil, err
	}
	return x.byID[id].event, nil
}

// catchUp needs the index's lock.
func (a *Archive) catchUp(ctx context.Context) error {
	b, err := a.open(ctx)
	if err != nil {
		return err
	}
	records, err := a.Records(ctx)
	if err != nil {
		return err
	}
	info := new(jetstream.StreamInfo)
	if s, err := b.js.Stream(ctx, eventlog.Name); err == nil {
		info = s.CachedInfo()
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	x := &a.index
	if x.byID == nil || !info.Created.Equal(x.created) || info.State.LastSeq < x.last {
		x.sorted, x.byID, x.created, x.last, x.records = nil, map[string]*entry{}, info.Created, 0, nil
	}

	// Events arrive nearly in order, so one sort afterwards is cheaper than inserting each.
	held := len(x.sorted)
	defer func() {
		if len(x.sorted) != held {
			slices.SortFunc(x.sorted, func(a, b *entry) int { return byStart(a.event, b.event) })
		}
	}()
	if info.State.LastSeq > x.last {
		err := eventlog.Replay(ctx, a.conn, eventlog.Query{After: x.last}, func(s *eventlog.Stored) error {
			x.add(new(s.Event), s.Sequence)
			x.last = s.Sequence
			return nil
		})
		if err != nil {
			return err
		}
		x.last = max(x.last, info.State.LastSeq)
	}
	if x.first == info.State.FirstSeq && x.records == records {
		return nil
	}
	x.first, x.records, held = info.State.FirstSeq, records, -1
	for example := range maps.Values(records.Examples) {
		if example.Event != nil {
			x.add(example.Event, 0)
		}
	}
	x.sorted = slices.DeleteFunc(x.sorted, func(e *entry) bool {
		if _, labelled := records.Examples[e.event.ID]; labelled || e.sequence >= max(x.first, 1) {
			return false
		}
		delete(x.byID, e.event.ID)
		return true
	})
	return nil
}

func (x *index) add(event *stream.Event, sequence uint64) {
	e := x.byID[event.ID]
	if e == nil {
		e = &entry{event: event}
		x.byID[event.ID], x.sorted = e, append(x.sorted, e)
	}
	if e.sequence = max(e.sequence, sequence); event.Seq > e.event.Seq {
		e.event = event
	}
}
