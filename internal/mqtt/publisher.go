// Package mqtt publishes events and states to an MQTT broker, in a form that
// Home Assistant discovers. docs/sinks.md lists the topics.
package mqtt

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/stream"
)

// retryAfter is the pause after states could not be published. Events have their own.
const retryAfter = 2 * time.Second

// Options configure a Publisher.
type Options struct {
	// URL has the login. TLS is nil for a plain connection.
	URL     *url.URL
	TLS     *tls.Config
	Timeout time.Duration
	Prefix  string
	// States turns on the retained topics, and DiscoveryPrefix their announcement.
	States          bool
	DiscoveryPrefix string
	// Identity tells this publisher from all others.
	Identity string
	Log      *slog.Logger
}

// Publisher connects when it first has something to say, and again after each failure.
type Publisher struct {
	Options
	id       string
	stop     context.CancelFunc
	watching sync.WaitGroup

	// news holds each camera's latest status until it is published, and arrived signals one.
	newsMu  sync.Mutex
	news    map[string]report
	arrived chan struct{}

	// turn is held while the broker is spoken to. Unlike a mutex, it can be waited for with a context.
	turn *semaphore.Weighted
	conn *connection
	// cameras has those whose statuses have come lately, and swept is when the others last went.
	cameras map[string]*camera
	swept   time.Time
	// open holds the events that go on, by id.
	open map[string]sensor
}

// NewPublisher returns a Publisher, which the caller closes.
func NewPublisher(o Options) *Publisher {
	ctx, stop := context.WithCancel(context.Background())
	p := &Publisher{
		Options: o, id: digest(o.Identity), stop: stop, turn: semaphore.NewWeighted(1),
		news: map[string]report{}, arrived: make(chan struct{}, 1), cameras: map[string]*camera{}, open: map[string]sensor{},
	}
	p.watching.Go(func() { p.publishNews(ctx) })
	return p
}

// digest makes an id of the few characters that brokers and Home Assistant allow in one.
func digest(names ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return fmt.Sprintf("streamrec%x", sum[:7])
}

// Send publishes an event, and then the state that follows from it.
func (p *Publisher) Send(ctx context.Context, e *stream.Event) error {
	message, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return p.speak(ctx, func(ctx context.Context) error {
		s := sensor{e.Camera, e.Label}
		if err := p.conn.publish(ctx, p.topic("detections", s.camera, s.label), string(message), false); err != nil {
			return err
		}
		// A test leaves nothing behind for a camera that does not exist.
		c := p.cameras[e.Camera]
		if !p.States || e.Test && c == nil {
			return nil
		}
		if p.open[e.ID] = s; e.Type == stream.EventEnd {
			delete(p.open, e.ID)
		}
		if c == nil {
			// Another worker may have the camera, and its announcement must stand.
			return p.conn.publish(ctx, p.stateTopic(s), p.state(s), true)
		}
		return p.publishSensor(ctx, c, s)
	})
}

// Watch notes a camera's status for publishing.
func (p *Publisher) Watch(status *stream.Status, labels []string) {
	p.newsMu.Lock()
	defer p.newsMu.Unlock()
	p.news[status.Camera] = report{standing{status.State == stream.Online || status.State == stream.Degraded, status.Epoch}, labels}
	select {
	case p.arrived <- struct{}{}:
	default:
	}
}

// publishNews relies on the cameras' heartbeats to fill a new connection, since a broker may have forgotten everything.
func (p *Publisher) publishNews(ctx context.Context) {
	warning := rate.Sometimes{Interval: 10 * time.Minute}
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.arrived:
		}
		p.newsMu.Lock()
		news := maps.Clone(p.news)
		p.newsMu.Unlock()
		for name, r := range news {
			if err := p.speak(ctx, func(ctx context.Context) error { return p.publishCamera(ctx, name, r) }); err != nil {
				if ctx.Err() == nil {
					warning.Do(func() { p.Log.Warn("the cameras' states are not published", "error", err) })
				}
				select {
				case <-ctx.Done():
				case <-time.After(retryAfter):
				}
				break
			}
			p.newsMu.Lock()
			if p.news[name].standing == r.standing {
				delete(p.news, name)
			}
			p.newsMu.Unlock()
		}
	}
}

// speak calls say with a connection, which it gives up if say fails.
func (p *Publisher) speak(ctx context.Context, say func(context.Context) error) (err error) {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.turn.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("no answer within %v", p.Timeout))
	defer cancel()
	if p.conn != nil && !p.conn.client.IsConnectionOpen() {
		p.hangUp()
	}
	if p.conn == nil {
		err = p.connect(ctx)
	}
	if err == nil {
		err = say(ctx)
	}
	if err != nil {
		p.hangUp()
		return fmt.Errorf("%s: %w", p.URL.Host, err)
	}
	return nil
}

func (p *Publisher) connect(ctx context.Context) (err error) {
	var will string
	if p.States {
		will = p.topic("process", p.id)
	}
	if p.conn, err = dial(ctx, p.Options, p.id, will); err != nil || !p.States {
		return err
	}
	return p.conn.publish(ctx, will, online, true)
}

func (p *Publisher) hangUp() {
	if p.conn != nil {
		p.conn.close()
		p.conn = nil
		for _, c := range p.cameras {
			clear(c.retained)
		}
	}
}

// Close disconnects, which marks the process offline.
func (p *Publisher) Close() {
	p.stop()
	p.watching.Wait()
	p.hangUp()
}
