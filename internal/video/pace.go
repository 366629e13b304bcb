package video

import (
	"context"
	"time"
)

// Pacer plays frames at the speed at which they were filmed. The zero value is ready to use.
type Pacer struct{ zero time.Time }

// Wait returns the time at which the frame at offset is due, once that has come.
// A player that has fallen far behind goes on from now, as a camera would.
func (p *Pacer) Wait(ctx context.Context, offset time.Duration) (time.Time, error) {
	now := time.Now()
	if p.zero.IsZero() || now.Sub(p.zero.Add(offset)) > MaxStep {
		p.zero = now.Add(-offset)
	}
	due := p.zero.Add(offset)
	select {
	case <-ctx.Done():
	case <-time.After(due.Sub(now)):
	}
	return due, ctx.Err()
}
