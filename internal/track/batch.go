package track

import (
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/describe"
)

// Batch holds trajectories, and a row of descriptors for each.
type Batch struct {
	Trajectories []Trajectory
	Descriptors  []float32
	// Mirrored is empty, or holds the rows that the mirrored video gives.
	Mirrored []float32
	// Kinds says what a row holds, where that is not describe.Kinds.
	Kinds describe.Layout
	// Paths is empty, or holds the places that each trajectory passed.
	Paths [][]Waypoint
}

// Waypoint is a trajectory's place in one frame, in frame heights from the centre.
type Waypoint struct {
	At   time.Duration
	X, Y float32
}

// Layout returns what a row holds.
func (b *Batch) Layout() describe.Layout {
	if b.Kinds == nil {
		return describe.Kinds
	}
	return b.Kinds
}

// Row returns the descriptors of trajectory i.
func (b *Batch) Row(i int) []float32 {
	width := b.Layout().Width()
	return b.Descriptors[i*width:][:width]
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	*b = Batch{Trajectories: b.Trajectories[:0], Descriptors: b.Descriptors[:0], Mirrored: b.Mirrored[:0], Paths: b.Paths[:0]}
}

// Add appends a trajectory and its path, which may be empty, and returns its row for the caller to fill.
func (b *Batch) Add(t Trajectory, path []Waypoint) []float32 {
	width := b.Layout().Width()
	b.Trajectories = append(b.Trajectories, t)
	b.Descriptors = slices.Grow(b.Descriptors, width)[:len(b.Descriptors)+width]
	if len(path) > 0 {
		b.Paths = append(b.Paths, slices.Clone(path))
	}
	return b.Row(len(b.Trajectories) - 1)
}

// Slope fits a line to values over time.
type Slope struct{ time, sum, moment float32 }

// Add takes a value that holds for a further stretch of time.
func (s *Slope) Add(value, stretch float32) {
	s.moment += (s.time + stretch/2) * value * stretch
	s.time, s.sum = s.time+stretch, s.sum+value*stretch
}

// Value returns the line's slope.
func (s *Slope) Value() float32 { return 12 * (s.moment - s.sum*s.time/2) / (s.time * s.time * s.time) }
