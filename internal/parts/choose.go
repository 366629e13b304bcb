package parts

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/streamrec/streamrec/internal/parallel"
)

// Choose tries strengths around a given set, fitting on half of the examples' folds
// and testing on the other half, each way round. It returns the strongest
// whose held-out loss is within one standard error of the best.
func Choose(ctx context.Context, examples []Example, words, labels int, around Strengths) (Strengths, error) {
	var halves [2][]Example
	for _, e := range examples {
		halves[e.Fold%2] = append(halves[e.Fold%2], e)
	}
	if len(halves[0]) == 0 || len(halves[1]) == 0 {
		return around, nil
	}
	var candidates []Strengths // the strongest first
	for _, sparsity := range []float32{2, 1, 0.5} {
		for _, groups := range []float32{2, 0.5} {
			candidates = append(candidates, Strengths{sparsity * around.Sparsity, groups * around.Agreement, groups * around.Shrink})
		}
	}
	tests := [2]*problem{newProblem(halves[1], words, labels, around), newProblem(halves[0], words, labels, around)}
	losses := make([][]float64, 2*len(candidates))
	err := parallel.Each(ctx, len(losses), func(job int) error {
		p, test := newProblem(halves[job%2], words, labels, candidates[job/2]), tests[job%2]
		p.solve()
		losses[job] = make([]float64, len(test.x))
		for label, w := range p.w {
			for i := range test.x {
				odds, _ := test.odds(i, label, w)
				losses[job][i] += math.Log1p(odds)
			}
		}
		return nil
	})
	if err != nil {
		return around, err
	}
	var importances []float64
	var clips float64
	for _, e := range slices.Concat(halves[1], halves[0]) {
		importances, clips = append(importances, float64(e.Importance)), clips+float64(e.Importance)
	}
	means, deviations := make([]float64, len(candidates)), make([]float64, len(candidates))
	for i := range candidates {
		means[i], deviations[i] = stat.PopMeanStdDev(slices.Concat(losses[2*i], losses[2*i+1]), importances)
	}
	best := slices.Index(means, slices.Min(means))
	return candidates[slices.IndexFunc(means, func(mean float64) bool { return mean <= means[best]+deviations[best]/math.Sqrt(clips) })], nil
}
