package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/stream"
)

// ErrNewer is returned for an event that this program would misread.
var ErrNewer = errors.New("stored by a newer version of streamrec")

// heartbeat sets how soon a reader notices that its server has gone: after two.
const heartbeat = time.Second

// Query selects stored events. Its zero value selects all.
type Query struct {
	Camera, Label string
	// Since is the earliest time of storing. After, if set, takes its place: it
	// is the Sequence of the last message that the reader has.
	Since time.Time
	After uint64
}

// Stored is one message of the stream.
type Stored struct {
	Event stream.Event
	// JSON keeps the fields that a newer streamrec adds.
	JSON     json.RawMessage
	Sequence uint64
	// Time is when the server stored it.
	Time time.Time
}

// Replay calls fn with the stored messages that q selects, oldest first, and
// returns after the last. It skips messages that are not events. Before the
// stream is made, its error is jetstream.ErrStreamNotFound.
func Replay(ctx context.Context, conn *nats.Conn, q Query, fn func(*Stored) error) error {
	return read(ctx, conn, q, false, fn)
}

// Follow is Replay that goes on with new messages, through reconnections, until
// ctx ends or fn fails.
func Follow(ctx context.Context, conn *nats.Conn, q Query, fn func(*Stored) error) error {
	return read(ctx, conn, q, true, fn)
}

func read(ctx context.Context, conn *nats.Conn, q Query, follow bool, fn func(*Stored) error) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	consumer, err := js.OrderedConsumer(ctx, Name, q.consumer())
	if err != nil {
		return fmt.Errorf("stream %s: %w", Name, err)
	}
	messages, err := consumer.Messages(jetstream.PullHeartbeat(heartbeat))
	if err != nil {
		return fmt.Errorf("stream %s: %w", Name, err)
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	for pending := consumer.CachedInfo().NumPending; follow || pending > 0; {
		m, err := messages.Next()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var meta *jetstream.MsgMetadata
		if err == nil {
			meta, err = m.Metadata()
		}
		if err != nil {
			return fmt.Errorf("stream %s: %w", Name, err)
		}
		pending = meta.NumPending
		s := &Stored{JSON: m.Data(), Sequence: meta.Sequence.Stream, Time: meta.Timestamp}
		if format, _ := strconv.Atoi(m.Headers().Get(FormatHeader)); format > Format {
			return fmt.Errorf("message %d of %s was %w: its format is %d, and this program reads up to %d", s.Sequence, Name, ErrNewer, format, Format)
		}
		if json.Unmarshal(s.JSON, &s.Event) != nil || s.Event.ID == "" {
			continue
		}
		if err := fn(s); err != nil {
			return err
		}
	}
	return nil
}

func (q Query) consumer() jetstream.OrderedConsumerConfig {
	c := jetstream.OrderedConsumerConfig{FilterSubjects: []string{stream.DetectionsFilter(q.Camera, q.Label)}, InactiveThreshold: time.Minute}
	switch {
	case q.After > 0:
		c.DeliverPolicy, c.OptStartSeq = jetstream.DeliverByStartSequencePolicy, q.After+1
	case !q.Since.IsZero():
		c.DeliverPolicy, c.OptStartTime = jetstream.DeliverByStartTimePolicy, &q.Since
	}
	return c
}
