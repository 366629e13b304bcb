package simd

import (
	"image"
	"math"
	"slices"
)

// Cell is the side, in pixels of a plane, of the squares over which channels are summed.
const Cell = 4

// The channels of CompareCells.
const (
	Difference        = iota // to − from
	DifferenceSquared        // its square
	TextureX                 // from's squared gradient along the rows
	TextureY                 // and between them
	CompareChannels
)

// CompareCells fills cells, row by row, from two pictures of which the first is extended.
func CompareCells(cells []float32, from, to *Plane) {
	r, cellStride := from.Bounds(), from.W/Cell*CompareChannels
	requireCells(cells, CompareChannels, cellStride, r)
	compareCells(fitting(r.Dx()), cells, from.pix, to.pix, cellStride, from.area(r, to), from.stride, r.Dx(), r.Dy())
}

func compareCellsGo(cells, from, to []float32, cellStride, at, stride, w, h int) {
	eachCellPixel(cells, CompareChannels, cellStride, at, stride, w, h, func(cell []float32, i int) {
		change := to[i] - from[i]
		x, y := gradient(from, i, stride)
		cell[Difference] += change
		cell[DifferenceSquared] += change * change
		cell[TextureX] += x * x
		cell[TextureY] += y * y
	})
}

// The channels of DescribeCells. Each histogram has eight bins, 45° apart from +x toward +y.
const (
	HOG      = 0  // of the picture's gradient, where it moves
	HOF      = 8  // of the flow
	MBHx     = 16 // of u's gradient
	MBHy     = 24 // of v's gradient
	SumU     = 32
	SumV     = 33
	SumUU    = 34
	SumVV    = 35
	Speed    = 36 // |u| + |v|
	Moving   = 37 // Speed as a share of the speed that counts as moving, at most 1
	Change   = 38 // |to − from|
	Residual = 39 // |warped − from|: the change that the flow does not explain

	DescribeChannels = 40
)

// Motion is the flow (U, V) between two pictures. To is brighter than From by Offset, and Warped is To warped by the flow.
type Motion struct {
	From, To, Warped, U, V *Plane
	Offset                 float32
}

// DescribeCells fills the cells of r. The first of them starts cells, and a
// row of them takes cellStride floats. A speed of moving counts as wholly moving.
func DescribeCells(cells []float32, cellStride int, m *Motion, moving float32, r image.Rectangle) {
	requireCells(cells, DescribeChannels, cellStride, r)
	describeCells(fitting(r.Dx()), cells, m.From.pix, m.To.pix, m.Warped.pix, m.U.pix, m.V.pix, m.Offset, 1/moving,
		cellStride, m.U.area(r, m.V, m.From, m.To, m.Warped), m.U.stride, r.Dx(), r.Dy())
}

func describeCellsGo(cells, from, to, warped, u, v []float32, offset, perMoving float32, cellStride, at, stride, w, h int) {
	eachCellPixel(cells, DescribeChannels, cellStride, at, stride, w, h, func(cell []float32, i int) {
		speed := Abs(u[i]) + Abs(v[i])
		moving := min(speed*perMoving, 1)
		x, y := gradient(from, i, stride)
		addDirection(cell[HOG:], x*moving, y*moving)
		addDirection(cell[HOF:], u[i], v[i])
		x, y = gradient(u, i, stride)
		addDirection(cell[MBHx:], x, y)
		x, y = gradient(v, i, stride)
		addDirection(cell[MBHy:], x, y)
		cell[SumU] += u[i]
		cell[SumV] += v[i]
		cell[SumUU] += u[i] * u[i]
		cell[SumVV] += v[i] * v[i]
		cell[Speed] += speed
		cell[Moving] += moving
		cell[Change] += Abs(from[i] + offset - to[i])
		cell[Residual] += Abs(from[i] + offset - warped[i])
	})
}

// addDirection writes (x, y) as the sum of its two nearest bin directions,
// which interpolates between the bins with no angle computed.
func addDirection(bins []float32, x, y float32) {
	horizontal, vertical := int(math.Float32bits(x)>>31), int(math.Float32bits(y)>>31)
	x, y = Abs(x), Abs(y)
	axis := 4 * horizontal
	if x < y {
		axis, x, y = 2+4*vertical, y, x
	}
	bins[axis] += x - y
	bins[1+2*(horizontal^vertical)+4*vertical] += math.Sqrt2 * y
}

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func requireCells(cells []float32, channels, cellStride int, r image.Rectangle) {
	require((r.Dx()|r.Dy())%Cell == 0 && cellStride > 0 && len(cells) >= (r.Dy()/Cell-1)*cellStride+r.Dx()/Cell*channels)
}

func eachCellPixel(cells []float32, channels, cellStride, at, stride, w, h int, add func(cell []float32, i int)) {
	for y := range h {
		row := cells[y/Cell*cellStride:][:w/Cell*channels]
		if y%Cell == 0 {
			clear(row)
		}
		for x := range w {
			add(row[x/Cell*channels:], at+y*stride+x)
		}
	}
}

// Layout lists groups of cells around a place, for SumCells.
type Layout struct {
	offsets                    []int32
	group, channels, low, high int
}

// NewLayout takes each cell's distance in floats from the place, group after
// group. A group has one cell or four, and so many channels of each cell are read.
func NewLayout(offsets []int32, group, channels int) *Layout {
	require((group == 1 || group == 4) && len(offsets)%group == 0)
	return &Layout{offsets, group, channels, int(slices.Min(offsets)), int(slices.Max(offsets)) + channels}
}

// SumCells adds to dst, group after group, the weighted sums of the cells that lie around index at.
func SumCells(dst, cells []float32, at int, l *Layout, weight float32) {
	require(at+l.low >= 0 && at+l.high <= len(cells) && len(dst)*l.group == len(l.offsets)*l.channels)
	if l.group == 1 {
		sumCells1(dividing(l.channels), dst, cells, l.offsets, weight, at, l.channels)
	} else {
		sumCells4(dividing(l.channels), dst, cells, l.offsets, weight, at, l.channels)
	}
}

func sumCells1Go(dst, cells []float32, offsets []int32, weight float32, at, channels int) {
	sumCellsGo(dst, cells, offsets, weight, at, 1, channels)
}

func sumCells4Go(dst, cells []float32, offsets []int32, weight float32, at, channels int) {
	sumCellsGo(dst, cells, offsets, weight, at, 4, channels)
}

func sumCellsGo(dst, cells []float32, offsets []int32, weight float32, at, group, channels int) {
	for i, offset := range offsets {
		addScaledGo(dst[i/group*channels:][:channels], cells[at+int(offset):], weight)
	}
}
