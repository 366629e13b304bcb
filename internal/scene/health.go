package scene

import "time"

const (
	// A picture is blank when fewer than blankShare of its cells differ from a
	// neighbour by edgeLevel. That leaves room for a clock and a name drawn on it.
	blankShare = 0.1
	edgeLevel  = 3
	// smoothing is each frame's weight in the average that hides a dark sensor's noise.
	smoothing = 0.125
)

// Health measures for how long a picture has been stuck or blank. The zero value is ready to use.
type Health struct {
	started               bool
	before, average       Thumbnail
	lastChange, lastSight time.Duration
}

// Next takes the thumbnail of the frame at offset. It returns for how long the
// picture has been exactly the same, and for how long it has shown nothing.
//
// A live encoder repeats a still scene exactly too, but only until its next key
// frame, which carries the sensor's noise.
func (h *Health) Next(now *Thumbnail, offset time.Duration) (stuck, blank time.Duration) {
	if !h.started {
		*h = Health{started: true, before: *now, average: *now, lastChange: offset, lastSight: offset}
	}
	if *now != h.before {
		h.before, h.lastChange = *now, offset
	}
	edges, a := 0, &h.average
	for r := range rows {
		for c := range columns {
			a[r][c] += smoothing * (now[r][c] - a[r][c])
			if max(abs(a[r][c]-a[max(r-1, 0)][c]), abs(a[r][c]-a[r][max(c-1, 0)])) > edgeLevel {
				edges++
			}
		}
	}
	if float32(edges) >= blankShare*rows*columns {
		h.lastSight = offset
	}
	return offset - h.lastChange, offset - h.lastSight
}
