package graph

import "context"

// SinkQueue is how many events may wait for a sink.
const SinkQueue = sinkQueue

// StartWithoutSockets is Start with no NATS and no HTTP, for a synctest bubble.
func (p *Pipeline) StartWithoutSockets(ctx context.Context) (*Running, error) {
	return p.StartWithServices(ctx, func() error { return nil })
}

// StartWithServices is StartWithoutSockets, and calls closeServices where it would close them.
func (p *Pipeline) StartWithServices(ctx context.Context, closeServices func() error) (*Running, error) {
	return p.start(ctx, func(*Running, *Pipeline) (func() error, error) { return closeServices, nil })
}

// HoldChanges keeps sources from being started or ended, until release.
func (r *Running) HoldChanges() (release func()) {
	r.changing.Lock()
	return r.changing.Unlock
}
