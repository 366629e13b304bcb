package sources

import (
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// wanted asks the decoder for no more than the lane can use.
func wanted(lane *graph.Lane) video.Options {
	want := lane.Want()
	return video.Options{Height: want.Height, Rate: want.Rate, Cores: lane.Cores()}
}

// pump moves pooled frames from read to push, until either fails.
func pump(read, push func(*stream.Frame) error) error {
	for {
		f := stream.NewFrame(0, 0)
		err := read(f)
		if err == nil {
			err = push(f)
		}
		f.Release()
		if err != nil {
			return err
		}
	}
}

// resumedOffsets joins a camera's connections, whose offsets each start at zero,
// with gaps as long as it was away.
type resumedOffsets struct {
	last      stream.Stamp
	base      time.Duration
	restarted bool
}

// restart says that the next frame is the first of a connection.
func (r *resumedOffsets) restart() { r.restarted = !r.last.Time.IsZero() }

// place moves f's Offset behind those of earlier connections. f.Time must be set.
func (r *resumedOffsets) place(f *stream.Frame) {
	if r.restarted {
		r.base = r.last.Offset + max(f.Time.Sub(r.last.Time), time.Millisecond) - f.Offset
		r.restarted, f.Break = false, stream.Gap
	}
	f.Offset += r.base
	r.last = f.Stamp
}
