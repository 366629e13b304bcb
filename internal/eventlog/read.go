package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/stream"
)

// ErrNewer is returned for an event that this program would misread.
var ErrNewer = errors.New("stored by a newer version of streamrec")

var errLost = errors.New("the consumer is lost")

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

// read starts a new consumer whenever one is lost. nats.go's ordered consumer
// does so too, but cannot be stopped while its server is away.
func read(ctx context.Context, conn *nats.Conn, q Query, follow bool, fn func(*Stored) error) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	create := func() (jetstream.Consumer, error) { return js.CreateConsumer(ctx, Name, q.consumer()) }
	consumer, err := create()
	for err == nil {
		if err := q.consume(ctx, consumer, follow, fn); !errors.Is(err, errLost) {
			return err
		}
		if follow {
			consumer, err = backoff.Retry(ctx, create, backoff.WithBackOff(backoff.NewConstantBackOff(heartbeat)), backoff.WithMaxElapsedTime(0))
		} else {
			consumer, err = create()
		}
	}
	return fmt.Errorf("stream %s: %w", Name, err)
}

// consume moves q.After along with the messages.
func (q *Query) consume(ctx context.Context, consumer jetstream.Consumer, follow bool, fn func(*Stored) error) error {
	messages, err := consumer.Messages(jetstream.PullHeartbeat(heartbeat))
	if err != nil {
		return errLost
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	var wait []jetstream.NextOpt
	if !follow {
		// Retention may take the messages that are awaited.
		wait = append(wait, jetstream.NextMaxWait(5*heartbeat))
	}
	for count, pending := uint64(1), consumer.CachedInfo().NumPending; follow || pending > 0; count++ {
		m, err := messages.Next(wait...)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return errLost
		}
		meta, err := m.Metadata()
		if err != nil || meta.Sequence.Consumer != count {
			return errLost
		}
		q.After, pending = meta.Sequence.Stream, meta.NumPending
		if format, _ := strconv.Atoi(m.Headers().Get(FormatHeader)); format > Format {
			return fmt.Errorf("message %d of %s was %w: its format is %d, and this program reads up to %d", q.After, Name, ErrNewer, format, Format)
		}
		s := &Stored{JSON: m.Data(), Sequence: q.After, Time: meta.Timestamp}
		if json.Unmarshal(s.JSON, &s.Event) != nil || s.Event.ID == "" {
			continue
		}
		if err := fn(s); err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) consumer() jetstream.ConsumerConfig {
	c := jetstream.ConsumerConfig{
		FilterSubject: stream.DetectionsFilter(q.Camera, q.Label), AckPolicy: jetstream.AckNonePolicy,
		MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
	}
	switch {
	case q.After > 0:
		c.DeliverPolicy, c.OptStartSeq = jetstream.DeliverByStartSequencePolicy, q.After+1
	case !q.Since.IsZero():
		c.DeliverPolicy, c.OptStartTime = jetstream.DeliverByStartTimePolicy, &q.Since
	}
	return c
}
