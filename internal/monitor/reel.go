package monitor

import (
	"math"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

const (
	// margin is how much a clip shows before and after its event.
	margin = 5 * time.Second
	// lead is how long before an event's start the motion of its first window began.
	lead = 1500 * time.Millisecond
	// A reel holds the margin, and the time that an event takes to be raised.
	reelLength = 12 * time.Second
	reelBytes  = 64 << 20
	// A clip is cut short at either of these.
	maxClip      = time.Minute
	maxClipBytes = 128 << 20

	// MaxRecent is the most that Save can look back.
	MaxRecent = 10 * time.Second

	unbounded = time.Duration(math.MaxInt64)
)

// origin is where the positions of packets count from.
var origin = time.Now()

// format is what the pictures of one clip share.
type format struct {
	codec         video.Codec
	width, height int
}

// shot is one picture. Its position is its offset if it is a frame, which may
// come faster than life, and its arrival if it is a packet, which has no offset.
type shot struct {
	video.Packet
	position time.Duration
	arrived  time.Time
}

// reel holds a camera's last seconds, from a key frame on: its packets if it sends any, and else its analysed frames.
type reel struct {
	format
	shots []shot
	bytes int
}

func (r *reel) compressed() bool { return r.codec != "" && r.codec != video.Grey }

func (r *reel) last() shot {
	if len(r.shots) == 0 {
		return shot{}
	}
	return r.shots[len(r.shots)-1]
}

// position is where an event starts.
func (r *reel) position(e *stream.Event) time.Duration {
	if r.compressed() {
		return e.Start.Sub(origin)
	}
	return e.Onset
}

// continues says whether a picture can follow the others in one clip. It cannot after a long gap, or a leap of the camera's clock.
func (r *reel) continues(f format, s shot) bool {
	last := r.last()
	return f == r.format && (len(r.shots) == 0 || max((s.Clock-last.Clock).Abs(), s.position-last.position) < margin)
}

func (r *reel) add(s shot) {
	if len(r.shots) == 0 && !s.Key {
		return
	}
	r.shots, r.bytes = append(r.shots, s), r.bytes+len(s.Data)
	if s.Key {
		r.drop(len(r.shots) - len(r.since(s.position-reelLength)))
	}
	for r.bytes > reelBytes {
		if next := slices.IndexFunc(r.shots[1:], func(s shot) bool { return s.Key }); next >= 0 {
			r.drop(1 + next)
		} else {
			r.drop(len(r.shots))
		}
	}
}

func (r *reel) drop(n int) {
	for _, s := range r.shots[:n] {
		r.bytes -= len(s.Data)
	}
	r.shots = slices.Delete(r.shots, 0, n)
}

// since returns the shots from the last key frame at or before a position, or else all.
func (r *reel) since(position time.Duration) []shot {
	first := 0
	for i, s := range r.shots {
		if s.position > position {
			break
		}
		if s.Key {
			first = i
		}
	}
	return r.shots[first:]
}

// take is a clip that is under way.
type take struct {
	format
	id, camera string
	masks      []stream.Polygon
	// from and to are the positions of the action.
	from, to time.Duration
	shots    []shot
	bytes    int
}

func (t *take) add(s shot) {
	if len(t.shots) > 0 || s.Key {
		t.shots, t.bytes = append(t.shots, s), t.bytes+len(s.Data)
	}
}

func (t *take) complete() bool {
	if len(t.shots) == 0 {
		return false
	}
	// The way back to a distant key frame does not count.
	first, last := max(t.shots[0].position, t.from-margin), t.shots[len(t.shots)-1].position
	return last-margin >= t.to || last-first >= maxClip || t.bytes >= maxClipBytes
}
