package stream

import (
	"time"

	"github.com/streamrec/streamrec/internal/track"
)

// Span is the stretch of video from Start to Offset.
type Span struct {
	Stamp
	Start time.Duration
	// Aspect is the frame's width over its height.
	Aspect float32
}

// Trajectory is one finished track. Unlike other places, its own are in frame heights from the frame's centre.
type Trajectory = track.Trajectory

// Tracks holds the trajectories that ended in one hop, and their descriptors.
// A camera yields one every hop, also while nothing moves.
type Tracks struct {
	Lease
	Span
	track.Batch
}

var tracks Pool[Tracks, *Tracks]

// NewTracks returns pooled, empty Tracks. The caller releases them.
func NewTracks() *Tracks {
	t := tracks.Get()
	t.Span = Span{}
	t.Reset()
	return t
}
