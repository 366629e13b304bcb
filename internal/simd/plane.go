package simd

import "image"

const (
	marginX = 8 // keeps rows aligned to a vector; neighbouring rows share it
	marginY = 2 // the reach of Blur
)

// Plane is a picture of floats inside a margin, which kernels read as the neighbours of its edge.
type Plane struct {
	W, H   int
	stride int
	pix    []float32
}

// NewPlanes returns n planes of zeros. They lie in one block, staggered so
// that the same pixel of each does not compete for one cache set.
func NewPlanes(w, h, n int) []*Plane {
	const page, stagger = 1024, 48
	stride := (w+7)&^7 + marginX
	size := (h+2*marginY)*stride + marginX + int(AVX512)
	pitch := (size+page-1)/page*page + stagger
	block, planes := make([]float32, n*pitch), make([]*Plane, n)
	for i := range planes {
		planes[i] = &Plane{W: w, H: h, stride: stride, pix: block[i*pitch:][:size]}
	}
	return planes
}

// Bounds returns the whole plane, without its margin.
func (p *Plane) Bounds() image.Rectangle { return image.Rectangle{Max: image.Point{X: p.W, Y: p.H}} }

func (p *Plane) index(x, y int) int { return (y+marginY)*p.stride + x + marginX }

// Row returns the pixels of row y.
func (p *Plane) Row(y int) []float32 { return p.pix[p.index(0, y):][:p.W] }

// Sample interpolates two planes of one size, at a place within one pixel of them. Pixel centres are whole numbers.
func Sample(u, v *Plane, x, y float32) (float32, float32) {
	column, row := int(x+1)-1, int(y+1)-1
	i, tx, ty := u.index(column, row), x-float32(column), y-float32(row)
	return bilinear(u.pix, i, u.stride, tx, ty), bilinear(v.pix, i, u.stride, tx, ty)
}

func bilinear(pix []float32, i, stride int, tx, ty float32) float32 {
	upper := pix[i] + (pix[i+1]-pix[i])*tx
	lower := pix[i+stride] + (pix[i+stride+1]-pix[i+stride])*tx
	return upper + (lower-upper)*ty
}

// Extend repeats the edge one pixel into the margin.
func (p *Plane) Extend() {
	for i, end := p.index(0, 0), p.index(0, p.H); i < end; i += p.stride {
		p.pix[i-1], p.pix[i+p.W] = p.pix[i], p.pix[i+p.W-1]
	}
	line := func(y int) []float32 { return p.pix[p.index(-1, y):][:p.W+2] }
	copy(line(-1), line(0))
	copy(line(p.H), line(p.H-1))
}

// Clear sets r to zero.
func (p *Plane) Clear(r image.Rectangle) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		clear(p.Row(y)[r.Min.X:r.Max.X])
	}
}

// Copy makes p equal to src, margin included.
func (p *Plane) Copy(src *Plane) {
	require(p.W == src.W && p.H == src.H)
	copy(p.pix, src.pix)
}

// area checks that r lies in p and that the others have p's size, and returns the index of r's corner.
func (p *Plane) area(r image.Rectangle, others ...*Plane) int {
	require(!r.Empty() && r.In(p.Bounds()))
	for _, o := range others {
		require(o.W == p.W && o.H == p.H && o != p)
	}
	return p.index(r.Min.X, r.Min.Y)
}

// spans yields the first index of each row of an area, and the index after its last.
func spans(at, stride, w, h int) func(func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		for y := range h {
			if !yield(at+y*stride, at+y*stride+w) {
				return
			}
		}
	}
}
