package dense

import (
	"image"
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
)

// scale follows the points of one size of the picture.
type scale struct {
	zoom vector // the frame's pixels in one of this scale's
	edge vector // the last pixel's place

	picture, u, v *simd.Plane
	ownU, ownV    *simd.Plane            // the flow without the camera's
	grids         [Frames]*describe.Grid // by step
	tube          describe.Tube

	seedGrid
	live, spare []*point
}

func newScale(size, frame image.Point) *scale {
	p := simd.NewPlanes(size.X, size.Y, 5)
	s := &scale{
		zoom:    vector{float32(frame.X) / float32(size.X), float32(frame.Y) / float32(size.Y)},
		edge:    vector{float32(size.X-1) / 2, float32(size.Y-1) / 2},
		picture: p[0], u: p[1], v: p[2], ownU: p[3], ownV: p[4],
		seedGrid: newSeedGrid(size),
	}
	for i := range s.grids {
		s.grids[i] = describe.NewGrid(size.X, size.Y)
	}
	return s
}

// load takes a picture and the flow from it, which it median-filters.
func (s *scale) load(l cv.Level) {
	field := cv.Floats(l.Field)
	for y, w := 0, s.picture.W; y < s.picture.H; y++ {
		grey, u, v := s.picture.Row(y), s.ownU.Row(y), s.ownV.Row(y)
		pix, flow := l.Pix[y*w:][:w], field[2*y*w:][:2*w]
		for x := range grey {
			grey[x], u[x], v[x] = float32(pix[x]), flow[2*x], flow[2*x+1]
		}
	}
	extend(s.picture, s.ownU, s.ownV)
	simd.Median(s.u, s.ownU, s.u.Bounds())
	simd.Median(s.v, s.ownV, s.v.Bounds())
	extend(s.u, s.v)
	s.findTexture(s.picture)
}

func extend(planes ...*simd.Plane) {
	for _, p := range planes {
		p.Extend()
	}
}

// describe takes the camera's motion, if any, out of the flow, and fills the step's grid.
func (s *scale) describe(camera *homography, step int) {
	if camera == nil {
		s.ownU.Copy(s.u)
		s.ownV.Copy(s.v)
	} else {
		s.subtract(camera)
	}
	// The channels that compare two pictures are not used here.
	motion := simd.Motion{From: s.picture, To: s.picture, Warped: s.picture, U: s.ownU, V: s.ownV}
	s.grids[step%Frames].Update(&motion, []image.Rectangle{s.picture.Bounds()}, nil)
}

// subtract works in blocks, within which the camera's flow is as good as affine.
func (s *scale) subtract(camera *homography) {
	const block = 8 * simd.Cell
	per := vector{1 / s.zoom.x, 1 / s.zoom.y}
	at := func(x, y int) vector {
		u, v := camera.flow((float32(x)-s.edge.x)*s.zoom.x, (float32(y)-s.edge.y)*s.zoom.y)
		return vector{-u, -v}.each(per)
	}
	for y := 0; y < s.u.H; y += block {
		for x := 0; x < s.u.W; x += block {
			r, corner := image.Rect(x, y, x+block, y+block).Intersect(s.u.Bounds()), at(x, y)
			perX, perY := at(x+block, y).plus(corner.times(-1)).times(1.0/block), at(x, y+block).plus(corner.times(-1)).times(1.0/block)
			simd.Tilt(s.ownU, s.u, 1, corner.x, perX.x, perY.x, r)
			simd.Tilt(s.ownV, s.v, 1, corner.y, perX.y, perY.y, r)
		}
	}
	extend(s.ownU, s.ownV)
}

func (s *scale) sample(u, v *simd.Plane, p vector) vector {
	p = p.plus(s.edge)
	x, y := simd.Sample(u, v, p.x, p.y)
	return vector{x, y}
}

// sow starts a point at each textured seed that has none near it.
func (s *scale) sow() {
	for _, p := range s.live {
		s.textured[s.nearestSeed(p.places[p.age])] = false
	}
	for i, free := range s.textured {
		if !free {
			continue
		}
		if len(s.spare) == 0 {
			s.spare = append(s.spare, new(point))
		}
		p := s.spare[len(s.spare)-1]
		s.spare, s.live = s.spare[:len(s.spare)-1], append(s.live, p)
		p.age, p.places[0] = 0, s.seedPlace(i)
	}
}

// follow moves the points on. Those that have finished stay as they are until the next sow.
func (s *scale) follow(finished func(*point)) {
	kept := s.live[:0]
	for _, p := range s.live {
		from := p.places[p.age]
		to := from.plus(s.sample(s.u, s.v, from))
		p.own[p.age], p.places[p.age+1] = s.sample(s.ownU, s.ownV, from), to
		p.age++
		inside := simd.Abs(to.x) <= s.edge.x && simd.Abs(to.y) <= s.edge.y
		if inside && p.age < Frames {
			kept = append(kept, p)
			continue
		}
		if inside {
			finished(p)
		}
		s.spare = append(s.spare, p)
	}
	s.live = kept
}

// sum returns the tube around a finished point, which is valid until the next call.
func (s *scale) sum(p *point, firstStep int) *describe.Tube {
	s.tube.Reset(slices.Index(describe.Sizes[:], tubeSide/simd.Cell))
	corner := func(x float32) int { return int(math.Round(float64(x / simd.Cell))) }
	for i, place := range p.places[:Frames] {
		g := s.grids[(firstStep+i)%Frames]
		s.tube.Add(g, corner(place.x)+g.Columns/2, corner(place.y)+g.Rows/2, i*describe.Slots/Frames, float32(describe.Slots)/Frames)
	}
	return &s.tube
}
