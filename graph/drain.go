package graph

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// After a stop, queued frames are analysed for drainFor. Sources and stages are
// awaited until lanesDeadline, sinks until sinksDeadline, and the flush to NATS
// until servicesDeadline.
const (
	drainFor         = 300 * time.Millisecond
	lanesDeadline    = 1100 * time.Millisecond
	sinksDeadline    = 1400 * time.Millisecond
	servicesDeadline = 1850 * time.Millisecond
)

// drain waits for the sources, the sinks and the services. Once the run is told
// to stop, it abandons those that overstay.
func (r *Running) drain(live bool, closeServices func() error) {
	stopped := sync.OnceValue(time.Now)
	await := func(done <-chan struct{}, deadline time.Duration, what string) {
		select {
		case <-done:
			return
		case <-r.ctx.Done():
		}
		hurry := time.AfterFunc(drainFor, func() { r.hurry.Store(true) })
		defer hurry.Stop()
		select {
		case <-done:
		case <-time.After(time.Until(stopped().Add(deadline))):
			r.fail(fmt.Errorf("%s did not stop in time, so events may be missing", what))
		}
	}
	await(r.finished, lanesDeadline, "a source or stage")
	// The stages of a source that is stuck can still end their events.
	for _, l := range r.openLanes(func(l *Lane) bool { return l.live }) {
		l.shut(l.feed.endReason())
		if c := l.newest.Load(); c != nil {
			await(c.done, (lanesDeadline+sinksDeadline)/2, "a source or stage")
		}
	}

	detaching, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	detached := inBackground(func() { r.detach(detaching) })
	await(inBackground(func() {
		// A live run has logged and counted its sinks' errors, which may be long past.
		if err := closeOutlets(r.wiring.Load().outlets); !live {
			r.fail(err)
		}
		r.stop()
		r.chores.Wait()
	}), sinksDeadline, "a sink")
	time.AfterFunc(time.Until(stopped().Add(lanesDeadline)), giveUp)
	await(detached, sinksDeadline, "the page")
	closed := inBackground(func() { r.fail(closeServices()) })
	if !live && r.interrupt.Err() == nil {
		// A run that has read its files is in no hurry until it is told to stop.
		select {
		case <-closed:
		case <-r.interrupt.Done():
		}
		stopped = sync.OnceValue(time.Now)
	}
	await(closed, servicesDeadline, "NATS")
}

// inBackground returns a channel that is closed when work returns.
func inBackground(work func()) chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}
