// Package scene treats a camera's picture as a whole. It masks areas, and judges
// from a few thousand pixels whether the picture was cut, has frozen, or shows nothing.
package scene

import "math"

// A thumbnail has columns×rows cells, each the mean of samples×samples pixels.
const (
	columns = 16
	rows    = 12
	samples = 4
)

// Thumbnail is a coarse summary of a picture, in grey levels.
type Thumbnail [rows][columns]float32

// Sample fills t from a picture. A mirrored picture gives the mirrored thumbnail.
func (t *Thumbnail) Sample(pix []byte, width, height int) {
	const across, down = columns * samples, rows * samples
	var xs [across]int
	for i := range across / 2 {
		xs[i] = (2*i + 1) * width / (2 * across)
		xs[across-1-i] = width - 1 - xs[i]
	}
	for r := range rows {
		var sums [columns]int
		for j := r * samples; j < (r+1)*samples; j++ {
			line := pix[(2*j+1)*height/(2*down)*width:][:width]
			for c := range sums {
				x := (*[samples]int)(xs[c*samples:])
				sums[c] += int(line[x[0]]) + int(line[x[1]]) + int(line[x[2]]) + int(line[x[3]])
			}
		}
		for c, sum := range sums {
			t[r][c] = float32(sum) / (samples * samples)
		}
	}
}

// changed returns the share of t's cells that differ from before, once that has
// been moved by dx and dy cells and brightened by lift.
func (t *Thumbnail) changed(before *Thumbnail, dx, dy int, lift float32) float32 {
	const level = 10
	var count, all float32
	for r := max(dy, 0); r < rows+min(dy, 0); r++ {
		for c := max(dx, 0); c < columns+min(dx, 0); c++ {
			all++
			if abs(t[r][c]-before[r-dy][c-dx]-lift) > level {
				count++
			}
		}
	}
	return count / all
}

func (t *Thumbnail) mean() float32 {
	var sum float32
	for r := range rows {
		for _, v := range t[r] {
			sum += v
		}
	}
	return sum / (rows * columns)
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
