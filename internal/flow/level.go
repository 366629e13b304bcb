package flow

import (
	"image"

	"github.com/streamrec/streamrec/internal/simd"
)

const (
	levels = 4
	// inertia and friction are those of simd.Solve, in squared grey levels a pixel summed over its window.
	inertia  = 150
	friction = 5
)

// pair is the reference and the newest frame, at one size of the pyramid.
type pair struct{ from, to *simd.Plane }

// level is where the flow of one size of the pyramid is worked out.
type level struct {
	warped           *simd.Plane
	u, v, rawU, rawV *simd.Plane
	pixel, window    simd.Equations
	areas            []image.Rectangle
}

func newLevel(w, h int) *level {
	p := simd.NewPlanes(w, h, 15)
	return &level{warped: p[0], u: p[1], v: p[2], rawU: p[3], rawV: p[4], pixel: simd.Equations(p[5:]), window: simd.Equations(p[10:])}
}

// inherit starts the flow inside the areas from that of the next coarser level.
func (l *level) inherit(coarser *level) {
	coarser.u.Extend()
	coarser.v.Extend()
	for _, r := range l.areas {
		simd.Double(l.u, coarser.u, r)
		simd.Double(l.v, coarser.v, r)
	}
}

// refine improves the flow inside the areas. Near their edges it reads the equations and raw flow that lie outside.
func (l *level) refine(p pair, offset float32) {
	for _, r := range l.areas {
		simd.Warp(l.warped, p.to, l.u, l.v, r)
	}
	l.warped.Extend()
	for _, r := range l.areas {
		simd.Constrain(l.pixel, p.from, l.warped, l.u, l.v, offset, r)
	}
	for _, r := range l.areas {
		for i, plane := range l.pixel {
			simd.Blur(l.window[i], plane, r)
		}
		simd.Solve(l.rawU, l.rawV, l.window, l.u, l.v, inertia, friction, r)
	}
	l.rawU.Extend()
	l.rawV.Extend()
	for _, r := range l.areas {
		simd.Median(l.u, l.rawU, r)
		simd.Median(l.v, l.rawV, r)
	}
}

// support sets the areas so that a finer level inherits exactly what the whole of this one would give it.
func (l *level) support(finer []image.Rectangle) {
	// The gradient, the window, the median and the doubling reach 1, 2, 1 and 1 pixels.
	const reach = 5
	// Any narrower, and an area would go to the portable kernels, which round otherwise.
	const leastWidth = 8
	var all image.Rectangle
	var cost int
	l.areas = l.areas[:0]
	for _, r := range finer {
		r = image.Rect((r.Min.X/2-reach)&^1, (r.Min.Y/2-reach)&^1, (r.Max.X/2+reach+1)&^1, (r.Max.Y/2+reach+1)&^1).Intersect(l.u.Bounds())
		r.Min.X, r.Max.X = max(min(r.Min.X, r.Max.X-leastWidth), 0), min(max(r.Max.X, leastWidth), l.u.W)
		l.areas, all, cost = append(l.areas, r), all.Union(r), cost+r.Dx()*r.Dy()
	}
	if cost > all.Dx()*all.Dy() {
		l.areas = append(l.areas[:0], all)
	}
}
