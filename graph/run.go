package graph

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/internal/outbox"
)

// Running is a started pipeline.
type Running struct {
	// NATSURL and HTTPAddr are empty where there is no such server. Port 0 in
	// nats.listen or listen picks a free one.
	NATSURL, HTTPAddr string
	// DataDir is the data folder, which is locked. It is empty in a run without NATS, and
	// temporary in one that names none.
	DataDir string

	// interrupt is the caller's context. ctx also ends with the sources.
	interrupt context.Context
	ctx       context.Context
	stop      context.CancelFunc
	log       *slog.Logger
	nats      *nats.Conn
	outbox    *outbox.Outbox
	metrics   *metrics
	// worker is nil outside a cluster.
	worker *cluster.Worker
	// hurry tells the lanes to drop what is queued.
	hurry atomic.Bool

	attachment  atomic.Pointer[Attachment]
	adjustments atomic.Pointer[Adjustments]

	wiring           atomic.Pointer[wiring]
	statuses, tapped *outlet
	tappedTypes      []reflect.Type
	relays           relays
	// keeps says that DataDir outlasts the run.
	keeps bool

	// changing is held while sources are started or replaced, and guards feeds.
	changing sync.Mutex
	feeds    map[string]*Feed
	// written is the pipeline as it was loaded, and swapped is the model that stands in for its own, if any.
	written *Pipeline
	swapped *Model
	// busy counts the sources and reloads. The run ends when it falls to 0.
	busy     atomic.Int64
	finished chan struct{}
	// fileSlots bounds the files that are open at once.
	fileSlots chan struct{}
	// chores are the goroutines that end with the run.
	chores sync.WaitGroup
	done   chan struct{}

	// mu is never held while a lane's lock is taken.
	mu       sync.Mutex
	pipeline *Pipeline
	lanes    map[string]*Lane
	errs     []error
}

// Run is Start and then Wait.
func (p *Pipeline) Run(ctx context.Context) error {
	r, err := p.Start(ctx)
	if err != nil {
		return err
	}
	return r.Wait()
}

// Start runs the pipeline until its sources end, or until ctx is cancelled and it has drained.
func (p *Pipeline) Start(ctx context.Context) (*Running, error) {
	return p.start(ctx, (*Running).openServices)
}

// start takes the services apart, so that tests on a simulated clock can do without sockets.
func (p *Pipeline) start(ctx context.Context, openServices func(*Running, *Pipeline) (func() error, error)) (*Running, error) {
	if p.options.NoModel {
		return nil, errors.New("a pipeline without a model cannot run")
	}
	r := &Running{
		interrupt: ctx, log: p.options.Log, pipeline: p, written: p, feeds: map[string]*Feed{}, lanes: map[string]*Lane{},
		fileSlots: make(chan struct{}, runtime.GOMAXPROCS(0)), finished: make(chan struct{}),
	}
	r.metrics = newMetrics()
	r.wiring.Store(new(wiring))
	closeServices, err := openServices(r, p)
	if err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(ctx)
	own := r.openOwnOutlets(p.taps)
	w, err := r.wire(p, own)
	if err != nil {
		r.stop()
		return nil, errors.Join(err, closeOutlets(own.outlets), closeServices())
	}
	r.wiring.Store(w)
	r.attach(p)

	r.busy.Add(1)
	if r.worker != nil {
		r.joinCluster()
	} else {
		r.startSources(p.sources)
	}
	if r.nats != nil && p.Live() {
		r.answerTests()
		r.answerRollCalls()
	}
	// Subscriptions reach the server before anyone is told that the pipeline has started.
	if r.nats != nil && r.nats.IsConnected() {
		_ = r.nats.FlushTimeout(time.Second) // a lost connection subscribes again by itself
	}
	r.idle()
	if p.Live() {
		r.chores.Go(r.watch)
	}
	r.done = inBackground(func() { r.drain(p.Live(), closeServices) })
	return r, nil
}

// Done is closed once everything has stopped.
func (r *Running) Done() <-chan struct{} { return r.done }

// Wait returns once everything has stopped, with the errors of all sources that
// failed. Cancellation is no error.
func (r *Running) Wait() error {
	<-r.done
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.errs...)
}

func (r *Running) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && !slices.ContainsFunc(r.errs, func(e error) bool { return e.Error() == err.Error() }) {
		r.errs = append(r.errs, err)
	}
}

// idle undoes a busy.Add(1).
func (r *Running) idle() {
	if r.busy.Add(-1) == 0 {
		close(r.finished)
	}
}

// startSources starts the live ones at once, and the files in order as slots come free.
func (r *Running) startSources(sources []*node) {
	var files []*Feed
	for _, source := range sources {
		if f := r.newFeed(source, nil); source.isLive {
			go r.serve(f, f.prepare())
		} else {
			files = append(files, f)
		}
	}
	go func() {
		for _, f := range files {
			select {
			case r.fileSlots <- struct{}{}:
				go r.serve(f, func() error {
					defer func() { <-r.fileSlots }()
					return f.prepare()()
				})
			case <-f.ctx.Done():
				r.serve(f, func() error { return nil })
			}
		}
	}()
}

// newFeed counts as busy until serve is done with it.
func (r *Running) newFeed(source *node, hold *cluster.Hold) *Feed {
	f := &Feed{Name: source.name, Log: r.log.With("source", source.name), NATS: r.nats, run: r, source: source, hold: hold, done: make(chan struct{})}
	f.ctx, f.cancel = context.WithCancelCause(r.ctx)
	r.feeds[f.key()] = f
	r.busy.Add(1)
	return f
}

func (r *Running) serve(f *Feed, serve func() error) {
	err := serve()
	// Wait reports it too, but with cameras that may be months away.
	if err != nil && r.current().Live() && r.busy.Load() > 1 {
		f.Log.Error("source failed", "error", err)
	}
	r.fail(err)
	f.failed.Store(err != nil)
	f.cancel(nil)
	close(f.done)
	r.idle()
}

func (r *Running) current() *Pipeline {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pipeline
}

func (r *Running) openLanes(keep func(*Lane) bool) []*Lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lanes []*Lane
	for _, l := range r.lanes {
		if keep(l) {
			lanes = append(lanes, l)
		}
	}
	slices.SortFunc(lanes, func(a, b *Lane) int { return cmp.Compare(a.camera, b.camera) })
	return lanes
}

// forget frees a closed lane's name and metrics.
func (r *Running) forget(l *Lane) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lanes[l.camera] == l {
		delete(r.lanes, l.camera)
		r.metrics.forget(l.camera)
		if l.observer != nil {
			l.observer.Close()
		}
	}
}
