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

// Estimator compares each frame of one video with an earlier one, the reference.
type Estimator struct {
	// Raw leaves the camera's motion in the flow.
	Raw bool

	pairs [levels]pair
	tiles *tiles
	// built is whether the reference's pyramid is complete, and building the same of the newest frame's.
	built, building bool
}

// Workspace is the memory in which flow is worked out, and most of what that touches. It leaves no trace in
// a result, so videos of one size can take turns with it, and find it in the processor's cache.
type Workspace struct {
	levels [levels]*level
	cover  cover
	camera cameraFit
	field  Field
}

// Field is the motion between two frames. It is valid until its Estimator or Workspace is next used.
type Field struct {
	// Motion's flow is zero outside Areas. It starts from the reference as the Camera has moved it.
	simd.Motion
	// Areas covers what changed, with no overlap. Stale covers what the Workspace's last Field had and this has not.
	Areas, Stale []image.Rectangle
	Camera       Camera
}

// NewEstimator returns an Estimator for frames of a size.
func NewEstimator(width, height int) *Estimator {
	e := &Estimator{tiles: newTiles(width/Unit, height/Unit)}
	for i := range levels {
		planes := simd.NewPlanes(width>>(i+1), height>>(i+1), 2)
		e.pairs[i] = pair{planes[0], planes[1]}
	}
	return e
}

// NewWorkspace returns a Workspace for frames of a size.
func NewWorkspace(width, height int) *Workspace {
	w := &Workspace{cover: newCover(width/Unit, height/Unit)}
	for i := range levels {
		w.levels[i] = newLevel(width>>(i+1), height>>(i+1))
	}
	planes := simd.NewPlanes(width/2, height/2, 2)
	w.field.U, w.field.V = planes[0], planes[1]
	return w
}

// Show takes the next frame, and returns how much of it differs from the reference beyond noise and lighting.
func (e *Estimator) Show(pix []byte) (change float32) {
	p := e.pairs[0]
	simd.Shrink(p.to, pix)
	p.to.Extend()
	e.building = false
	return e.tiles.compare(p.from, p.to)
}

// Advance makes the frame last shown the reference.
func (e *Estimator) Advance() {
	for i, p := range e.pairs {
		e.pairs[i] = pair{from: p.to, to: p.from}
	}
	e.built = e.building
}

// Estimate returns the motion from the reference to the frame last shown, with its flow multiplied by gain.
func (e *Estimator) Estimate(w *Workspace, gain float32) *Field {
	fine, f := w.levels[0], &w.field
	f.Camera = Camera{}
	solved := !e.Raw && e.tiles.widespread()
	if solved {
		e.solveCoarse(w, []image.Rectangle{fine.u.Bounds()})
		if camera, moves := w.camera.fit(w.levels[1]); moves {
			f.Camera, solved = camera, false
			e.align(fine, camera)
		}
	}
	f.Areas, f.Stale = w.cover.next(e.tiles.active)
	f.From, f.To, f.Warped, f.Offset = e.pairs[0].from, e.pairs[0].to, fine.warped, e.tiles.offset
	// Outside the areas, the finest level's flow and its equations are zero.
	for _, r := range f.Stale {
		for _, p := range [...]*simd.Plane{fine.rawU, fine.rawV, f.U, f.V} {
			p.Clear(r)
		}
		for _, p := range fine.pixel {
			p.Clear(r)
		}
	}
	if fine.areas = f.Areas; len(f.Areas) > 0 {
		if !solved {
			e.solveCoarse(w, f.Areas)
		}
		fine.warped.Copy(f.To)
		fine.inherit(w.levels[1])
		// Thin limbs vanish from the coarser levels, so the finest starts far from their flow and needs two rounds.
		fine.refine(e.pairs[0], f.Offset)
		fine.refine(e.pairs[0], f.Offset)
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
func (e *Estimator) align(fine *level, c Camera) {
	p, whole := e.pairs[0], fine.u.Bounds()
	u, v := c.At(-float32(fine.u.W-1)/2, -float32(fine.u.H-1)/2)
	simd.Tilt(fine.u, p.to, 0, -u, -c.U[1], -c.U[2], whole)
	simd.Tilt(fine.v, p.to, 0, -v, -c.V[1], -c.V[2], whole)
	simd.Warp(fine.warped, p.from, fine.u, fine.v, whole)
	p.from.Copy(fine.warped)
	p.from.Extend()
	e.built = false
	e.tiles.compare(p.from, p.to)
}

// solveCoarse finds the flow of all levels but the finest, as far as some areas of that one need it.
func (e *Estimator) solveCoarse(w *Workspace, areas []image.Rectangle) {
	for i, p := range e.pairs[1:] {
		if !e.built {
			simd.Halve(p.from, e.pairs[i].from)
			p.from.Extend()
		}
		if !e.building {
			simd.Halve(p.to, e.pairs[i].to)
			p.to.Extend()
		}
	}
	e.built, e.building = true, true
	for _, l := range w.levels[1 : levels-1] {
		l.support(areas)
		areas = l.areas
	}
	top := w.levels[levels-1]
	top.areas = append(top.areas[:0], top.u.Bounds())
	top.u.Clear(top.areas[0])
	top.v.Clear(top.areas[0])
	top.refine(e.pairs[levels-1], e.tiles.offset)
	for i := levels - 2; i > 0; i-- {
		w.levels[i].inherit(w.levels[i+1])
		w.levels[i].refine(e.pairs[i], e.tiles.offset)
	}
}
