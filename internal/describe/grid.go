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
	// squares holds, at each cell's index, the sum of the 2×2 cells that begin there.
	cells, squares    []float32
	quadrants, blocks [len(Sizes)]*simd.Layout
}

// NewGrid returns an empty Grid for planes of a size.
func NewGrid(w, h int) *Grid {
	g := &Grid{Columns: w / simd.Cell, Rows: h / simd.Cell}
	g.stride = (g.Columns + margin) * simd.DescribeChannels
	g.cells = make([]float32, (g.Rows+2*margin+1)*g.stride)
	g.squares = make([]float32, len(g.cells))
	for i, size := range Sizes {
		half := size / 2
		g.blocks[i] = g.layout([]int{-half, -half / 2, 0}, half/2, statChannels)
		g.quadrants[i] = g.layout([]int{-half, 0}, half/2, histogramChannels)
	}
	return g
}

// layout lists, row by row, the side×side squares that begin at each pair of starts.
func (g *Grid) layout(starts []int, side, channels int) *simd.Layout {
	var offsets []int32
	for _, top := range starts {
		for _, left := range starts {
			for i := range side * side {
				offsets = append(offsets, int32(g.index(left+i%side*2, top+i/side*2)-g.index(0, 0)))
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
	for _, changed := range [...][]image.Rectangle{stale, areas} {
		for _, r := range changed {
			for row := r.Min.Y/simd.Cell - 1; row < r.Max.Y/simd.Cell; row++ {
				from, to := g.index(r.Min.X/simd.Cell-1, row), g.index(r.Max.X/simd.Cell, row)
				simd.SumSquare(g.squares[from:to], g.cells[from:], simd.DescribeChannels, g.stride)
			}
		}
	}
}
