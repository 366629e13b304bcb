package luma

import (
	"math"
	"sync"

	"github.com/streamrec/streamrec/internal/simd"
)

// patterns holds, by shrink and then in zigzag order, the pixels of each of the
// inverse DCT's basis functions (A.3.3), averaged over squares of shrink pixels.
var patterns = sync.OnceValue(func() (all [side + 1][]float32) {
	for shrink := 1; shrink <= side; shrink *= 2 {
		// The zigzag of figure A.6 walks the diagonals, in alternate directions.
		for diagonal := range 2*side - 1 {
			for i := max(0, diagonal-side+1); i <= min(diagonal, side-1); i++ {
				u, v := i, diagonal-i
				if diagonal%2 == 1 {
					u, v = v, u
				}
				all[shrink] = append(all[shrink], pattern(u, v, shrink)...)
			}
		}
		all[shrink] = append(all[shrink], make([]float32, (simd.MixRows-side*side)*patternSize(side/shrink))...)
	}
	return all
})

// patternSize pads a small block's pixels to a vector.
func patternSize(blockSide int) int { return max(blockSide*blockSide, int(simd.AVX2)) }

func pattern(u, v, shrink int) []float32 {
	n := side / shrink
	pixels := make([]float32, patternSize(n))
	for y := range side {
		for x := range side {
			pixels[y/shrink*n+x/shrink] += float32(wave(u, x) * wave(v, y) / float64(shrink*shrink))
		}
	}
	return pixels
}

func wave(frequency, x int) float64 {
	if frequency == 0 {
		return math.Sqrt2 / 4
	}
	return math.Cos(float64((2*x+1)*frequency)*math.Pi/(2*side)) / 2
}
