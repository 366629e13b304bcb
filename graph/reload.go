package graph

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/streamrec/streamrec/stream"
)

// reloadPatience bounds the wait for a stuck source or stage, which must not
// keep the other cameras from their new settings.
const reloadPatience = 5 * time.Second

// Reload changes a running live pipeline into next, keeping its taps. Sources,
// cameras and sinks that next leaves as they are go on undisturbed. After an
// error nothing has changed.
func (r *Running) Reload(next *Pipeline) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.change(next, r.swapped)
}

// swapModel gives m to every camera that names no model of its own, without
// dropping its stream, and keeps it through reloads. A nil m undoes that. If m
// does not fit the pipeline, the error says why and nothing has changed.
func (r *Running) swapModel(m *Model) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	return r.change(r.written, m)
}

func (r *Running) change(written *Pipeline, swapped *Model) error {
	next, err := written.withModel(swapped)
	if err != nil {
		return err
	}
	if !r.keepBusy() {
		return errors.New("the pipeline has stopped")
	}
	defer r.idle()
	old, oldWiring := r.current(), r.wiring.Load()
	switch was, is := old.site, next.site; {
	case !old.Live() || !next.Live() || next.options.NoModel:
		return errors.New("a reload needs a live source before and after")
	case !reflect.DeepEqual(was.NATS, is.NATS) || was.Listen != is.Listen || was.DataDir != is.DataDir || was.Cluster != is.Cluster || was.Worker != is.Worker:
		return errors.New("nats, listen, access, data_dir, cluster and worker change only with a restart")
	}
	wiring, err := r.wire(next, oldWiring)
	if err != nil {
		return err
	}

	r.written, r.swapped = written, swapped
	r.mu.Lock()
	r.pipeline = next
	r.mu.Unlock()
	var ending []chan struct{}
	replace := func(f *Feed) {
		f.cancel(errReload)
		delete(r.feeds, f.key())
		ending = append(ending, f.done)
	}
	for _, f := range r.feeds {
		if !f.source.same(find(next.sources, f.Name)) || f.failed.Load() {
			replace(f)
		}
	}
	for _, l := range r.openLanes(func(l *Lane) bool { return l.ctx.Err() == nil }) {
		source := find(next.sources, l.feed.Name)
		route, err := r.routeOf(next, source, l.camera)
		switch {
		case err == nil && route.want(source.to) == l.want:
			if retired := l.reroute(route); retired != nil {
				ending = append(ending, retired.done)
			}
		case l.guest:
			l.shut(stream.ReasonReload)
			ending = append(ending, inBackground(func() { _ = l.Close() })) // a live lane's Close has no error
		default:
			// The source has set up its decoder for the old height and rate.
			replace(l.feed)
		}
	}

	// The old sinks stay until the events that they saw start have ended.
	patience := time.Now().Add(reloadPatience)
	for _, done := range ending {
		select {
		case <-done:
		case <-r.ctx.Done():
		case <-time.After(time.Until(patience)):
		}
	}
	r.wiring.Store(wiring)
	r.chores.Go(func() { _ = closeOutlets(oldWiring.handOver(wiring)) }) // they log their own errors
	if r.worker == nil {
		r.startSources(slices.DeleteFunc(slices.Clone(next.sources), func(n *node) bool { return r.feeds[n.name] != nil }))
	}
	return nil
}

// keepBusy is busy.Add(1), unless the run has ended.
func (r *Running) keepBusy() bool {
	for n := r.busy.Load(); n > 0 && r.ctx.Err() == nil; n = r.busy.Load() {
		if r.busy.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// reroute moves the lane to a route, and returns the chain that this ends, if any.
func (l *Lane) reroute(to route) *chain {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.route.same(to) {
		return nil
	}
	retired := l.chain
	l.retire(stream.ReasonReload)
	l.route, l.health.retryAt = to, time.Time{}
	return retired
}
