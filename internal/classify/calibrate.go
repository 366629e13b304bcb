package classify

import (
	"math"

	"gonum.org/v1/gonum/optimize"
)

const (
	usualSlope  = 3
	slopePrior  = 1
	offsetPrior = 4
)

// calibrate fits softmax(slope·decision + offset) to held-out decision values.
// Priors on the slope's logarithm and on the offsets decide where the examples are few.
func calibrate(examples []Example, decisions [][]float64) (slope float32, offsets []float32) {
	labels := len(decisions[0])
	// x holds the offsets, and then the logarithm of the slope over usualSlope.
	evaluate := func(gradient, x []float64) (loss float64) {
		for k := range x {
			prior := float64(offsetPrior)
			if k == labels {
				prior = slopePrior
			}
			loss, gradient[k] = loss+prior*x[k]*x[k]/2, prior*x[k]
		}
		slope, p := usualSlope*math.Exp(x[labels]), make([]float64, labels)
		for i, e := range examples {
			for label, d := range decisions[i] {
				p[label] = slope*d + x[label]
			}
			softmax(p)
			importance := float64(e.Importance)
			loss -= importance * math.Log(max(p[e.Label], 1e-300))
			p[e.Label]--
			for label, d := range decisions[i] {
				gradient[label] += importance * p[label]
				gradient[labels] += importance * p[label] * slope * d
			}
		}
		return loss
	}
	x, unused := make([]float64, labels+1), make([]float64, labels+1)
	// A line search that stalls near the minimum is an error to gonum, which still returns the best point.
	if best, _ := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 { return evaluate(unused, x) },
		Grad: func(gradient, x []float64) { evaluate(gradient, x) },
	}, x, &optimize.Settings{GradientThreshold: 1e-4}, nil); best != nil {
		x = best.X
	}
	for _, offset := range x[:labels] {
		offsets = append(offsets, float32(offset))
	}
	return float32(usualSlope * math.Exp(x[labels])), offsets
}
