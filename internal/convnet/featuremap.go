package convnet

import (
	"errors"
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/simd"
)

// featureMap is one layer's response to one frame.
type featureMap struct {
	width, height int
	vectors       []float32 // one for each position, row by row
	peaks         []float32 // each channel's largest magnitude
}

// load takes a blob, in the map's own memory.
func (f *featureMap) load(b cv.Blob) error {
	positions := b.Width * b.Height
	f.width, f.height = b.Width, b.Height
	f.vectors, f.peaks = slices.Grow(f.vectors[:0], positions*b.Channels)[:positions*b.Channels], f.peaks[:0]
	for plane := range slices.Chunk(cv.Floats(b.Data), positions) {
		for i, x := range plane {
			f.vectors[i*b.Channels+len(f.peaks)] = x
		}
		f.peaks = append(f.peaks, peak(plane))
	}
	if finite := peak(f.peaks) <= math.MaxFloat32; !finite {
		return errors.New("it gives numbers that are not finite")
	}
	return nil
}

// at returns the vector at a place, given as fractions of the frame from its centre.
func (f *featureMap) at(x, y float32) []float32 {
	index := func(x float32, n int) int { return min(max(int((x+0.5)*float32(n)), 0), n-1) }
	return f.vectors[(index(y, f.height)*f.width+index(x, f.width))*len(f.peaks):][:len(f.peaks)]
}

// peak returns the largest magnitude, or a tiny one that is safe to divide by.
func peak(values []float32) float32 {
	largest := float32(1e-20)
	for _, x := range values {
		largest = max(largest, simd.Abs(x))
	}
	return largest
}
