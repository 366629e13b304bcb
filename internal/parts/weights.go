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

// share returns the factor by which the closed v step shrinks u_p, given ‖u_p‖².
func (w *Weights) share(energy float32) float32 {
	if norm := float32(math.Sqrt(float64(energy))); norm > w.Shrink {
		return 1 - w.Shrink/norm
	}
	return 0
}

// Weigh returns a part's weight, and fills evidence with the mean of u_p for each label.
//
// The weight is the floor plus the length of the mean of v_p. Its root mean
// square would do as well for a part whose words agree, but in the mean the
// words of an irrelevant part, which point every way, cancel.
func (w *Weights) Weigh(words []uint16, evidence []float32) float32 {
	clear(evidence)
	var energy, length float32
	for _, word := range words {
		for label, x := range w.Words[int(word)*w.Labels:][:w.Labels] {
			energy, evidence[label] = energy+x*x, evidence[label]+x
		}
	}
	for label := range evidence {
		evidence[label] /= float32(len(words))
		length += evidence[label] * evidence[label]
	}
	return w.Floor + w.share(energy)*float32(math.Sqrt(float64(length)))
}

func (w *Weights) weighAll(h *Hop, perKind int) {
	h.evidence = slices.Grow(h.evidence[:0], len(h.Parts)*w.Labels)[:len(h.Parts)*w.Labels]
	for i := range h.Parts {
		p := &h.Parts[i]
		h.words, p.Evidence = h.AppendWords(h.words[:0], p, perKind), h.evidence[i*w.Labels:][:w.Labels]
		p.Weight = w.Weigh(h.words, p.Evidence)
	}
}

// Relabel returns the weights for other labels: label i is label from[i] of these, or is new where that is negative.
func (w *Weights) Relabel(from []int) *Weights {
	out := &Weights{Labels: len(from), Shrink: w.Shrink, Floor: w.Floor}
	for row := range slices.Chunk(w.Words, w.Labels) {
		for _, label := range from {
			var x float32
			if label >= 0 {
				x = row[label]
			}
			out.Words = append(out.Words, x)
		}
	}
	return out
}
