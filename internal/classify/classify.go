// Package classify scores vectors with linear SVMs, one for each label against
// the rest, calibrated so that the scores are probabilities.
package classify

import (
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/simd"
)

// Classifier holds a row of weights and a bias for each label, with the calibration folded in.
type Classifier struct {
	Weights [][]float32
	Bias    []float32
}

// Score returns each label's probability.
func (c *Classifier) Score(vector []float32) []float32 {
	scores := make([]float32, len(c.Bias))
	for label, w := range c.Weights {
		scores[label] = simd.Dot(w, vector) + c.Bias[label]
	}
	softmax(scores)
	return scores
}

func softmax[F float32 | float64](x []F) {
	peak, total := slices.Max(x), F(0)
	for i := range x {
		x[i] = F(math.Exp(float64(x[i] - peak)))
		total += x[i]
	}
	for i := range x {
		x[i] /= total
	}
}
