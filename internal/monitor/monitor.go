// Package monitor follows a worker's live cameras, to show what they see and to
// record their events. A camera that nobody watches and that does not record
// costs one check for each value.
//
// Pages reach a camera by a NATS request, which the worker that analyses it answers.
package monitor

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/archive"
	"github.com/streamrec/streamrec/stages"
)

// Monitor is safe for concurrent use.
type Monitor struct {
	archive *archive.Archive
	log     *slog.Logger
	// drawings is nil until the drawn masks are known. No picture leaves before that.
	drawings atomic.Pointer[map[string]stages.Drawing]

	requests *nats.Subscription
	// Snapshots have their own queue, so that they never wait for an encoder.
	snapshots, clips chan job
	queued           atomic.Int64 // bytes
	trouble          atomic.Pointer[string]
	seldom           rate.Sometimes

	closing chan struct{}
	abandon context.CancelFunc
	working sync.WaitGroup

	mu      sync.Mutex
	cameras map[string]*camera
}

// Start answers requests for the cameras that it is given to Observe.
func Start(conn *nats.Conn, a *archive.Archive, log *slog.Logger) *Monitor {
	ctx, abandon := context.WithCancelCause(context.Background())
	m := &Monitor{
		archive: a, log: log, cameras: map[string]*camera{}, seldom: rate.Sometimes{Interval: time.Minute},
		snapshots: make(chan job, maxJobs), clips: make(chan job, maxJobs), closing: make(chan struct{}),
		abandon: func() { abandon(errStopped) },
	}
	var err error
	if m.requests, err = conn.Subscribe(subjectPrefix+"*", m.answer); err != nil {
		log.Error("the page cannot show this worker's cameras", "error", err)
	}
	m.working.Go(func() { m.work(ctx, m.snapshots) })
	m.working.Go(func() { m.work(ctx, m.clips) })
	m.working.Go(m.tick)
	return m
}

// SetDrawings gives the masks and zones that operators have drawn, by camera.
func (m *Monitor) SetDrawings(drawings map[string]stages.Drawing) { m.drawings.Store(&drawings) }

// Observe starts to follow a camera.
func (m *Monitor) Observe(name string) graph.Observer {
	// A camera's first key frame comes before Begin says whether it records.
	c := &camera{monitor: m, name: name, record: true}
	c.active.Store(true)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cameras[name] = c
	return c
}

func (m *Monitor) all() []*camera {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.cameras))
}

func (m *Monitor) tick() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-m.closing:
			return
		case <-ticker.C:
		}
		for _, c := range m.all() {
			c.tick(time.Now())
		}
	}
}

// Close stores the clips that are under way, for as long as ctx allows.
func (m *Monitor) Close(ctx context.Context) {
	_ = m.requests.Unsubscribe() // it fails only where there is nothing to undo
	for _, c := range m.all() {
		c.Close()
	}
	close(m.closing)
	defer m.abandon()
	defer context.AfterFunc(ctx, m.abandon)()
	m.working.Wait()
}
