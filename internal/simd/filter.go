package simd

import "image"

// Blur fills r with the sums of src's 5×5 neighbourhoods.
func Blur(dst, src *Plane, r image.Rectangle) {
	blur(fitting(r.Dx()), dst.pix, src.pix, dst.area(r, src), dst.stride, r.Dx(), r.Dy())
}

func blurGo(dst, src []float32, at, stride, w, h int) {
	column := func(i int) float32 {
		return src[i-2*stride] + src[i-stride] + src[i] + src[i+stride] + src[i+2*stride]
	}
	for start, end := range spans(at, stride, w, h) {
		p, q, r, s := column(start-2), column(start-1), column(start), column(start+1)
		for i := start; i < end; i++ {
			t := column(i + 2)
			dst[i] = (p + t) + (q + s) + r
			p, q, r, s = q, r, s, t
		}
	}
}

// Median fills r with the medians of src's 3×3 neighbourhoods.
func Median(dst, src *Plane, r image.Rectangle) {
	median(fitting(r.Dx()), dst.pix, src.pix, dst.area(r, src), dst.stride, r.Dx(), r.Dy())
}

func medianGo(dst, src []float32, at, stride, w, h int) {
	middle := func(p, q, r float32) float32 { return max(min(p, q), min(max(p, q), r)) }
	sorted := func(i int) [3]float32 {
		p, q, r := src[i-stride], src[i], src[i+stride]
		return [3]float32{min(p, q, r), middle(p, q, r), max(p, q, r)}
	}
	for start, end := range spans(at, stride, w, h) {
		p, q := sorted(start-1), sorted(start)
		for i := start; i < end; i++ {
			r := sorted(i + 1)
			dst[i] = middle(max(p[0], q[0], r[0]), middle(p[1], q[1], r[1]), min(p[2], q[2], r[2]))
			p, q = q, r
		}
	}
}

// Tilt fills r with gain·src plus a slope that has the value corner at r's first pixel.
func Tilt(dst, src *Plane, gain, corner, perX, perY float32, r image.Rectangle) {
	tilt(fitting(r.Dx()), dst.pix, src.pix, gain, corner, perX, perY, dst.area(r, src), dst.stride, r.Dx(), r.Dy())
}

func tiltGo(dst, src []float32, gain, corner, perX, perY float32, at, stride, w, h int) {
	for y := range h {
		for x := range w {
			dst[at+y*stride+x] = corner + perY*float32(y) + gain*src[at+y*stride+x] + perX*float32(x)
		}
	}
}
