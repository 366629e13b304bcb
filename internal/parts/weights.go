package parts

import (
	"math"
	"slices"
)

// Weights is the solution of equation 4, which weighs the parts of any later video.
type Weights struct {
	Labels int
	// Words is w: a row for each word, with its weight for each label.
	Words []float32
	// Shrink is λ_gl / 2β, and Floor is the weight of a part that says nothing.
	Shrink, Floor float32
}

// energy returns a word's squared norm across the labels.
func (w *Weights) energy(word int) (sum float32) {
	for _, x := range w.Words[word*w.Labels:][:w.Labels] {
		sum += x * x
	}
	return sum
}

// norm returns ‖v_p‖ after the closed v step, from ‖u_p‖².
func (w *Weights) norm(energy float32) float32 {
	return max(float32(math.Sqrt(float64(energy)))-w.Shrink, 0)
}

// weight returns ‖v_p‖/√n_p plus the floor, for a part of n words.
func (w *Weights) weight(energy float32, n int) float32 {
	return w.norm(energy)/float32(math.Sqrt(float64(n))) + w.Floor
}

func (w *Weights) weigh(h *Hop, perKind int) {
	h.evidence = slices.Grow(h.evidence[:0], len(h.Parts)*w.Labels)[:len(h.Parts)*w.Labels]
	clear(h.evidence)
	for i := range h.Parts {
		p := &h.Parts[i]
		p.Evidence = h.evidence[i*w.Labels:][:w.Labels]
		n, energy := len(p.Members)*len(h.Codes), float32(0)
		for word := range h.Words(p, perKind) {
			energy += w.energy(word)
			for label := range p.Evidence {
				p.Evidence[label] += w.Words[word*w.Labels+label] / float32(n)
			}
		}
		p.Weight = w.weight(energy, n)
	}
}
