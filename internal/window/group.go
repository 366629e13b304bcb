package window

import (
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/fisher"
	"github.com/streamrec/streamrec/internal/parts"
)

// Vector returns the group's weighted Fisher vector, of unit length, in dst's memory.
func (g *Group) Vector(dst []float32, encoders []*fisher.Encoder) []float32 {
	var space [fisher.MaxGaussians]float32
	dst = dst[:0]
	for kind, e := range encoders {
		dst = slices.Grow(dst, e.Size())[:len(dst)+e.Size()]
		sums, counts := dst[len(dst)-e.Size():], space[:len(e.Prior)]
		clear(sums)
		clear(counts)
		for _, m := range g.Members {
			for _, i := range m.Members {
				e.Add(sums, counts, &m.Hop.Codes[kind], int(i), m.Weight)
			}
		}
		e.Finish(sums, counts, float32(1/math.Sqrt(float64(len(encoders)))))
	}
	return dst
}

// Salience returns the group's mass with each part's weight applied.
func (g *Group) Salience() (sum float32) {
	for _, m := range g.Members {
		sum += m.Mass * m.Weight
	}
	return sum
}

// Extent returns the place of the parts that speak most for a label, or of the whole group if none does.
func (g *Group) Extent(label int) parts.Extent {
	// share of the strongest part's support leaves out stray trajectories.
	const share = 0.25
	support := func(m *Member) float32 {
		if m.Evidence == nil {
			return 0
		}
		return max(m.Evidence[label], 0) * m.Weight * float32(math.Sqrt(float64(m.Mass)))
	}
	strongest := g.Members[0]
	for _, m := range g.Members {
		if support(m) > support(strongest) {
			strongest = m
		}
	}
	extent, least := strongest.Extent, share*support(strongest)
	for _, m := range g.Members {
		if support(m) >= least {
			extent = extent.Join(m.Extent)
		}
	}
	return extent
}
