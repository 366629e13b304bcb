// Package track follows moving points through a video's flow, and describes each finished trajectory.
//
// Places are measured from the frame's centre, so that mirroring only negates x.
package track

import (
	"image"
	"math"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/flow"
	"github.com/streamrec/streamrec/internal/simd"
)

// Trajectory is one finished track. Lengths are in frame heights, and times in seconds.
type Trajectory struct {
	// X and Y are its mean place, and U and V its mean velocity against the background.
	X, Y, U, V float32
	// Mass is the moving area that it stands for, times the time: the sparser the sampling, the more.
	Mass float32
	// FlowX is the horizontal flow summed over its tube.
	FlowX float32
	// SlopeX is the slope of the line fitted to its horizontal travel against the background.
	SlopeX float32
}

// Options shape the trajectories.
type Options struct {
	// Length is how long a trajectory lasts.
	Length time.Duration
	// Budget is the most trajectories that start in a second, on average.
	Budget int
	// Raw leaves the camera's motion in the flow.
	Raw bool
	// Paths asks for Batch.Paths.
	Paths bool
}

// beat is the time in which velocities are measured, in seconds. A pixel of the
// plane a beat is a pixel of the frame at 30 frames a second, the unit of the published thresholds.
const beat = 1.0 / 15

const (
	// A frame with at most repeatShare of the last one's change is a repeat, unless longestHold has passed.
	repeatShare = 0.1
	longestHold = 210 * time.Millisecond
	// A trajectory is kept if its mean speed, in pixels a beat, is at least
	// leastSpeed plus cameraSlip of the camera's, whose motion is never taken out exactly;
	leastSpeed = 0.4
	cameraSlip = 0.3
	// if it gets as far from its start as a steady leastTravel would take it, which noise does not;
	leastTravel = 0.2
	// and if its flow leaves at most this share of the change in its tube unexplained, unlike a clock's digits.
	mostResidual = 0.8
)

// point is a trajectory under way. Its place is in pixels of the plane.
type point struct {
	course
	tube describe.Tube
	path []Waypoint
}

// course is where a point is, and how it got there.
type course struct {
	x, y, mass float32
	// age is a share of the trajectory's length, and the sums below are weighted by each step's share.
	age         float32
	sumX, sumY  float32
	u, v, speed float32
	travel      float32 // the most that |u| + |v| has been
	camera      float32 // how far the background has carried it
	slope       Slope
}

// Tracker follows one video.
type Tracker struct {
	options   Options
	height    float32 // of the plane
	flow      *flow.Estimator
	shelf     *shelf
	live      []*point
	spare     []*point
	steps     int           // frames used since the last Reset
	reference time.Duration // the time of the last of them
	change    float32       // what it brought
}

// New returns a Tracker for frames of a size, in multiples of flow.Unit.
func New(width, height int, options Options) *Tracker {
	estimator := flow.NewEstimator(width, height)
	estimator.Raw = options.Raw
	return &Tracker{options: options, height: float32(height / 2), flow: estimator, shelf: shelfFor(image.Pt(width, height))}
}

// Reset drops the trajectories under way, so that none crosses a break in the video.
func (t *Tracker) Reset() {
	t.spare, t.live = append(t.spare, t.live...), t.live[:0]
	t.steps, t.change = 0, 0
}

// Step takes the frame at a time, and appends the trajectories that end there to out.
func (t *Tracker) Step(pix []byte, at time.Duration, out *Batch) {
	change := t.flow.Show(pix)
	if t.steps > 0 {
		// Recorders repeat frames to fill out their rate. Waiting for a new one keeps the motion even.
		elapsed := at - t.reference
		if elapsed <= 0 || change <= repeatShare*t.change && elapsed < longestHold {
			return
		}
		dt := float32(elapsed.Seconds())
		w := t.shelf.take()
		field := t.flow.Estimate(w.flow, beat/dt)
		w.grid.Update(&field.Motion, field.Areas, field.Stale)
		t.carry(field)
		t.start(w.seeds.choose(w.grid, field.Areas, t.steps, float32(t.options.Budget), dt), dt)
		t.follow(field, w.grid, dt, out)
		t.shelf.put(w) // not deferred: a panic may leave it half written
		t.change = change
	}
	t.flow.Advance()
	t.steps, t.reference = t.steps+1, at
}

