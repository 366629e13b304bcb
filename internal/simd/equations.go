package simd

import "image"

// Equations holds, for each pixel, the least-squares equations of its flow
// (u, v), as the planes xx, xy, yy, xt and yt of xx·u + xy·v = xt and xy·u + yy·v = yt.
type Equations [5]*Plane

// Constrain fills r with the equations of constant brightness, linearised about
// the flow (u, v). The picture to is already warped by that flow, and is brighter than from by offset.
func Constrain(e Equations, from, to, u, v *Plane, offset float32, r image.Rectangle) {
	constrain(fitting(r.Dx()), e[0].pix, e[1].pix, e[2].pix, e[3].pix, e[4].pix, from.pix, to.pix, u.pix, v.pix, offset,
		e[0].area(r, e[1], e[2], e[3], e[4], from, to, u, v), u.stride, r.Dx(), r.Dy())
}

func constrainGo(xx, xy, yy, xt, yt, from, to, u, v []float32, offset float32, at, stride, w, h int) {
	for start, end := range spans(at, stride, w, h) {
		for i := start; i < end; i++ {
			fromX, fromY := gradient(from, i, stride)
			toX, toY := gradient(to, i, stride)
			x, y := (fromX+toX)/4, (fromY+toY)/4
			t := from[i] - to[i] + offset + x*u[i] + y*v[i]
			xx[i], xy[i], yy[i], xt[i], yt[i] = x*x, x*y, y*y, x*t, y*t
		}
	}
}

func gradient(pix []float32, i, stride int) (dx, dy float32) {
	return pix[i+1] - pix[i-1], pix[i+stride] - pix[i-stride]
}

// Solve fills r with the solution of e. Where the picture has little texture,
// inertia pulls that toward (u, v), and friction toward zero.
func Solve(newU, newV *Plane, e Equations, u, v *Plane, inertia, friction float32, r image.Rectangle) {
	solve(fitting(r.Dx()), newU.pix, newV.pix, e[0].pix, e[1].pix, e[2].pix, e[3].pix, e[4].pix, u.pix, v.pix, inertia, inertia+friction,
		newU.area(r, newV, e[0], e[1], e[2], e[3], e[4], u, v), u.stride, r.Dx(), r.Dy())
}

func solveGo(newU, newV, xx, xy, yy, xt, yt, u, v []float32, inertia, diagonal float32, at, stride, w, h int) {
	for start, end := range spans(at, stride, w, h) {
		for i := start; i < end; i++ {
			a, b, c := xx[i]+diagonal, xy[i], yy[i]+diagonal
			p, q := xt[i]+inertia*u[i], yt[i]+inertia*v[i]
			scale := 1 / (a*c - b*b)
			newU[i], newV[i] = (c*p-b*q)*scale, (a*q-b*p)*scale
		}
	}
}
