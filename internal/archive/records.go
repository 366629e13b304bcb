package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

// Records is all that operators have said, at one moment. It is shared, and must not be changed.
type Records struct {
	// Examples are by id, and Drawings by camera.
	Examples map[string]Example
	Drawings map[string]stages.Drawing
	// Approvals has the latest last.
	Approvals []Approval
	// revision is that of the last entry read. A replica that was behind leaves it short of the bucket's.
	revision uint64
}

// Example is a label that an operator gave. Its footage, if it has any, has the same id.
type Example struct {
	ID     string    `json:"id"`
	Label  string    `json:"label"`
	Camera string    `json:"camera"`
	Time   time.Time `json:"time"`
	// Event is the labelled event, which so outlasts the stream of events. It is nil for a saved or added clip.
	Event *stream.Event `json:"event"`
}

// Approval puts a taught model in the place of the one that it was taught from.
type Approval struct {
	Model string    `json:"model"`
	Base  string    `json:"base"`
	Time  time.Time `json:"time"`
}

// A key is a kind, a dot and an escaped name.
const (
	exampleKind   = "example"
	drawingKind   = "drawing"
	approvalsKind = "approvals"
)

func key(kind, name string) string { return kind + "." + stream.Escape(name) }

type envelope[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

// Records returns the same pointer until something changes.
func (a *Archive) Records(ctx context.Context) (*Records, error) {
	b, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	s, err := b.js.Stream(ctx, "KV_"+recordsBucket)
	a.mu.Lock()
	known := a.records
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		a.buckets, a.records = nil, nil // The server has lost its data, so the next call starts afresh.
	}
	a.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if known != nil && known.revision == s.CachedInfo().State.LastSeq {
		return known, nil
	}
	records := &Records{Examples: map[string]Example{}, Drawings: map[string]stages.Drawing{}}
	if err := records.read(ctx, b.records); err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.records = records
	return records, nil
}

func (r *Records) read(ctx context.Context, bucket jetstream.KeyValue) error {
	watcher, err := bucket.WatchAll(ctx)
	if err != nil {
		return err
	}
	defer func() {
		_ = watcher.Stop()            // the server drops an idle consumer by itself
		for range watcher.Updates() { //nolint:revive // The watcher's goroutine ends once its last entries are taken.
		}
	}()
	for entry := range watcher.Updates() {
		if entry == nil {
			return nil
		}
		if r.revision = entry.Revision(); entry.Operation() != jetstream.KeyValuePut {
			continue
		}
		if err := r.add(entry); err != nil {
			return err
		}
	}
	return errors.Join(ErrUnreachable, ctx.Err())
}

func (r *Records) add(entry jetstream.KeyValueEntry) (err error) {
	kind, escaped, _ := strings.Cut(entry.Key(), ".")
	name, err := stream.Unescape(escaped)
	if err != nil {
		return err
	}
	switch kind {
	case exampleKind:
		r.Examples[name], err = unwrap[Example](entry)
	case drawingKind:
		r.Drawings[name], err = unwrap[stages.Drawing](entry)
	case approvalsKind:
		r.Approvals, err = unwrap[[]Approval](entry)
	}
	return err
}

func unwrap[T any](entry jetstream.KeyValueEntry) (T, error) {
	var e envelope[T]
	what := "the record " + entry.Key()
	if err := json.Unmarshal(entry.Value(), &e); err != nil && e.Format <= Format {
		return e.Value, fmt.Errorf("%s: %w", what, err)
	}
	return e.Value, checkFormat(what, e.Format)
}

func put[T any](ctx context.Context, a *Archive, key string, value T) error {
	b, err := a.open(ctx)
	if err != nil {
		return err
	}
	text, err := json.Marshal(envelope[T]{Format, value})
	if err == nil {
		_, err = b.records.Put(ctx, key, text)
	}
	return err
}

// PutExample stores a label, in place of any other for that id.
func (a *Archive) PutExample(ctx context.Context, e Example) error {
	return put(ctx, a, key(exampleKind, e.ID), e)
}

// DeleteExample takes a label back. An event's footage is left to retention, and any other clip is erased.
func (a *Archive) DeleteExample(ctx context.Context, e Example) error {
	b, err := a.open(ctx)
	if err != nil {
		return err
	}
	if e.Event == nil {
		clip, err := a.Stat(ctx, e.ID+ClipSuffix)
		if err == nil {
			err = b.erase(ctx, clip)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return b.records.Delete(ctx, key(exampleKind, e.ID))
}

// PutDrawing stores a camera's masks and zones.
func (a *Archive) PutDrawing(ctx context.Context, camera string, d stages.Drawing) error {
	return put(ctx, a, key(drawingKind, camera), d)
}

// PutApprovals replaces the list of approved models.
func (a *Archive) PutApprovals(ctx context.Context, approvals []Approval) error {
	return put(ctx, a, key(approvalsKind, ""), approvals)
}