// Promising says whether a point has already gone as far as a trajectory must.
func (t *Tracker) Promising() bool {
	return slices.ContainsFunc(t.live, func(p *point) bool { return p.travel >= leastTravel })
}

// carry moves the points with the background, and drops those that have left the frame.
func (t *Tracker) carry(field *flow.Field) {
	edgeX, edgeY := float32(field.U.W-1)/2, float32(field.U.H-1)/2
	t.live = slices.DeleteFunc(t.live, func(p *point) bool {
		u, v := field.Camera.At(p.x, p.y)
		p.x, p.y, p.camera = p.x+u, p.y+v, p.camera+simd.Abs(u)+simd.Abs(v)
		inside := simd.Abs(p.x) <= edgeX && simd.Abs(p.y) <= edgeY
		if !inside {
			t.spare = append(t.spare, p)
		}
		return !inside
	})
}

func (t *Tracker) start(seeds []seed, dt float32) {
	for _, s := range seeds {
		if len(t.spare) == 0 {
			t.spare = append(t.spare, new(point))
		}
		p := t.spare[len(t.spare)-1]
		t.spare, t.live = t.spare[:len(t.spare)-1], append(t.live, p)
		p.course, p.path = course{x: s.x, y: s.y, mass: simd.Cell * simd.Cell / (t.height * t.height) * dt / s.chance}, p.path[:0]
		p.tube.Reset(s.size)
	}
}

func (t *Tracker) follow(field *flow.Field, grid *describe.Grid, dt float32, out *Batch) {
	step := dt / float32(t.options.Length.Seconds())
	edgeX, edgeY := float32(field.U.W-1)/2, float32(field.U.H-1)/2
	kept := t.live[:0]
	for _, p := range t.live {
		u, v := simd.Sample(field.U, field.V, p.x+edgeX, p.y+edgeY)
		column, row := nearestCorner(p.x)+grid.Columns/2, nearestCorner(p.y)+grid.Rows/2
		for slot, share := range shares(p.age, step) {
			p.tube.Add(grid, column, row, slot, share)
		}
		p.u, p.v, p.speed = p.u+u*step, p.v+v*step, p.speed+(simd.Abs(u)+simd.Abs(v))*step
		p.sumX, p.sumY, p.age = p.sumX+p.x*step, p.sumY+p.y*step, p.age+step
		p.slope.Add(p.u, step)
		if t.options.Paths {
			p.path = append(p.path, Waypoint{t.reference, p.x / t.height, p.y / t.height})
		}
		p.travel = max(p.travel, simd.Abs(p.u)+simd.Abs(p.v))
		p.x, p.y = p.x+u*dt/beat, p.y+v*dt/beat
		if p.age <= 1-sliver/describe.Slots {
			kept = append(kept, p)
			continue
		}
		t.finish(p, out)
		t.spare = append(t.spare, p)
	}
	t.live = kept
}

func nearestCorner(x float32) int { return int(x/simd.Cell + float32(math.Copysign(0.5, float64(x)))) }

// sliver is the share of a slot that is too small to be worth adding: timestamps are rounded.
const sliver = 0.05

// shares yields each slot that a step from age overlaps, with the share of it covered.
func shares(age, step float32) func(func(slot int, share float32) bool) {
	return func(yield func(int, float32) bool) {
		from, to := age*describe.Slots, (age+step)*describe.Slots
		for slot := int(from); slot < describe.Slots && float32(slot) < to; slot++ {
			share := min(to, float32(slot+1)) - max(from, float32(slot))
			if share > sliver && !yield(slot, share) {
				return
			}
		}
	}
}

func (t *Tracker) finish(p *point, out *Batch) {
	if p.speed < leastSpeed+cameraSlip*p.camera*beat/float32(t.options.Length.Seconds()) || p.travel < leastTravel || p.tube.Mean(simd.Residual) > mostResidual*p.tube.Mean(simd.Change) {
		return
	}
	place, velocity := 1/(p.age*t.height), 1/(p.age*beat*t.height)
	p.tube.Describe(out.Add(Trajectory{
		X: p.sumX * place, Y: p.sumY * place, U: p.u * velocity, V: p.v * velocity,
		Mass: p.mass, FlowX: p.tube.Mean(simd.SumU), SlopeX: p.slope.Value() * velocity,
	}, p.path))
}
