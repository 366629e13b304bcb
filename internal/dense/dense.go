// Package dense finds improved dense trajectories (Wang and Schmid, 2013), with
// OpenCV's flow and homography and the descriptors of package describe.
//
// Places are in a scale's own pixels, from its centre. Thresholds are in pixels of the frame.
package dense

import (
	"context"
	"image"
	"math"
	"time"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

const (
	// Frames is the number of steps in a trajectory.
	Frames     = 15
	mostScales = 8
	tubeSide   = 32
)

// Tracker follows one video.
type Tracker struct {
	options track.Options
	helper  *cv.Helper
	request cv.PyramidRequest
	levels  []cv.Level
	scales  []*scale
	matches []cv.Match

	steps int
	times [Frames + 1]time.Duration // of the last frames, by step
	ended []ended
	path  []track.Waypoint
}

// ended is a point that has become a trajectory.
type ended struct {
	*point
	scale *scale
}

// New returns a Tracker for frames of a size, in multiples of 16.
// It ignores the options' Length, and is the only one to ask the helper for pyramids.
func New(helper *cv.Helper, width, height int, options track.Options) *Tracker {
	t := &Tracker{options: options, helper: helper}
	t.request = cv.PyramidRequest{Farneback: cv.BaselineFarneback, Picture: cv.Picture{Width: width, Height: height}}
	for i := range mostScales {
		shrink := math.Pow(math.Sqrt2, float64(i))
		if i > 0 && float64(min(width, height)) < tubeSide*shrink {
			break
		}
		// An even number of cells lies symmetrically about the centre.
		side := func(n int) int { return 2 * simd.Cell * max(int(math.Round(float64(n)/shrink/(2*simd.Cell))), 1) }
		size := image.Pt(side(width), side(height))
		t.request.Sizes, t.scales = append(t.request.Sizes, size), append(t.scales, newScale(size, image.Pt(width, height)))
	}
	t.Reset()
	return t
}

// Reset drops the trajectories under way, so that none crosses a break in the video.
func (t *Tracker) Reset() {
	t.request.First, t.steps = true, 0
	for _, s := range t.scales {
		s.spare, s.live = append(s.spare, s.live...), s.live[:0]
	}
}

// Step takes the frame at a time, and appends the trajectories that end there to out.
func (t *Tracker) Step(ctx context.Context, pix []byte, at time.Duration, out *track.Batch) error {
	if !t.request.First && at <= t.times[t.steps%len(t.times)] {
		return nil
	}
	t.request.Picture.Pix = pix
	if err := t.helper.Pyramid(ctx, t.request, &t.levels); err != nil {
		return err
	}
	if t.request.First {
		t.request.First, t.times[0] = false, at
		return nil
	}
	for i, s := range t.scales {
		s.load(t.levels[i])
	}
	camera, err := t.camera(ctx)
	if err != nil {
		return err
	}
	t.ended = t.ended[:0]
	for _, s := range t.scales {
		s.describe(camera, t.steps)
		s.sow()
		s.follow(func(p *point) {
			if p.moves(s.zoom, !t.options.Raw) {
				t.ended = append(t.ended, ended{p, s})
			}
		})
	}
	t.steps++
	t.times[t.steps%len(t.times)] = at
	t.finish(out)
	return nil
}

// finish describes the trajectories that have ended, or a sample of them if they exceed the budget.
// Most points never move, so tubes are summed only now, from the grids that each scale has kept.
func (t *Tracker) finish(out *track.Batch) {
	first, height := t.steps-Frames, float32(t.request.Picture.Height)
	if len(t.ended) == 0 {
		return
	}
	timeOf := func(step int) time.Duration { return t.times[step%len(t.times)] }
	seconds := float32((timeOf(t.steps) - timeOf(first)).Seconds())
	chance := min(float32(t.options.Budget)*seconds/Frames/float32(len(t.ended)), 1)
	for _, e := range t.ended {
		if e.draw(t.steps) >= chance {
			continue
		}
		zoom := e.scale.zoom.times(1 / height)
		trajectory := e.summary(zoom, seconds)
		// Every scale covers the same ground.
		trajectory.Mass = spacing * spacing * zoom.x * zoom.y * seconds / chance / float32(len(t.scales))
		t.path = t.path[:0]
		if t.options.Paths {
			for i, p := range e.places[:Frames] {
				t.path = append(t.path, track.Waypoint{At: timeOf(first + i), X: p.x * zoom.x, Y: p.y * zoom.y})
			}
		}
		tube := e.scale.sum(e.point, first)
		trajectory.FlowX = tube.Mean(simd.SumU)
		tube.Describe(out.Add(trajectory, t.path))
	}
}
