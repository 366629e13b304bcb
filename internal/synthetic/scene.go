// Package synthetic draws surveillance scenes in which jointed figures walk,
// fight and fall at scripted times and places.
//
// A frame depends only on its scene and its time, so a scene gives the same
// pictures on every run. The footage serves the demo, benchmarks and tests. It
// is far easier than real video: accuracy on it says nothing about a real site.
package synthetic

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"time"
)

// The frame rate of every scene, and the frame size of one that sets none.
const (
	Rate          = 15
	DefaultWidth  = 320
	DefaultHeight = 240
)

// Action is what the figures of an act do.
type Action string

// The actions. Fight and Fall are also labels; the others are normal.
const (
	Walk  Action = "walk"  // one figure crosses the frame
	Pass  Action = "pass"  // two figures cross in opposite directions
	Meet  Action = "meet"  // two figures stand and talk
	Fight Action = "fight" // two figures punch and kick
	Fall  Action = "fall"  // a figure drops within a second, lies still, and gets up slowly
)

// Act is one action in one place. Its figures walk in from outside the frame
// in time for Onset, and leave after it.
type Act struct {
	Action Action
	// Onset is when the figures reach their place. It may be negative.
	Onset time.Duration
	// Duration is how long they stay. Walk and Pass have none.
	Duration time.Duration
	// X is the middle of the action and Y the floor under it, as fractions of
	// the frame. Zero leaves the choice to the scene's seed.
	X, Y float64
	// Waiting figures stand in their place before and after the act, and so cross no other act.
	Waiting bool
}

// Scene is a script for one camera.
type Scene struct {
	// Seed chooses the background and each figure's looks, size, direction and pace.
	Seed          uint64
	Width, Height int
	Duration      time.Duration
	Acts          []Act
}

// Size returns the frame's width and height, with the defaults filled in.
func (s Scene) Size() (width, height int) {
	return cmp.Or(s.Width, DefaultWidth), cmp.Or(s.Height, DefaultHeight)
}

// Frames yields each frame's time and its grey pixels, row by row. The caller may keep them.
func (s Scene) Frames() iter.Seq2[time.Duration, []byte] {
	return func(yield func(time.Duration, []byte) bool) {
		width, height := s.Size()
		rng := rand.New(rand.NewPCG(s.Seed, 0))
		room, grain := drawRoom(rng, width, height), newGrain(rng, width*height)
		figures := cast(rng, s.Acts, float64(width), float64(height))
		for n := 0; ; n++ {
			at := time.Duration(n) * time.Second / Rate
			if at >= s.Duration {
				return
			}
			c := room.clone()
			for _, f := range figures {
				f.draw(c, at.Seconds())
			}
			grain.add(c.pix, rng)
			if !yield(at, c.pix) {
				return
			}
		}
	}
}
