package sources

import (
	"cmp"
	"errors"
	"time"

	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// maxOldFrames in a row are out of order. With more, it is the sender's clock that went back.
const maxOldFrames = 5

var errOutOfOrder = errors.New(framemsg.OutOfOrder)

// frameOrder gives a stream's frames their offsets and breaks.
type frameOrder struct {
	timeline video.Timeline
	limiter  video.Limiter
	// pending is the break that the next frame to be pushed must carry.
	pending stream.Break

	first, last time.Time
	lastBreak   stream.Break
	number, old int
}

// place says whether to keep a frame. One that is merely over the rate is no error.
func (o *frameOrder) place(d delivery) (offset time.Duration, keep bool, err error) {
	at := cmp.Or(d.Captured, d.arrived)
	if o.number == 0 {
		o.first = at
	} else {
		if d.number != o.number+1 {
			o.pending = stream.Shed
		}
		if o.number = d.number; at.Before(o.last) {
			o.old++
		}
		// A break excuses any time, unless the frame is the last one sent again.
		resent := at.Equal(o.last) && d.Break == o.lastBreak
		if resent || !at.After(o.last) && d.Break == stream.Continuous && o.old <= maxOldFrames {
			return 0, false, errOutOfOrder
		}
		o.pending = cmp.Or(d.Break, o.pending)
	}
	o.last, o.lastBreak, o.number, o.old = at, d.Break, d.number, 0
	offset, brk := o.timeline.Place(at.Sub(o.first))
	o.pending = cmp.Or(o.pending, brk)
	return offset, o.limiter.Keep(offset, o.pending != stream.Continuous), nil
}
