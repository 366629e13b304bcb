package graph

import (
	"time"

	"github.com/streamrec/streamrec/stream"
)

// tick is how often the live lanes are looked over.
const tick = 200 * time.Millisecond

// watch looks over the live lanes until the run stops.
func (r *Running) watch() {
	var rota rota
	r.every(tick, func() {
		now, limits := time.Now(), r.current().site.Limits
		var seats []seat
		for _, l := range r.openLanes(func(l *Lane) bool { return l.live }) {
			if l.watch(now, limits.Silence, limits.Idle) {
				l.shut(stream.ReasonStreamEnded)
				r.chores.Go(func() { _ = l.Close() }) // a live lane's Close has no error
			} else if s, ok := l.seat(now); ok {
				seats = append(seats, s)
			}
		}
		rota.assign(seats, now)
	})
}

// every calls fn until the run stops.
func (r *Running) every(period time.Duration, fn func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-ticker.C:
			fn()
		}
	}
}
