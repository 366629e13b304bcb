package dense

import (
	"image"
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/simd"
)

const (
	spacing = 5
	// quality is the share of the picture's strongest texture that a seed needs.
	quality = 0.001
)

// seedGrid is the places where points may start. They are an even number each
// way, so that they fall on whole pixels and lie symmetrically about the centre.
type seedGrid struct {
	seeds    image.Point
	strength []float32
	textured []bool
}

func newSeedGrid(size image.Point) seedGrid {
	seeds := size.Div(2 * spacing).Mul(2)
	return seedGrid{seeds, make([]float32, seeds.X*seeds.Y), make([]bool, seeds.X*seeds.Y)}
}

func (g *seedGrid) seedPlace(i int) vector {
	return vector{float32(2*(i%g.seeds.X) + 1 - g.seeds.X), float32(2*(i/g.seeds.X) + 1 - g.seeds.Y)}.times(spacing / 2.0)
}

func (g *seedGrid) nearestSeed(p vector) int {
	index := func(x float32, n int) int { return min(max(int(x/spacing+float32(n/2)), 0), n-1) }
	return index(p.y, g.seeds.Y)*g.seeds.X + index(p.x, g.seeds.X)
}

// findTexture marks the seeds by the smaller eigenvalue of the structure tensor over their 3×3 pixels.
func (g *seedGrid) findTexture(picture *simd.Plane) {
	left, top := (picture.W-g.seeds.X*spacing)/2, (picture.H-g.seeds.Y*spacing)/2
	for row := range g.seeds.Y {
		var lines [spacing][]float32
		for y := range spacing {
			lines[y] = picture.Row(top + row*spacing + y)[left:]
		}
		for column := range g.seeds.X {
			var xx, xy, yy float32
			for y := 1; y < spacing-1; y++ {
				at := column * spacing
				above, line, below := lines[y-1][at:at+spacing], lines[y][at:at+spacing], lines[y+1][at:at+spacing]
				for x := 1; x < spacing-1; x++ {
					dx, dy := line[x+1]-line[x-1], below[x]-above[x]
					xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
				}
			}
			g.strength[row*g.seeds.X+column] = xx + yy - float32(math.Sqrt(float64((xx-yy)*(xx-yy)+4*xy*xy)))
		}
	}
	least := max(quality*slices.Max(g.strength), 0)
	for i, strength := range g.strength {
		g.textured[i] = strength > least
	}
}
