package simd

import "image"

// Shrink fills dst with the means of the 2×2 blocks of a grey picture twice its size.
func Shrink(dst *Plane, src []byte) {
	require(len(src) == 4*dst.W*dst.H)
	shrink(fitting(dst.W), dst.pix, src, dst.area(dst.Bounds()), dst.stride, dst.W, dst.H)
}

func shrinkGo(dst []float32, src []byte, at, stride, w, h int) {
	for y := range h {
		upper, lower := src[4*y*w:][:2*w], src[(4*y+2)*w:][:2*w]
		row := dst[at+y*stride:][:w]
		for x := range row {
			row[x] = float32(int(upper[2*x])+int(upper[2*x+1])+int(lower[2*x])+int(lower[2*x+1])) / 4
		}
	}
}

// Halve fills dst from an extended plane twice its size, through the filter 1 3 3 1.
func Halve(dst, src *Plane) {
	require(src.W == 2*dst.W && src.H == 2*dst.H)
	halve(fitting(dst.W), dst.pix, src.pix, src.index(0, 0), src.stride, dst.area(dst.Bounds()), dst.stride, dst.W, dst.H)
}

func halveGo(dst, src []float32, srcAt, srcStride, at, stride, w, h int) {
	column := func(i int) float32 { return src[i-srcStride] + src[i+2*srcStride] + 3*(src[i]+src[i+srcStride]) }
	for y := range h {
		i := srcAt + 2*y*srcStride
		p, q := column(i-1), column(i)
		for x := range w {
			r, s := column(i+2*x+1), column(i+2*x+2)
			dst[at+y*stride+x] = (p + s + 3*(q+r)) / 64
			p, q = r, s
		}
	}
}

// Double fills r, whose corners are even, from an extended plane of flow half dst's size, and doubles its values.
func Double(dst, src *Plane, r image.Rectangle) {
	require(dst.W == 2*src.W && dst.H == 2*src.H && (r.Min.X|r.Min.Y|r.Max.X|r.Max.Y)%2 == 0)
	double(fitting(r.Dx()), dst.pix, src.pix, src.index(r.Min.X/2, r.Min.Y/2), src.stride, dst.area(r), dst.stride, r.Dx(), r.Dy())
}

func doubleGo(dst, src []float32, srcAt, srcStride, at, stride, w, h int) {
	for y := range h {
		near, toFar := srcAt+y/2*srcStride, (y%2*2-1)*srcStride
		column := func(x int) float32 { return src[near+x+toFar] + 3*src[near+x] }
		for x := range w {
			dst[at+y*stride+x] = (column(x/2+x%2*2-1) + 3*column(x/2)) / 8
		}
	}
}

// Warp fills r with the extended plane src, sampled where the flow (u, v) leads or at the nearest place inside it.
func Warp(dst, src, u, v *Plane, r image.Rectangle) {
	warp(fitting(r.Dx()), dst.pix, src.pix, u.pix, v.pix, r.Min.X, r.Min.Y, dst.W-1, dst.H-1,
		dst.area(r, src, u, v), dst.stride, r.Dx(), r.Dy())
}

func warpGo(dst, src, u, v []float32, left, top, maxX, maxY, at, stride, w, h int) {
	split := func(x float32, limit int) (whole int, fraction float32) {
		switch {
		case x >= float32(limit):
			return limit, 0
		case x > 0:
			return int(x), x - float32(int(x))
		}
		return 0, 0
	}
	origin := at - left - top*stride
	for y := range h {
		for x := range w {
			i := at + y*stride + x
			column, tx := split(float32(left+x)+u[i], maxX)
			row, ty := split(float32(top+y)+v[i], maxY)
			dst[i] = bilinear(src, origin+row*stride+column, stride, tx, ty)
		}
	}
}
