package classify

import (
	"context"
	"slices"

	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/simd"
)

const (
	// adaptedMargin is the log-odds that an example is brought to. It exceeds the usual
	// calibrated slope, since a taught example is meant to raise its event.
	adaptedMargin = 5
	// adaptCost is the C of the SVMs. It is high because a correction must take hold from one clip.
	adaptCost = 5
	// newLabelBias is the log-odds of a new label, for vectors unlike any of its examples.
	newLabelBias = -3
)

// Adapt returns the classifier nearest to c that fits the examples: its SVMs are
// regularised toward c's weights, not toward zero (Yang, Yan and Hauptmann, 2007).
// Label i is c's label from[i], or is new where that is negative.
//
// The biases stay, so that a correction changes the scores of like vectors only.
func (c *Classifier) Adapt(ctx context.Context, from []int, examples []Example) (*Classifier, error) {
	gram, err := products(ctx, examples, 0)
	if err != nil {
		return nil, err
	}
	out := &Classifier{Weights: make([][]float32, len(from)), Bias: make([]float32, len(from))}
	return out, parallel.Each(ctx, len(from), func(label int) error {
		w, bias := make([]float32, len(c.Weights[0])), float32(newLabelBias)
		if old := from[label]; old >= 0 {
			w, bias = slices.Clone(c.Weights[old]), c.Bias[old]
		}
		decisions := make([]float32, len(examples))
		for i, e := range examples {
			decisions[i] = (simd.Dot(w, e.Vector) + bias) / adaptedMargin
		}
		for i, dual := range solve(gram, examples, decisions, label, Folds, adaptCost) {
			simd.AddScaled(w, examples[i].Vector, adaptedMargin*dual)
		}
		out.Weights[label], out.Bias[label] = w, bias
		return nil
	})
}
