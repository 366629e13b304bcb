package flow

import (
	"math"

	"github.com/streamrec/streamrec/internal/simd"
)

const (
	tileSide   = 8 // in pixels of the plane
	tileCells  = tileSide / simd.Cell
	cellPixels = simd.Cell * simd.Cell
)

// A cell has changed when the variance of its difference, in squared grey
// levels, exceeds both leastChange and overNoise times that of the quiet cells.
// Taking the variance leaves out a change of brightness.
const (
	leastChange = 4
	overNoise   = 8
	// mostNoise keeps a picture that moves all over from being taken for noise.
	mostNoise = 100
)

// tiles finds the parts of a plane that are worth the cost of flow.
type tiles struct {
	columns, rows int
	cells         []float32 // from simd.CompareCells
	variance      []float32 // of each cell's difference
	threshold     float32   // the variance above which a cell has changed
	offset        float32   // the change of brightness across the picture
	changed       int       // cells
	active        []bool
}

func newTiles(columns, rows int) *tiles {
	n := columns * rows
	return &tiles{
		columns: columns, rows: rows,
		cells:    make([]float32, n*tileCells*tileCells*simd.CompareChannels),
		variance: make([]float32, n*tileCells*tileCells),
		active:   make([]bool, n),
	}
}

// compare marks the tiles that changed, and returns the summed variance of the cells that did.
func (t *tiles) compare(from, to *simd.Plane) (change float32) {
	simd.CompareCells(t.cells, from, to)
	t.measure()
	clear(t.active)
	t.changed = 0
	columns, rows := t.columns*tileCells, t.rows*tileCells
	for y := range rows {
		for x, variance := range t.variance[y*columns:][:columns] {
			if variance <= t.threshold {
				continue
			}
			change += variance
			t.changed++
			// The flow's window reaches into the neighbouring cells.
			for _, row := range [...]int{max(y-1, 0), min(y+1, rows-1)} {
				line := t.active[row/tileCells*t.columns:]
				line[max(x-1, 0)/tileCells], line[min(x+1, columns-1)/tileCells] = true, true
			}
		}
	}
	return change
}

// measure finds the cells' variances, the noise among them, and the change of brightness.
func (t *tiles) measure() {
	// A float's leading bits are its logarithm, here in quarter octaves.
	// Every few rows are sample enough, and a wider change of brightness is a cut.
	const shift, offsetBins, mostOffset, rowStep = 21, 4, 64, 3
	var noise [1 << (31 - shift)]int32
	var offsets [2*mostOffset*offsetBins + 1]int32
	var lit int32
	for i := range t.variance {
		cell := (*[simd.CompareChannels]float32)(t.cells[i*simd.CompareChannels:])
		mean := cell[simd.Difference] / cellPixels
		t.variance[i] = simd.Abs(cell[simd.DifferenceSquared]/cellPixels - mean*mean)
	}
	for first, columns := 0, t.columns*tileCells; first < len(t.variance); first += rowStep * columns {
		for i := first; i < first+columns; i++ {
			// Masks, black bars and burnt-out areas say nothing of noise or light.
			if cell := (*[simd.CompareChannels]float32)(t.cells[i*simd.CompareChannels:]); cell[simd.TextureX]+cell[simd.TextureY] > 0 {
				noise[math.Float32bits(t.variance[i])>>shift]++
				offsets[min(max(int((cell[simd.Difference]/cellPixels+mostOffset)*offsetBins+0.5), 0), len(offsets)-1)]++
				lit++
			}
		}
	}
	quiet := math.Float32frombits(uint32(rank(noise[:], lit/4)) << shift)
	t.threshold = min(max(leastChange, overNoise*quiet), mostNoise)
	t.offset = 0
	if lit > 0 {
		t.offset = float32(rank(offsets[:], lit/2))/offsetBins - mostOffset
	}
}

// widespread says whether so many of the cells with an edge have changed that the camera may have moved.
func (t *tiles) widespread() bool {
	const leastChanged, edge, share = 20, 100 * cellPixels, 0.5
	if t.changed < leastChanged {
		return false
	}
	var edges, changed float32
	for i, variance := range t.variance {
		if cell := t.cells[i*simd.CompareChannels:]; cell[simd.TextureX]+cell[simd.TextureY] > edge {
			edges++
			if variance > leastChange { // The threshold takes some of a shake for noise.
				changed++
			}
		}
	}
	return changed > share*edges
}

// rank returns the bin of a histogram that holds its n-th value.
func rank(histogram []int32, n int32) int {
	for bin, count := range histogram {
		if n -= count; n < 0 {
			return bin
		}
	}
	return 0
}
