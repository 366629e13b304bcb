package graph

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamrec/streamrec/stream"
)

const (
	// A live queue is bounded in frames and in bytes, as well as by maxLag.
	liveQueue      = 512
	liveQueueBytes = 64 << 20
	// patientQueue is how far PushWait may run ahead of the stages.
	patientQueue = 8
)

// Lane is one camera's path through the stages. It is safe for concurrent use.
type Lane struct {
	run         *Running
	feed        *Feed
	camera      string
	live, guest bool
	log         *slog.Logger
	want        Want
	meters      cameraMeters
	observer    Observer
	ctx         context.Context
	cancel      context.CancelFunc

	// newest is the latest chain, which may have been retired.
	newest     atomic.Pointer[chain]
	lastScored atomic.Pointer[time.Time]
	load       load
	// room has a token for each frame from PushWait that is not yet analysed.
	room chan struct{}
	// kept holds each stage's Kept value, by name. Only chains use it, and they run one after another.
	kept map[string]*any

	mu     sync.Mutex
	route  route
	chain  *chain
	closed bool
	health health
	turn   turn
}

// arrival is a live frame on its way to the stages, with a reference.
type arrival struct {
	frame *stream.Frame
	// due is when the frame would have arrived on an idle machine.
	due time.Time
	// stretch counts the lane's rests before this frame.
	stretch int64
	// patient says that the frame came from PushWait.
	patient bool
}

var arrivals = sync.Pool{New: func() any { return new(arrival) }}

// Context ends when the lane is closed, by anyone, or when its source is to stop.
func (l *Lane) Context() context.Context { return l.ctx }

// Log names the camera.
func (l *Lane) Log() *slog.Logger { return l.log }

// Want is the most that the lane can use.
func (l *Lane) Want() Want { return l.want }

// Cores is the lane's share of the machine, for a source that can decode in parallel.
// It is 1 for a live lane, where each further thread would hold a frame back.
func (l *Lane) Cores() int {
	if l.live {
		return 1
	}
	return max(1, runtime.GOMAXPROCS(0)/len(l.run.current().sources))
}

// Push offers the next frame, and marks the camera online. It sets f.Camera, and
// f.Break after shedding; the source sets the rest of the Stamp, and afterwards
// releases f.
//
// A live lane never blocks, and its only error is ErrLaneClosed. Any other runs
// the stages before it returns a stage's failure or the context's error, which the
// source then returns.
func (l *Lane) Push(f *stream.Frame) error {
	c, err := l.admit(f)
	if c == nil {
		return err
	}
	// Handing the frame to another goroutine would move it, and often the stages' state, to another core's cache.
	defer c.pushing.Done()
	<-c.free
	l.analyse(c, f, true)
	c.free <- struct{}{}
	return c.err()
}

// admit queues a live frame. For any other it returns the chain, which then lasts until pushing is done.
func (l *Lane) admit(f *stream.Frame) (*chain, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, ErrLaneClosed
	}
	if !l.feed.entitled() {
		return nil, nil
	}
	f.Camera = l.camera
	l.meters.received.Inc()
	if l.live {
		l.pushLive(f, time.Now())
		return nil, nil
	}
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	c := l.running()
	c.pushing.Add(1)
	return c, nil
}

func (l *Lane) pushLive(f *stream.Frame, now time.Time) {
	l.arrived(now)
	if l.checkFailure(now); now.Before(l.health.retryAt) {
		l.meters.drop(DropFailed, 1)
		return
	}
	if l.chain != nil && (len(l.chain.queue) == liveQueue || l.load.bytes.Load() > liveQueueBytes) {
		l.rest(now)
	}
	if l.turn.resting || l.turn.stale(f) {
		l.shed(1, now)
		return
	}
	l.enqueue(arrival{frame: f, due: l.turn.admit(f, now), stretch: l.load.stretch.Load()})
	if l.health.status.State == stream.Offline || l.health.status.State == "" {
		l.announce(now)
	}
}

// running returns the lane's chain, which it starts if need be.
func (l *Lane) running() *chain {
	if l.chain == nil {
		c := &chain{route: l.route, lane: l, queue: make(chan any, liveQueue), free: make(chan struct{}, 1), done: make(chan struct{})}
		previous := l.newest.Swap(c)
		l.chain = c
		go func() {
			// The old stages' last events come before the new ones' first.
			if previous != nil {
				<-previous.done
			}
			l.begin(c)
			c.run()
		}()
	}
	return l.chain
}

func (l *Lane) enqueue(a arrival) {
	a.frame.Retain()
	l.load.bytes.Add(int64(len(a.frame.Pix)))
	queued := arrivals.Get().(*arrival)
	*queued = a
	l.running().queue <- queued
}

// consume runs on the chain's goroutine, and takes no lock that Push holds.
func (l *Lane) consume(c *chain, a *arrival) {
	l.analyse(c, a.frame, a.patient || l.load.timely(a, l.meters.delay))
	l.load.bytes.Add(-int64(len(a.frame.Pix)))
	a.frame.Release()
	if a.patient {
		<-l.room
	}
	*a = arrival{}
	arrivals.Put(a)
}

func (l *Lane) analyse(c *chain, f *stream.Frame, timely bool) {
	switch {
	case c.err() != nil:
		l.meters.drop(DropFailed, 1)
	case l.run.hurry.Load() || !timely:
		l.meters.drop(DropOverload, 1)
	default:
		c.first(f)
		l.meters.analysed.Inc()
	}
}

// observe notes a value that no later stage refines.
func (l *Lane) observe(v any) {
	l.Show(v)
	switch v := v.(type) {
	case *stream.Scores:
		now := time.Now()
		l.lastScored.Store(&now)
		l.meters.scored.Set(float64(now.UnixMilli()) / 1000)
	case *stream.Event:
		if v.Type == stream.EventStart {
			l.run.metrics.events.WithLabelValues(v.Label).Inc()
		}
	}
}

// retire lets the stages finish what is queued and end. The next frame starts new ones.
func (l *Lane) retire(reason stream.Reason) {
	if l.chain != nil {
		l.chain.reason = reason
		close(l.chain.queue)
		l.chain = nil
	}
}

// Drop counts frames that the source did not push.
func (l *Lane) Drop(cause DropCause, frames int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return
	}
	l.meters.received.Add(float64(frames))
	if now := time.Now(); cause == DropOverload && l.live {
		l.arrived(now)
		l.shed(frames, now)
	} else {
		l.meters.drop(cause, frames)
	}
}

// Close ends the lane and waits for its stages. Unless the lane is live, it
// returns their failure.
func (l *Lane) Close() error {
	l.shut(l.feed.endReason())
	var err error
	if c := l.newest.Load(); c != nil {
		if <-c.done; !l.live {
			err = c.err()
		}
	}
	l.run.forget(l)
	l.cancel()
	return err
}

// shut is the part of Close that does not wait.
func (l *Lane) shut(reason stream.Reason) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.closed = true
		l.retire(reason)
		l.health.offline = string(reason)
		l.announce(time.Now())
	}
}
