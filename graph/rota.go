package graph

import (
	"cmp"
	"slices"
	"time"
)

const (
	// turnLength lets tracks and then several windows complete, and shortTurn
	// at least one, even though the frames that lag are lost.
	turnLength, shortTurn = 5 * time.Second, 4 * time.Second
	// minRest lets a lane's decoder and queue empty.
	minRest = 500 * time.Millisecond
	// A median lag above highLag is overload, and one below lowLag leaves room.
	highLag, lowLag = 400 * time.Millisecond, 150 * time.Millisecond
	// The waits for a cut, or a rise, in the number of places to show its effect.
	cutPause, risePause = 600 * time.Millisecond, 2 * time.Second
)

// rota shares an overloaded machine among the live cameras. Dropping every
// other frame would ruin all their tracks, so some cameras are analysed in full
// while the others rest, in turn. The number of places falls at once while the
// lanes lag, and rises by steps while they do not.
type rota struct {
	// places is 0 while there is room for everyone.
	places  int
	changed time.Time
	// lag is the median at the last look.
	lag    time.Duration
	looked time.Time
}

// seat is one lane as the rota sees it.
type seat struct {
	lane    *Lane
	resting bool
	// age is how long the lane has rested, or been analysed.
	age      time.Duration
	queued   time.Time
	lag      time.Duration
	measured bool
}

// assign decides who rests.
func (r *rota) assign(seats []seat, now time.Time) {
	slices.SortFunc(seats, func(a, b seat) int { return cmp.Compare(b.age, a.age) })
	var working, ready []seat
	var lags []time.Duration
	for _, s := range seats {
		if !s.resting {
			working = append(working, s)
		} else if s.age >= minRest {
			ready = append(ready, s)
		}
		if s.measured {
			lags = append(lags, s.lag)
		}
	}
	r.adjust(lags, len(seats), now)

	places := cmp.Or(r.places, len(seats))
	// Those who have worked longest leave: for want of places, or for someone who waits.
	for len(working) > 0 && (len(working) > places && working[0].age >= shortTurn ||
		len(working)+len(ready) > places && working[0].age >= turnLength) {
		working[0].lane.endTurn(now, now)
		working = working[1:]
	}
	// If that is not enough, those with least to lose leave, and keep their place in the queue.
	for _, s := range working[min(len(working), places):] {
		s.lane.endTurn(now, s.queued)
	}
	slices.SortStableFunc(ready, func(a, b seat) int { return a.queued.Compare(b.queued) })
	for _, s := range ready[:min(len(ready), max(0, places-len(working)))] {
		s.lane.beginTurn(now)
	}
}

func (r *rota) adjust(lags []time.Duration, cameras int, now time.Time) {
	if len(lags) == 0 {
		return
	}
	// The lower median, so that one slow camera of two does not speak for the machine.
	slices.Sort(lags)
	lag, waited := lags[(len(lags)-1)/2], now.Sub(r.changed)
	switch {
	case lag > highLag && lag >= r.lag && waited >= cutPause:
		// A machine that does a share s of its work falls behind by 1-s seconds a second.
		share := 1 - (lag-r.lag).Seconds()/now.Sub(r.looked).Seconds()
		places := float64(min(cmp.Or(r.places, cameras), cameras))
		r.places, r.changed = max(1, int(places*max(0.4, 0.85*share))), now
	case lag < lowLag && r.places > 0 && waited >= risePause:
		r.places, r.changed = r.places+max(1, r.places/10), now
	}
	if r.lag, r.looked = lag, now; r.places >= cameras {
		r.places = 0
	}
}
