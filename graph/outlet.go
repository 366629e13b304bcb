package graph

import (
	"cmp"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/reugn/go-streams"
	"golang.org/x/time/rate"
)

// How many values may wait for a sink. Pooled values, such as frames, are large.
const sinkQueue, pooledSinkQueue = 4096, 256

// outlet is a go-streams Sink that all lanes share. It has its own queue and
// goroutine, so a slow writer holds up no other.
type outlet struct {
	name   string
	node   *node // nil for the graph's own outlets
	log    *slog.Logger
	writer writer
	queue  chan any
	lost   prometheus.Counter
	seldom rate.Sometimes
	// successor has the same sink's new settings after a reload.
	successor atomic.Pointer[outlet]

	// mu keeps offers off the queue once it is closed.
	mu     sync.RWMutex
	closed bool
	done   chan struct{}
	// err is the first error, and may be read after done.
	err error
}

var _ streams.Sink = (*outlet)(nil)

func (r *Running) newOutlet(name string, w writer, reads ...reflect.Type) *outlet {
	size := sinkQueue
	for _, t := range reads {
		if reflect.PointerTo(t).Implements(reflect.TypeFor[pooled]()) {
			size = pooledSinkQueue
		}
	}
	o := &outlet{
		name: name, log: r.log.With("sink", name), writer: w, queue: make(chan any, size),
		lost: r.metrics.sinkLost.WithLabelValues(name), seldom: rate.Sometimes{Interval: time.Minute},
		done: make(chan struct{}),
	}
	go o.run()
	return o
}

func (o *outlet) In() chan<- any   { return o.queue }
func (o *outlet) AwaitCompletion() { <-o.done }

// offer queues v. If the queue is full it waits, or else loses v and says so.
func (o *outlet) offer(v any, wait bool) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	if o.closed {
		// A lane may have looked the outlet up just before a reload replaced it.
		if next := o.successor.Load(); next != nil {
			next.offer(v, wait)
		}
		return
	}
	retain(v)
	if wait {
		o.In() <- v
		return
	}
	select {
	case o.In() <- v:
	default:
		release(v)
		o.lose(fmt.Errorf("%d are waiting already", cap(o.queue)))
	}
}

// depth counts the values that the writer has yet to deliver.
func (o *outlet) depth() int {
	if o.writer.waiting != nil {
		return len(o.queue) + o.writer.waiting()
	}
	return len(o.queue)
}

func (o *outlet) lose(err error) {
	o.lost.Inc()
	o.seldom.Do(func() { o.log.Error("sink is losing messages", "error", err) })
}

func (o *outlet) run() {
	defer close(o.done)
	var first error
	for v := range o.queue {
		if err := contain(o.log, func() error { return o.writer.write(v) }); err != nil {
			o.lose(err)
			first = cmp.Or(first, err)
		}
		release(v)
	}
	if o.writer.close != nil {
		first = cmp.Or(first, contain(o.log, o.writer.close))
	}
	if first != nil {
		o.err = fmt.Errorf("sink %q: %w", o.name, first)
	}
}

// close lets the outlet finish what is queued.
func (o *outlet) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		close(o.queue)
	}
}
