package track

import (
	"image"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
)

const cellPixels = simd.Cell * simd.Cell

const (
	// A seed's cell has at least this share of moving pixels, which change by this many grey levels on average.
	leastMoving = 0.7
	leastChange = 2
	// densest is the most trajectories that one cell starts in a second.
	densest = 10
)

// seed is where a trajectory may start.
type seed struct {
	x, y   float32
	chance float32 // of being chosen
	size   int     // an index of describe.Sizes
}

// seeder holds the scratch space of choose.
type seeder struct{ seeds []seed }

// choose samples the moving cells by their speed, within a budget of seeds a
// second. The draw depends on a cell's distance from the centre line, not on its side.
func (s *seeder) choose(g *describe.Grid, areas []image.Rectangle, step int, budget, dt float32) []seed {
	s.seeds = s.seeds[:0]
	var total float32
	for _, r := range areas {
		for row := r.Min.Y / simd.Cell; row < r.Max.Y/simd.Cell; row++ {
			for column := r.Min.X / simd.Cell; column < r.Max.X/simd.Cell; column++ {
				c := g.Cell(column, row)
				if c[simd.Moving] > leastMoving*cellPixels && c[simd.Change] > leastChange*cellPixels {
					x, y := float32(2*column+1-g.Columns)*simd.Cell/2, float32(2*row+1-g.Rows)*simd.Cell/2
					s.seeds, total = append(s.seeds, seed{x: x, y: y, chance: c[simd.Speed]}), total+c[simd.Speed]
				}
			}
		}
	}
	chosen := s.seeds[:0]
	for _, c := range s.seeds {
		c.chance = min(c.chance*budget*dt/total, densest*dt, 1)
		draw := mix(uint64(step)<<32 ^ uint64(simd.Abs(c.x))<<16 ^ uint64(uint16(int(c.y))))
		if float32(uint32(draw)) < c.chance*(1<<32) {
			c.size = int(draw>>33) % len(describe.Sizes)
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// mix scrambles the bits of x by multiplying and folding.
func mix(x uint64) uint64 {
	for range 3 {
		x *= 0x9E3779B97F4A7C15
		x ^= x >> 32
	}
	return x
}
