package graph

import "context"

// StartWithoutSockets is Start with no NATS and no HTTP, for a synctest bubble.
func (p *Pipeline) StartWithoutSockets(ctx context.Context) (*Running, error) {
	return p.start(ctx, func(*Running, *Pipeline) (func() error, error) { return func() error { return nil }, nil })
}

// HoldChanges keeps sources from being started or ended, until release.
func (r *Running) HoldChanges() (release func()) {
	r.changing.Lock()
	return r.changing.Unlock
}
