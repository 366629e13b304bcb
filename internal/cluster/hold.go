package cluster

import (
	"sync/atomic"
	"time"
)

// Hold is the right to analyse one camera.
type Hold struct {
	Camera string
	// Source and Subject are set for a camera that is known only from its frames.
	Source, Subject string
	Epoch           uint64

	lease               *lease
	released, listening atomic.Bool
}

// Listen says that the server now sends this worker the camera's frames. See Worker.Discover.
func (h *Hold) Listen() { h.listening.Store(true) }

// Valid says whether a frame that has arrived by now may be analysed. It reads
// the clock, so it is right even as a process wakes from a pause.
func (h *Hold) Valid() bool { return !h.released.Load() && h.lease.valid() }

// Lapsed says whether the worker lost touch, and did not give the camera up by choice.
func (h *Hold) Lapsed() bool { return !h.released.Load() && !h.lease.valid() }

// lease is the time until which no other worker can take this one's cameras.
type lease struct{ until atomic.Pointer[time.Time] }

// valid asks the wall clock too, because the monotonic one stops while a machine is suspended.
func (l *lease) valid() bool {
	until, now := l.until.Load(), time.Now()
	return until != nil && now.Before(*until) && now.Round(0).Before(*until)
}
