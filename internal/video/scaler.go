package video

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/streamrec/streamrec/stream"
)

// Weights are fixed-point. Those of rows are short enough for a weighted pixel to fit 16 bits.
const (
	rowBits    = 8
	columnBits = 14
)

// Scaler resizes frames that did not come through ffmpeg, with the same kind of
// filter: it averages over areas to shrink, and interpolates to enlarge. A
// mirrored frame gives exactly the mirrored result. The zero value is ready to use.
type Scaler struct {
	sizes         [4]int
	rows, columns []taps
	line          []byte
	even, odd     []uint64
}

// taps are the weights of the source pixels from first on, for one output pixel.
type taps struct {
	first   int
	weights []uint32
}

// Scale fills dst, whose size is set, from src.
func (s *Scaler) Scale(dst, src *stream.Frame) {
	if sizes := [4]int{src.Width, src.Height, dst.Width, dst.Height}; sizes != s.sizes {
		*s = Scaler{
			sizes:   sizes,
			rows:    newTaps(src.Height, dst.Height, rowBits),
			columns: newTaps(src.Width, dst.Width, columnBits),
			line:    make([]byte, src.Width),
			even:    make([]uint64, src.Width/8),
			odd:     make([]uint64, src.Width/8),
		}
	}
	for y, t := range s.rows {
		s.blendRows(src.Pix[t.first*src.Width:], t.weights)
		out := dst.Pix[y*dst.Width:][:len(s.columns)]
		for x, t := range s.columns {
			sum := uint32(1 << (columnBits - 1))
			in := s.line[t.first:][:len(t.weights)]
			for i, w := range t.weights {
				sum += w * uint32(in[i])
			}
			out[x] = byte(sum >> columnBits)
		}
	}
}

// blendRows sets s.line to the weighted sum of the rows that start pix. It
// touches every source pixel, so it takes eight at a time, in 16-bit lanes.
func (s *Scaler) blendRows(pix []byte, weights []uint32) {
	const low, half = 0x00ff00ff00ff00ff, 0x0080008000800080
	width, even, odd := len(s.line), s.even, s.odd[:len(s.even)]
	clear(even)
	clear(odd)
	for y, w := range weights {
		row := pix[y*width:][:width]
		for i := range even {
			v := binary.LittleEndian.Uint64(row[8*i : 8*i+8])
			even[i] += (v & low) * uint64(w)
			odd[i] += (v >> 8 & low) * uint64(w)
		}
	}
	for i := range even {
		binary.LittleEndian.PutUint64(s.line[8*i:], (even[i]+half)>>8&low|(odd[i]+half)&^low)
	}
	for x := 8 * len(even); x < width; x++ {
		sum := uint32(1 << (rowBits - 1))
		for y, w := range weights {
			sum += w * uint32(pix[y*width+x])
		}
		s.line[x] = byte(sum >> rowBits)
	}
}

// newTaps weighs each source pixel by its overlap with a box around the output pixel.
func newTaps(from, to, bits int) []taps {
	scale := float64(from) / float64(to)
	reach := max(scale, 1) / 2
	all := make([]taps, to)
	for i := range (to + 1) / 2 {
		centre := (float64(i) + 0.5) * scale
		left, right := max(centre-reach, 0), min(centre+reach, float64(from))
		t := taps{first: int(left)}
		// Rounding the running sum keeps the total exact, and so flat areas flat.
		var sum uint32
		for x := t.first; float64(x) < right; x++ {
			share := (min(float64(x+1), right) - left) / (right - left)
			next := uint32(math.Round(math.Ldexp(share, bits)))
			t.weights, sum = append(t.weights, next-sum), next
		}
		mirrored := taps{from - t.first - len(t.weights), slices.Clone(t.weights)}
		slices.Reverse(mirrored.weights)
		all[to-1-i], all[i] = mirrored, t
	}
	return all
}
