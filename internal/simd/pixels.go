package simd

import "slices"

// BlendRows fills dst with the weighted sum of the rows that start pix, which are as long as dst, rounded.
func BlendRows(dst []float32, pix []byte, weights []float32) {
	require(len(weights) > 0 && len(pix) >= len(weights)*len(dst))
	blendRows(fitting(len(dst)/4), dst, pix, weights)
}

func blendRowsGo(dst []float32, pix []byte, weights []float32) {
	clear(dst)
	for y, weight := range weights {
		for x, value := range pix[y*len(dst):][:len(dst)] {
			dst[x] += weight * float32(value)
		}
	}
	for x, sum := range dst {
		dst[x] = float32(int32(sum + 0.5))
	}
}

// Taps weighs, for each pixel of a line, a few neighbouring pixels of another.
type Taps struct {
	// Reach is how many floats of the other line are read. It may exceed the last pixel with a weight.
	Reach  int
	firsts []int32
	// weights has a row for each tap, and an even number of them.
	weights []float32
}

// NewTaps takes each pixel's weights, and the pixel of the other line at which they start.
func NewTaps(firsts []int32, weights [][]float32) *Taps {
	require(len(firsts) == len(weights) && slices.Min(firsts) >= 0)
	count := 2
	for _, own := range weights {
		count = max(count, (len(own)+1)&^1)
	}
	t := &Taps{int(slices.Max(firsts)) + count, slices.Clone(firsts), make([]float32, count*len(firsts))}
	for x, own := range weights {
		for i, weight := range own {
			t.weights[i*len(firsts)+x] = weight
		}
	}
	return t
}

// BlendColumns fills dst with the weighted sums of line, rounded and held to 0..255.
func BlendColumns(dst []byte, line []float32, t *Taps) {
	require(len(dst) == len(t.firsts) && len(line) >= t.Reach)
	blendColumns(fitting(len(dst)), dst, line, t.firsts, t.weights)
}

func blendColumnsGo(dst []byte, line []float32, firsts []int32, weights []float32) {
	for x, first := range firsts {
		sum := float32(0.5)
		for i, at := first, x; at < len(weights); i, at = i+1, at+len(firsts) {
			sum += weights[at] * line[i]
		}
		dst[x] = pixel(sum)
	}
}

func pixel(x float32) byte { return byte(min(max(x, 0), 255)) }

// MixRows is the number of rows for Mix. With one for every byte, no pick needs a check.
const MixRows = 256

// Mix fills dst with base plus a weighted sum of picked rows of its length, truncated and held to 0..255.
// There is at least one pick.
func Mix(dst []byte, base float32, rows []float32, picks []uint8, weights []float32) {
	require(len(rows) == MixRows*len(dst) && len(picks) > 0 && len(weights) == len(picks))
	mix(dividing(len(dst)), dst, base, rows, picks, weights)
}

func mixGo(dst []byte, base float32, rows []float32, picks []uint8, weights []float32) {
	for x := range dst {
		sum := base
		for i, pick := range picks {
			sum += weights[i] * rows[int(pick)*len(dst)+x]
		}
		dst[x] = pixel(sum)
	}
}
