// Package flow estimates dense optical flow where a grey video changes.
//
// The method is pyramidal Lucas–Kanade on every pixel, with the equations of
// each pixel linearised about its own flow (Le Besnerais and Champagnat, 2005).
// Flow is found on a plane half the frame's size, and is measured in that
// plane's pixels. Mirrored frames give mirrored flow, up to rounding.
package flow

import (
	"image"

	"github.com/streamrec/streamrec/internal/simd"
)

// Unit is the side of a tile in the frame's pixels. A frame's width and height are multiples of it.
const Unit = 2 * tileSide

const (
	levels = 4
	// inertia and friction are those of simd.Solve, in squared grey levels a pixel summed over its window.
	inertia  = 150
	friction = 5
)

// level is one size of the pyramid.
type level struct {
	from, to, warped *simd.Plane
	u, v, rawU, rawV *simd.Plane
	pixel, window    simd.Equations
}

func newLevel(w, h int) *level {
	p := simd.NewPlanes(w, h, 17)
	return &level{p[0], p[1], p[2], p[3], p[4], p[5], p[6], simd.Equations(p[7:]), simd.Equations(p[12:])}
}

// inherit starts the flow inside areas from that of the next coarser level.
func (l *level) inherit(coarser *level, areas []image.Rectangle) {
	coarser.u.Extend()
	coarser.v.Extend()
	for _, r := range areas {
		simd.Double(l.u, coarser.u, r)
		simd.Double(l.v, coarser.v, r)
	}
}

// refine improves the flow inside areas. Outside them the flow and its equations are zero.
func (l *level) refine(areas []image.Rectangle, offset float32) {
	for _, r := range areas {
		simd.Warp(l.warped, l.to, l.u, l.v, r)
	}
	l.warped.Extend()
	for _, r := range areas {
		simd.Constrain(l.pixel, l.from, l.warped, l.u, l.v, offset, r)
	}
	for _, r := range areas {
		for i, plane := range l.pixel {
			simd.Blur(l.window[i], plane, r)
		}
		simd.Solve(l.rawU, l.rawV, l.window, l.u, l.v, inertia, friction, r)
	}
	l.rawU.Extend()
	l.rawV.Extend()
	for _, r := range areas {
		simd.Median(l.u, l.rawU, r)
		simd.Median(l.v, l.rawV, r)
	}
}

// Estimator compares each frame of one video with an earlier one, the reference.
type Estimator struct {
	// Raw leaves the camera's motion in the flow.
	Raw bool

	levels []*level
	tiles  *tiles
	camera cameraFit
	// built is whether the reference's pyramid is complete, and building the same of the newest frame's.
	built, building bool
	field           Field
}

// Field is the motion between two frames. It is valid until its Estimator is next used.
type Field struct {
	// Motion's flow is zero outside Areas. It starts from the reference as the Camera has moved it.
	simd.Motion
	// Areas covers what changed, with no overlap. Stale covers what the Field before had and this has not.
	Areas, Stale []image.Rectangle
	Camera       Camera
}

// NewEstimator returns an Estimator for frames of a size.
func NewEstimator(width, height int) *Estimator {
	e := &Estimator{tiles: newTiles(width/Unit, height/Unit)}
	for i := range levels {
		e.levels = append(e.levels, newLevel(width>>(i+1), height>>(i+1)))
	}
	planes := simd.NewPlanes(width/2, height/2, 2)
	e.field.U, e.field.V = planes[0], planes[1]
	return e
}

// Show takes the next frame, and returns how much of it differs from the reference beyond noise and lighting.
func (e *Estimator) Show(pix []byte) (change float32) {
	l := e.levels[0]
	simd.Shrink(l.to, pix)
	l.to.Extend()
	e.building = false
	return e.tiles.compare(l.from, l.to)
}

// Advance makes the frame last shown the reference.
func (e *Estimator) Advance() {
	for _, l := range e.levels {
		l.from, l.to = l.to, l.from
	}
	e.built = e.building
}

// Estimate returns the motion from the reference to the frame last shown, with its flow multiplied by gain.
func (e *Estimator) Estimate(gain float32) *Field {
	fine, f := e.levels[0], &e.field
	f.Camera = Camera{}
	e.solveCoarse()
	if !e.Raw && e.tiles.widespread() {
		if camera, moves := e.camera.fit(e.levels[1]); moves {
			f.Camera = camera
			e.align(camera)
			e.solveCoarse()
		}
	}
	f.Areas, f.Stale = e.tiles.cover()
	f.From, f.To, f.Warped, f.Offset = fine.from, fine.to, fine.warped, e.tiles.offset
	for _, r := range f.Stale {
		for _, p := range [...]*simd.Plane{fine.rawU, fine.rawV, f.U, f.V} {
			p.Clear(r)
		}
		for _, p := range fine.pixel {
			p.Clear(r)
		}
	}
	if len(f.Areas) > 0 {
		fine.warped.Copy(fine.to)
		fine.inherit(e.levels[1], f.Areas)
		// Thin limbs vanish from the coarser levels, so the finest starts far from their flow and needs two rounds.
		fine.refine(f.Areas, f.Offset)
		fine.refine(f.Areas, f.Offset)
	}
	for _, r := range f.Areas {
		simd.Tilt(f.U, fine.u, gain, 0, 0, 0, r)
		simd.Tilt(f.V, fine.v, gain, 0, 0, 0, r)
	}
	f.U.Extend()
	f.V.Extend()
	return f
}

// align moves the reference as the camera did, after which the background is still again.
func (e *Estimator) align(c Camera) {
	fine := e.levels[0]
	whole := fine.u.Bounds()
	u, v := c.At(-float32(fine.u.W-1)/2, -float32(fine.u.H-1)/2)
	simd.Tilt(fine.u, fine.to, 0, -u, -c.U[1], -c.U[2], whole)
	simd.Tilt(fine.v, fine.to, 0, -v, -c.V[1], -c.V[2], whole)
	simd.Warp(fine.warped, fine.from, fine.u, fine.v, whole)
	fine.from, fine.warped, e.built = fine.warped, fine.from, false
	fine.from.Extend()
	e.tiles.compare(fine.from, fine.to)
}

// solveCoarse finds the flow of all levels but the finest, if anything changed.
// They are too small to gain from skipping still areas.
func (e *Estimator) solveCoarse() {
	if e.tiles.changed == 0 {
		return
	}
	for i, l := range e.levels[1:] {
		if !e.built {
			simd.Halve(l.from, e.levels[i].from)
			l.from.Extend()
		}
		if !e.building {
			simd.Halve(l.to, e.levels[i].to)
			l.to.Extend()
		}
	}
	e.built, e.building = true, true
	for i := levels - 1; i > 0; i-- {
		l := e.levels[i]
		whole := []image.Rectangle{l.u.Bounds()}
		if i == levels-1 {
			l.u.Clear(whole[0])
			l.v.Clear(whole[0])
		} else {
			l.inherit(e.levels[i+1], whole)
		}
		l.refine(whole, e.tiles.offset)
	}
}
