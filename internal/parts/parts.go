// Package parts clusters trajectories into motion parts, and weighs each by how
// much it says about the action (Ni, Moulin, Yang and Yan, Motion Part
// Regularization, 2015).
//
// A trajectory gives one word for each kind of descriptor: its likeliest
// Gaussian. Words are numbered kind after kind.
package parts

import (
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/fisher"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

// Extent is a rectangle in frame heights from the frame's centre.
type Extent struct{ Left, Top, Right, Bottom float32 }

// Join returns the smallest Extent that holds both.
func (e Extent) Join(o Extent) Extent {
	return Extent{min(e.Left, o.Left), min(e.Top, o.Top), max(e.Right, o.Right), max(e.Bottom, o.Bottom)}
}

// Near says whether the gap between the two is less than reach, both across and down.
func (e Extent) Near(o Extent, reach float32) bool {
	return e.Left-o.Right < reach && o.Left-e.Right < reach && e.Top-o.Bottom < reach && o.Top-e.Bottom < reach
}

// Box returns x, y, width and height, as fractions of a frame with a given aspect.
// It adds a border, since trajectories lie inside what moves.
func (e Extent) Box(aspect float32) [4]float32 {
	const border = 0.03
	place := func(x, length float32) float32 { return min(max(x/length+0.5, 0), 1) }
	x, y := place(e.Left-border, aspect), place(e.Top-border, 1)
	return [4]float32{x, y, place(e.Right+border, aspect) - x, place(e.Bottom+border, 1) - y}
}

// Part is a set of trajectories that end in one hop, lie close together and move alike.
type Part struct {
	// Members are indices of the hop's trajectories.
	Members []int32
	Extent  Extent
	Mass    float32
	// Weight multiplies the members' posteriors.
	Weight float32
	// Evidence holds, for each label, the mean learnt weight of the part's words.
	Evidence []float32
}

// Hop holds the parts of one hop.
type Hop struct {
	Parts []Part
	// Codes holds the trajectories' codes, for each kind of descriptor.
	Codes []fisher.Codes
	// Mirror holds the same parts with the codes and weights of the batch's mirrored rows, if it has any.
	Mirror *Hop

	keys     []uint64
	members  []int32
	words    []uint16
	evidence []float32
}

// AppendWords appends the words of a part, given how many each kind has.
func (h *Hop) AppendWords(words []uint16, p *Part, perKind int) []uint16 {
	for kind := range h.Codes {
		for _, i := range p.Members {
			words = append(words, uint16(kind*perKind)+h.Codes[kind].Posteriors[i].Gaussian[0])
		}
	}
	return words
}

// Finder turns trajectories into weighted parts. It is safe for concurrent use.
type Finder struct {
	// Encoders has one for each kind in the batches, all with as many Gaussians.
	Encoders []*fisher.Encoder
	// Weights is nil where all parts weigh the same.
	Weights *Weights
}

// Find replaces out with the parts of a batch.
func (f Finder) Find(out *Hop, batch *track.Batch) {
	if len(batch.Mirrored) == 0 {
		out.Mirror = nil
	} else {
		if out.Mirror == nil {
			out.Mirror = new(Hop)
		}
		f.Find(out.Mirror, &track.Batch{Trajectories: batch.Trajectories, Descriptors: batch.Mirrored, Kinds: batch.Kinds})
	}
	out.cluster(batch.Trajectories)
	if len(out.Parts) == 0 {
		return
	}
	out.Codes = slices.Grow(out.Codes[:0], len(f.Encoders))[:len(f.Encoders)]
	layout := batch.Layout()
	for kind, e := range f.Encoders {
		e.Encode(&out.Codes[kind], batch.Descriptors[layout[kind].Offset:], layout.Width(), len(batch.Trajectories))
	}
	if f.Weights != nil {
		f.Weights.weighAll(out, len(f.Encoders[0].Prior))
	}
}

// side is the size of the squares that trajectories are sorted into, in frame heights.
const side = 1.0 / 6

// cluster joins the trajectories that share a square and one of four headings.
// Unlike a greedy clustering, that does not depend on their order, and so mirrors exactly.
func (h *Hop) cluster(trajectories []track.Trajectory) {
	h.keys, h.members, h.Parts = h.keys[:0], slices.Grow(h.members[:0], len(trajectories)), h.Parts[:0]
	square := func(x float32) uint64 { return uint64(1<<9 + int(math.Round(float64(x/side)))) }
	for i, t := range trajectories {
		heading := uint64(math.Float32bits(t.U) >> 31)
		if simd.Abs(t.V) > simd.Abs(t.U) {
			heading = 2 + uint64(math.Float32bits(t.V)>>31)
		}
		h.keys = append(h.keys, square(t.Y)<<44|square(t.X)<<34|heading<<32|uint64(i))
	}
	slices.Sort(h.keys)
	for j, key := range h.keys {
		t := trajectories[uint32(key)]
		place := Extent{t.X, t.Y, t.X, t.Y}
		if j == 0 || key>>32 != h.keys[j-1]>>32 {
			h.Parts = append(h.Parts, Part{Members: h.members[j:j], Extent: place, Weight: 1})
		}
		p := &h.Parts[len(h.Parts)-1]
		p.Members, p.Extent, p.Mass = append(p.Members, int32(uint32(key))), p.Extent.Join(place), p.Mass+t.Mass
	}
}
