package graph

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/streamrec/streamrec/stream"
)

const (
	// maxLag is the lag at which a frame is dropped, with the rest of its stretch.
	maxLag = 1300 * time.Millisecond
	// maxTransit is the most that a decoder is excused for holding a frame. A
	// machine that is overloaded from the start would otherwise pass for idle.
	maxTransit = 400 * time.Millisecond
	// degradedFor outlasts a turn, so a camera says degraded all through an overload.
	degradedFor = 3 * turnLength
	// clockDrift bounds how much slower than ours a camera's clock runs, as one part in so many.
	clockDrift = 1000
)

// load is what a live lane's chain measures for the rota, without a lock.
//
// A frame's lag is how much later it reaches the stages than it would on an idle
// machine. It includes waits before Push, since a starved decoder falls behind
// while the lane's own queue stays empty.
type load struct {
	// bytes counts the pixels that are queued or being analysed.
	bytes atomic.Int64
	// least is 1 more than the smallest lag since the rota last looked, or 0. A
	// burst from the network is soon worked off, and leaves the smallest lag small.
	least atomic.Int64
	// Frames of stretches before this one are dropped.
	stretch atomic.Int64
	// spoilt is 1 more than the last stretch in which a frame passed maxLag.
	spoilt atomic.Int64
}

// timely records a frame's lag, and says whether to analyse it.
func (ld *load) timely(a *arrival, delay prometheus.Gauge) bool {
	if a.stretch < max(ld.stretch.Load(), ld.spoilt.Load()) {
		return false
	}
	lag := time.Since(a.due)
	if least := ld.least.Load(); least == 0 || int64(lag) < least {
		ld.least.Store(int64(lag) + 1)
	}
	if lag > maxLag {
		ld.spoilt.Store(a.stretch + 1)
		return false
	}
	delay.Set(lag.Seconds())
	return true
}

// turn is a live lane's place in the rota. The lane's lock guards it.
type turn struct {
	resting bool
	// since is when the rest began, or the first frame after it came. It is
	// zero while that frame is awaited, which may take until a key frame.
	since    time.Time
	lastShed time.Time
	// queued orders the lanes that wait for a turn.
	queued time.Time
	// resumed is when the last rest ended.
	resumed time.Time
	// broken says that frames were shed since the last one that was admitted.
	broken bool
	// patient says that the last frame came from PushWait, so the lane takes no turns.
	patient bool
	// transit is the least time that frames have taken from their stamps to
	// Push, and pushed is when the last one came.
	transit time.Duration
	pushed  time.Time
}

// stale says whether f is from before the rest ended, as the last frames in an idle decoder are.
func (t *turn) stale(f *stream.Frame) bool {
	return t.since.IsZero() && !f.Time.IsZero() && f.Time.Add(t.transit).Before(t.resumed)
}

// admit marks a break if there was one, and returns when f was due.
func (t *turn) admit(f *stream.Frame, now time.Time) time.Time {
	if t.broken {
		f.Break, t.broken = stream.Shed, false
	}
	t.patient = false
	var transit time.Duration
	if !f.Time.IsZero() {
		transit = now.Sub(f.Time)
	}
	if t.since.IsZero() || f.Break == stream.Gap {
		t.transit = min(transit, maxTransit)
	} else {
		t.transit = min(transit, maxTransit, t.transit+now.Sub(t.pushed)/clockDrift)
	}
	if t.pushed = now; t.since.IsZero() {
		t.since = now
	}
	return now.Add(t.transit - transit)
}

// Shedding says whether Push would now drop a frame for overload. Ask before
// each decode. If so, a source may skip it, call Drop(DropOverload, 1), and
// resume at a key frame once this is false; the graph marks the Break.
func (l *Lane) Shedding() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turn.resting
}

func (l *Lane) shed(frames int, now time.Time) {
	l.meters.drop(DropOverload, frames)
	l.turn.broken, l.turn.lastShed = true, now
}

// rest drops the queued frames, and those that come, until the lane's next turn.
// It ends the stages, since what they hold would otherwise come out only then.
func (l *Lane) rest(now time.Time) {
	if !l.turn.resting {
		l.turn = turn{resting: true, since: now, queued: now, lastShed: now, broken: true, transit: l.turn.transit}
		l.load.stretch.Add(1)
		l.retire(stream.ReasonInterrupted)
	}
}

// seat describes the lane to the rota, if frames are arriving.
func (l *Lane) seat(now time.Time) (s seat, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	least := l.load.least.Swap(0)
	if l.load.spoilt.Load() > l.load.stretch.Load() {
		l.rest(now)
	}
	s = seat{lane: l, resting: l.turn.resting, queued: l.turn.queued, measured: least > 0, lag: time.Duration(least)}
	// Stages that are stuck get no successors to pile up behind them.
	if c := l.newest.Load(); c != nil && l.turn.resting && !c.ended() {
		l.turn.since = now
	}
	if !l.turn.since.IsZero() {
		s.age = now.Sub(l.turn.since)
	}
	return s, !l.closed && l.health.offline == "" && !l.turn.patient
}

// endTurn puts the lane in the queue for turns, as if it had joined at the given time.
func (l *Lane) endTurn(now, queued time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rest(now)
	l.turn.queued = queued
}

func (l *Lane) beginTurn(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn.resting, l.turn.since, l.turn.resumed = false, time.Time{}, now
}
