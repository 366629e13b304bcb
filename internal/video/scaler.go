package video

import (
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/stream"
)

// Weights have so few binary places that their sums with pixels are exact, in any order.
const (
	rowBits    = 8
	columnBits = 14
)

// Scaler resizes frames that did not come through ffmpeg, with the same kind of
// filter: it averages over areas to shrink, and interpolates to enlarge. A
// mirrored frame gives exactly the mirrored result. The zero value is ready to use.
type Scaler struct {
	sizes      [4]int
	firstRows  []int32
	rowWeights [][]float32
	columns    *simd.Taps
	line       []float32
}

// Scale fills dst, whose size is set, from src.
func (s *Scaler) Scale(dst, src *stream.Frame) {
	if sizes := [4]int{src.Width, src.Height, dst.Width, dst.Height}; sizes != s.sizes {
		s.sizes, s.columns = sizes, simd.NewTaps(overlaps(src.Width, dst.Width, columnBits))
		s.firstRows, s.rowWeights = overlaps(src.Height, dst.Height, rowBits)
		s.line = make([]float32, max(src.Width, s.columns.Reach))
	}
	for y, first := range s.firstRows {
		simd.BlendRows(s.line[:src.Width], src.Pix[int(first)*src.Width:], s.rowWeights[y])
		simd.BlendColumns(dst.Pix[y*dst.Width:][:dst.Width], s.line, s.columns)
	}
}

// overlaps gives, for each output pixel, the first source pixel under a box around it, and the shares of the box from there on.
func overlaps(from, to, bits int) (firsts []int32, weights [][]float32) {
	scale := float64(from) / float64(to)
	reach := max(scale, 1) / 2
	firsts, weights = make([]int32, to), make([][]float32, to)
	for i := range (to + 1) / 2 {
		centre := (float64(i) + 0.5) * scale
		left, right := max(centre-reach, 0), min(centre+reach, float64(from))
		// Rounding the running sum keeps the total exact, and so flat areas flat.
		var shares []float32
		var sum float64
		for x := int(left); float64(x) < right; x++ {
			share := (min(float64(x+1), right) - left) / (right - left)
			next := math.Ldexp(math.Round(math.Ldexp(share, bits)), -bits)
			shares, sum = append(shares, float32(next-sum)), next
		}
		mirrored := slices.Clone(shares)
		slices.Reverse(mirrored)
		firsts[to-1-i], weights[to-1-i] = int32(from-int(left)-len(shares)), mirrored
		firsts[i], weights[i] = int32(left), shares
	}
	return firsts, weights
}
