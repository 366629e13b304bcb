package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/bus"
	"github.com/streamrec/streamrec/internal/eventlog"
)

// answerTimeout bounds a request. A stream without a leader answers none.
const answerTimeout = 2 * time.Second

var errAway = errors.New("NATS is unreachable")

// link publishes to the stream, or plainly where the server has no JetStream.
type link struct {
	bus      *bus.Bus
	settings config.NATS
	log      *slog.Logger

	// logs keeps a stream that flaps from flooding the log.
	logs *rate.Limiter

	probing sync.Mutex
	// offer is nil until the server has been asked what it offers.
	offer   atomic.Pointer[offer]
	failure atomic.Pointer[error]
}

// offer is what a server does with events.
type offer struct {
	plain bool
	// window is how long it removes duplicates.
	window time.Duration
	// connection counts the reconnections before it was asked.
	connection uint64
}

func (l *link) err() error {
	if !l.bus.IsConnected() {
		return errAway
	}
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail logs the first failure of an outage.
func (l *link) fail(ctx context.Context, err error) error {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		if l.failure.Swap(new(fmt.Errorf("NATS does not store events: %w", err))) == nil && l.logs.Allow() {
			l.log.Warn("NATS does not store events, so they wait here", "error", err)
		}
	}
	return err
}

// memory is how long a repeat is sure to be dropped, with a margin for its way there.
func (l *link) memory() time.Duration {
	window := eventlog.DuplicateWindow
	if o := l.offer.Load(); o != nil && o.window > 0 {
		window = max(o.window, 2*answerTimeout)
	}
	return window / 2
}

// check asks what the server offers: at first, after a failure, and on each new connection.
func (l *link) check(ctx context.Context) error {
	l.probing.Lock()
	defer l.probing.Unlock()
	was, is, failed := l.offer.Load(), &offer{connection: l.bus.Stats().Reconnects}, l.failure.Load() != nil
	if !l.bus.IsConnected() {
		return errAway
	} else if was != nil && was.connection == is.connection && !failed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	s, err := eventlog.Ensure(ctx, l.bus.JetStream, l.settings)
	switch is.plain = l.lacksJetStream(err); {
	case is.plain && (was == nil || !was.plain):
		l.log.Warn("NATS offers no JetStream, so events are published plainly: a subscriber that is away misses them, and nothing can be replayed")
	case is.plain:
	case err != nil:
		l.offer.Store(is)
		return l.fail(ctx, err)
	default:
		c := s.CachedInfo().Config
		if is.window = c.Duplicates; was == nil || was.plain || failed && l.logs.Allow() {
			l.log.Info("events are stored", "stream", c.Name, "replicas", c.Replicas, "age", c.MaxAge.String(), "mib", c.MaxBytes>>20)
		}
	}
	l.offer.Store(is)
	l.failure.Store(nil)
	return nil
}

// lacksJetStream tells a server without JetStream from one that is starting or stopping, where nothing answers either.
func (l *link) lacksJetStream(err error) bool {
	enabled, _ := l.bus.ConnectedServerJetStream()
	last := l.bus.LastError()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), jetstream.DefaultAPIPrefix)
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return !enabled && l.bus.IsConnected()
	}
	return errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}

// publish returns once the stream has the message, or a plain server has passed it on.
// Only an external stream gives a receipt: the embedded one has synced.
func (l *link) publish(ctx context.Context, m *nats.Msg) (r receipt, err error) {
	if l.offer.Load() == nil {
		_ = l.check(ctx) // whatever the stream's state, subscribers should hear of the event
	}
	o := l.offer.Load()
	if o == nil || !l.bus.IsConnected() {
		return r, errAway
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if !o.plain {
		var ack *jetstream.PubAck
		if ack, err = l.bus.JetStream.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0)); err == nil && !l.bus.Embedded() {
			r = receipt{time.Now().UnixNano(), ack.Sequence}
		}
	} else if err = l.bus.PublishMsg(m); err == nil {
		err = l.bus.FlushWithContext(ctx)
	}
	return r, l.fail(ctx, err)
}

// replay is eventlog.Replay, where there is a stream.
func (l *link) replay(ctx context.Context, q eventlog.Query, fn func(*eventlog.Stored) error) error {
	if l.offer.Load().plain {
		return nil
	}
	return eventlog.Replay(ctx, l.bus.Conn, q, fn)
}
