package classify

import (
	"context"
	"math/rand/v2"

	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/simd"
)

// Example is a labelled vector.
type Example struct {
	Vector []float32
	Label  int
	// Importance multiplies its loss.
	Importance float32
	// Fold keeps examples that are alike together when some are held out to calibrate.
	Fold int
}

// Folds is the number of folds that calibration uses.
const Folds = 5

// biasInput is the square of the constant input whose weight is the bias.
const biasInput = 1

// Fit trains and calibrates a Classifier. cost is the SVM's C for an example of importance one.
func Fit(ctx context.Context, examples []Example, labels int, cost float32) (*Classifier, error) {
	gram, err := products(ctx, examples, biasInput)
	if err != nil {
		return nil, err
	}
	c := &Classifier{Weights: make([][]float32, labels), Bias: make([]float32, labels)}
	heldOut := make([][]float64, len(examples))
	for i := range heldOut {
		heldOut[i] = make([]float64, labels)
	}
	err = parallel.Each(ctx, labels*(Folds+1), func(job int) error {
		label, fold := job%labels, job/labels
		decisions := make([]float32, len(examples))
		dual := solve(gram, examples, decisions, label, fold, cost)
		if fold == Folds { // holds nothing out
			c.Weights[label] = make([]float32, len(examples[0].Vector))
			for i, e := range examples {
				simd.AddScaled(c.Weights[label], e.Vector, dual[i])
				c.Bias[label] += dual[i] * biasInput
			}
		}
		for i, e := range examples {
			if e.Fold == fold {
				heldOut[i][label] = float64(decisions[i])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slope, offsets := calibrate(examples, heldOut)
	for label, w := range c.Weights {
		simd.AddScaled(w, w, slope-1)
		c.Bias[label] = slope*c.Bias[label] + offsets[label]
	}
	return c, nil
}

// products returns the inner products of all pairs, plus bias. The vectors are far longer
// than they are many, so every label and fold is solved from this one matrix.
func products(ctx context.Context, examples []Example, bias float32) ([][]float32, error) {
	// A block of vectors, a slice at a time, stays in the cache while the others pass.
	const block, slice = 32, 2048
	n, size := len(examples), len(examples[0].Vector)
	gram := make([][]float32, n)
	for i := range gram {
		gram[i] = make([]float32, n)
	}
	err := parallel.Each(ctx, (n+block-1)/block, func(b int) error {
		for from := 0; from < size; from += slice {
			to := min(from+slice, size)
			for i := b * block; i < n; i++ {
				for j := b * block; j < min((b+1)*block, i+1); j++ {
					gram[i][j] += simd.Dot(examples[i].Vector[from:to], examples[j].Vector[from:to])
				}
			}
		}
		return nil
	})
	for i := range gram {
		for j := range i + 1 {
			gram[i][j] += bias
			gram[j][i] = gram[i][j]
		}
	}
	return gram, err
}

// solve trains one label's SVM with the squared hinge loss, on the examples outside
// a fold, by dual coordinate descent (Hsieh et al., 2008). It adds
// to the decision value that each example starts with, and returns each one's αy.
func solve(gram [][]float32, examples []Example, decisions []float32, label, fold int, cost float32) []float32 {
	const tolerance, mostPasses = 1e-2, 200
	dual := make([]float32, len(gram))
	random := rand.New(rand.NewPCG(uint64(label), uint64(fold)))
	for range mostPasses {
		var worst float32
		for _, i := range random.Perm(len(gram)) {
			if examples[i].Fold == fold {
				continue
			}
			y, ridge := float32(-1), 1/(2*cost*examples[i].Importance)
			if examples[i].Label == label {
				y = 1
			}
			alpha, curvature := y*dual[i], gram[i][i]+ridge
			step := max(-alpha, (1-y*decisions[i]-ridge*alpha)/curvature)
			if step != 0 {
				dual[i] += y * step
				simd.AddScaled(decisions, gram[i], y*step)
				worst = max(worst, simd.Abs(step)*curvature)
			}
		}
		if worst < tolerance {
			break
		}
	}
	return dual
}
