package video

import (
	"fmt"
	"time"
)

const (
	// DefaultRate is the top rate, in frames a second, at which video is analysed.
	DefaultRate = 15
	// MinRate is the lowest rate that may be asked for.
	MinRate = 2
	// MaxRate is the highest, and keeps every frame of any camera.
	MaxRate = 1000
)

// MinStep is the rate rule: a frame is kept when it comes at least this long
// after the last kept one. The slack below 1/rate absorbs timestamp jitter, and
// thins evenly: at 15 a second, 30 fps becomes 15, 25 becomes 12.5 and 10 stays.
// It is a whole number of microseconds, so that ffmpeg's side agrees exactly.
func MinStep(rate float64) time.Duration {
	return time.Duration(0.88 / rate * float64(time.Second)).Truncate(time.Microsecond)
}

// Limiter applies the rate rule to offsets that never go back.
// Frames that have passed one limiter pass another of the same rate untouched.
type Limiter struct {
	step time.Duration
	next time.Duration
}

// NewLimiter returns a limiter to the given top rate, in frames a second.
func NewLimiter(rate float64) Limiter { return Limiter{step: MinStep(rate)} }

// Keep reports whether to keep the frame at offset. One that follows a break is always kept.
func (l *Limiter) Keep(offset time.Duration, afterBreak bool) bool {
	if offset < l.next && !afterBreak {
		return false
	}
	l.next = offset + l.step
	return true
}

// rateFilter is Limiter for ffmpeg, whose times still go back where the clock jumps.
func rateFilter(rate float64) string {
	return fmt.Sprintf("settb=AVTB,select='not(between(pts-prev_selected_pts,%d,%d))'",
		-MaxStep.Microseconds(), MinStep(rate).Microseconds()-1)
}
