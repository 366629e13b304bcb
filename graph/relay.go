package graph

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/internal/outbox"
	"github.com/streamrec/streamrec/stream"
)

// lastRelay is how long after a stop, or after its removal, a remote sink's events are still sent.
const lastRelay = 900 * time.Millisecond

// relay joins a remote sink's queue to its sender. It goes by the sink's name,
// so that waiting events follow a reload that corrects an address or a password.
type relay struct {
	queue *outbox.Queue
	// late ends lastRelay after the run is told to stop.
	late context.Context
	// sending is held during a Send, and taken before mu.
	sending sync.Mutex
	mu      sync.Mutex
	// The first sender is in use. Those after it come from a reload that is under way.
	senders []*sender
	// users counts the senders that have not begun to close. Running.relays' lock guards it.
	users int
}

type sender struct {
	Sender
	retired context.Context
}

// relays holds a run's relays by name.
type relays struct {
	mu   sync.Mutex
	open map[string]*relay
}

func (r *Running) identity(sink string) string {
	if !r.keeps {
		return rand.Text()
	}
	host, _ := os.Hostname()
	dir, _ := filepath.Abs(r.DataDir)
	return fmt.Sprintf("%q %q %q", host, dir, sink)
}

// relayTo returns the writer whose events reach s.
func (r *Running) relayTo(s Sender, env *SinkEnv) writer {
	retired, retire := context.WithCancel(context.Background())
	own := &sender{s, retired}
	r.relays.mu.Lock()
	defer r.relays.mu.Unlock()
	y := r.relays.open[env.name]
	if y == nil {
		y = r.openRelay(own, env)
	} else {
		y.mu.Lock()
		y.senders = append(y.senders, own)
		y.mu.Unlock()
	}
	y.users++
	_, watches := s.(CameraWatcher)
	return writer{
		statuses: watches, waiting: y.queue.Waiting,
		write: func(v any) error {
			if status, ok := v.(*stream.Status); ok {
				y.watch(status, r.labelsOf(status.Camera))
				return nil
			}
			return y.queue.Add(v.(*stream.Event))
		},
		close: func() error {
			err := r.leaveRelay(y, env)
			retire()
			y.remove(own)
			return err
		},
	}
}

func (r *Running) openRelay(first *sender, env *SinkEnv) *relay {
	var path string
	if r.keeps {
		path = filepath.Join(r.DataDir, "outbox-"+stream.Escape(env.name)+".db")
	}
	late, expire := context.WithCancel(context.Background())
	context.AfterFunc(r.ctx, func() { time.AfterFunc(lastRelay, expire) })
	y, seldom := &relay{late: late, senders: []*sender{first}}, &rate.Sometimes{Interval: time.Minute}
	send := func(ctx context.Context, e *stream.Event) error {
		return contain(env.Log, func() error { return y.send(ctx, e) })
	}
	y.queue = outbox.OpenQueue(path, send, func(err error) {
		r.metrics.sinkLost.WithLabelValues(env.name).Inc()
		seldom.Do(func() { env.Log.Error("sink is losing messages", "error", err) })
	}, env.Log)
	if r.relays.open == nil {
		r.relays.open = map[string]*relay{}
	}
	r.relays.open[env.name] = y
	return y
}

// leaveRelay closes the queue if no other sender is to take it over.
func (r *Running) leaveRelay(y *relay, env *SinkEnv) error {
	r.relays.mu.Lock()
	y.users--
	last := y.users == 0
	if last {
		delete(r.relays.open, env.name)
	}
	r.relays.mu.Unlock()
	if !last {
		return nil
	}
	if !r.current().Live() {
		return y.queue.Close(y.late, lastCallOfFiles)
	}
	ctx, cancel := context.WithTimeout(y.late, lastRelay)
	defer cancel()
	err := y.queue.Close(ctx, lastRelay)
	if err != nil {
		env.Log.Error("sink has lost messages", "error", err)
	}
	return err
}

func (y *relay) send(ctx context.Context, e *stream.Event) error {
	y.sending.Lock()
	defer y.sending.Unlock()
	y.mu.Lock()
	s := y.senders[0]
	y.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.retired, cancel)()
	return s.Send(ctx, e)
}

func (y *relay) watch(status *stream.Status, labels []string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if w, ok := y.senders[0].Sender.(CameraWatcher); ok {
		w.Watch(status, labels)
	}
}

func (y *relay) remove(s *sender) {
	y.sending.Lock()
	defer y.sending.Unlock()
	y.mu.Lock()
	defer y.mu.Unlock()
	s.Close()
	y.senders = slices.DeleteFunc(y.senders, func(other *sender) bool { return other == s })
	y.queue.Wake()
}

// labelsOf returns those of an open camera's model.
func (r *Running) labelsOf(camera string) []string {
	r.mu.Lock()
	l := r.lanes[camera]
	r.mu.Unlock()
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.route.model.Labels
}
