package describe

import (
	"math"

	"github.com/streamrec/streamrec/internal/simd"
)

// Slots is the number of cells that a tube has in time.
const Slots = 3

const (
	bins              = 8
	quadrants, blocks = 2 * 2, 3 * 3
	histogramChannels = simd.SumU
	statChannels      = simd.DescribeChannels - histogramChannels
)

// Tube sums what lies around one trajectory: histograms in 2×2 quadrants, and
// statistics in 3×3 overlapping blocks of which the corners are those quadrants.
type Tube struct {
	size       int
	histograms [Slots][quadrants * histogramChannels]float32
	stats      [Slots][blocks * statChannels]float32
}

// Reset empties the tube and gives it one of the Sizes, by index.
func (t *Tube) Reset(size int) { *t = Tube{size: size} }

// Add sums the cells around the top left corner of one cell into a slot. A slot's shares add up to one.
func (t *Tube) Add(g *Grid, column, row, slot int, share float32) {
	side := Sizes[t.size] / 2 * simd.Cell
	at, weight := g.index(column, row), share/float32(side*side)
	simd.SumCells(t.histograms[slot][:], g.squares, at, g.quadrants[t.size], weight)
	simd.SumCells(t.stats[slot][:], g.squares, at+histogramChannels, g.blocks[t.size], weight)
}

func (t *Tube) stat(slot, block, channel int) float32 {
	return t.stats[slot][block*statChannels+channel-histogramChannels]
}

var corners = [quadrants]int{0, 2, 6, 8}

// Mean returns the mean of a channel of statistics over the whole tube.
func (t *Tube) Mean(channel int) (mean float32) {
	for slot := range Slots {
		at := func(q int) float32 { return t.stat(slot, corners[q], channel) }
		mean += (at(0) + at(1)) + (at(2) + at(3))
	}
	return mean / (Slots * quadrants)
}

// faint is added to a histogram's sum before dividing by it, so that one of mere noise stays small.
const faint = 0.7

// Describe fills a row of Width floats with the descriptors of Kinds.
func (t *Tube) Describe(row []float32) {
	for i, kind := range Kinds[:LMS] {
		d, n := kind.Of(row), kind.Size/(Slots*quadrants)
		for slot := range Slots {
			for q := range quadrants {
				cell := d[(slot*quadrants+q)*n:]
				*(*[bins]float32)(cell) = [bins]float32(t.histograms[slot][q*histogramChannels+i*bins:])
				if i == HOF {
					cell[bins] = max(1-t.stat(slot, corners[q], simd.Moving), 0)
				}
			}
		}
		simd.Root(d, d, 1/(simd.Dot(d, ones[:len(d)])+faint))
	}
	d := Kinds[LMS].Of(row)
	deviation := func(mean, square float32) float32 { return float32(math.Sqrt(float64(max(square-mean*mean, 0)))) }
	for slot := range Slots {
		for block := range blocks {
			u, v := t.stat(slot, block, simd.SumU), t.stat(slot, block, simd.SumV)
			*(*[4]float32)(d[(slot*blocks+block)*4:]) = [4]float32{
				u, v, deviation(u, t.stat(slot, block, simd.SumUU)), deviation(v, t.stat(slot, block, simd.SumVV)),
			}
		}
	}
	// LMS keeps its scale: it is the descriptor that tells speed.
	simd.Root(d, d, 1)
}

var ones = func() (x [128]float32) {
	for i := range x {
		x[i] = 1
	}
	return x
}()
