package describe

import (
	"image"

	"github.com/streamrec/streamrec/internal/simd"
)

// Sizes are the sides of the tubes, in cells.
var Sizes = [...]int{4, 8}

// margin is the reach of the largest tube. The cells out there stay zero.
const margin = 4

// movingSpeed is the speed from which a pixel counts as wholly moving.
const movingSpeed = 0.4

// Grid holds one frame's histograms and statistics, summed over cells.
type Grid struct {
	Columns, Rows int
	stride        int
	cells         []float32
	quadrants     [len(Sizes)]*simd.Layout
	blocks        [len(Sizes)]*simd.Layout
}

// NewGrid returns an empty Grid for planes of a size.
func NewGrid(w, h int) *Grid {
	g := &Grid{Columns: w / simd.Cell, Rows: h / simd.Cell}
	g.stride = (g.Columns + margin) * simd.DescribeChannels
	g.cells = make([]float32, (g.Rows+2*margin+1)*g.stride)
	for i, size := range Sizes {
		half := size / 2
		g.blocks[i] = g.layout([]int{-half, -half / 2, 0}, half, statChannels)
		g.quadrants[i] = g.layout([]int{-size / 2, 0}, size/2, histogramChannels)
	}
	return g
}

// layout lists, row by row, the squares of cells that begin at each pair of starts.
func (g *Grid) layout(starts []int, side, channels int) *simd.Layout {
	var offsets []int32
	for _, top := range starts {
		for _, left := range starts {
			for i := range side * side {
				offsets = append(offsets, int32(g.index(left+i%side, top+i/side)-g.index(0, 0)))
			}
		}
	}
	return simd.NewLayout(offsets, side*side, channels)
}

func (g *Grid) index(column, row int) int {
	return (row+margin)*g.stride + (column+margin)*simd.DescribeChannels
}

// Cell returns the channels of one cell.
func (g *Grid) Cell(column, row int) *[simd.DescribeChannels]float32 {
	return (*[simd.DescribeChannels]float32)(g.cells[g.index(column, row):])
}

// Update describes the areas that move, and empties the stale ones.
func (g *Grid) Update(m *simd.Motion, areas, stale []image.Rectangle) {
	for _, r := range stale {
		for row := r.Min.Y / simd.Cell; row < r.Max.Y/simd.Cell; row++ {
			clear(g.cells[g.index(r.Min.X/simd.Cell, row):g.index(r.Max.X/simd.Cell, row)])
		}
	}
	for _, r := range areas {
		simd.DescribeCells(g.cells[g.index(r.Min.X/simd.Cell, r.Min.Y/simd.Cell):], g.stride, m, movingSpeed, r)
	}
}
