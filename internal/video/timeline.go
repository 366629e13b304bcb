package video

import (
	"time"

	"github.com/streamrec/streamrec/stream"
)

const (
	// MaxStep is the longest time between two frames that continue each other.
	MaxStep = time.Second
	// MaxGap is the longest hole that offsets keep. A longer one is taken for a jump of the clock.
	MaxGap = time.Hour

	// jumpStep is how far offsets advance where the clock cannot tell.
	jumpStep = 100 * time.Millisecond
)

// Timeline turns a source's clock into offsets that start at zero and never go back.
// The zero value is ready to use.
type Timeline struct {
	// Gaps counts holes in the video, and Jumps the leaps of its clock.
	Gaps, Jumps int

	started       bool
	clock, offset time.Duration
}

// Place returns the offset of the frame stamped clock, and whether it continues the one before.
func (t *Timeline) Place(clock time.Duration) (time.Duration, stream.Break) {
	step, brk := clock-t.clock, stream.Continuous
	switch {
	case !t.started:
		t.started, step = true, 0
	case step <= 0 || step > MaxGap:
		t.Jumps++
		step, brk = jumpStep, stream.Gap
	case step > MaxStep:
		t.Gaps++
		brk = stream.Gap
	}
	t.clock = clock
	t.offset += step
	return t.offset, brk
}
