package experiment

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Estimate is a value and its 95% confidence interval, for clips taken as independent.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// wilson returns a share of n trials with Wilson's score interval, which stays sound near 100%.
func wilson(share, n float64) Estimate {
	const z = 1.959964
	centre, reach := share+z*z/(2*n), z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	return Estimate{share, max((centre-reach)/(1+z*z/n), 0), min((centre+reach)/(1+z*z/n), 1)}
}

// bootstrap returns a statistic of n weighted clips with its percentile interval.
func bootstrap(n int, random *rand.Rand, statistic func(weights []float64) float64) Estimate {
	values, weights := make([]float64, 1000), make([]float64, n)
	for i := range values {
		clear(weights)
		for range n {
			weights[random.IntN(n)]++
		}
		values[i] = statistic(weights)
	}
	slices.Sort(values)
	return Estimate{statistic(evenly(n)), stat.Quantile(0.025, stat.Empirical, values, nil), stat.Quantile(0.975, stat.Empirical, values, nil)}
}

func evenly(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// ranking lists the predictions by one label's score, from high to low.
type ranking []ranked

type ranked struct {
	index    int
	score    float64
	relevant bool
}

func rank(predictions []Prediction, label string) (r ranking) {
	for i, p := range predictions {
		r = append(r, ranked{i, p.Scores[label], p.shows(label)})
	}
	slices.SortFunc(r, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return r
}

// curvePoint is what one threshold on a score gives.
type curvePoint struct{ recall, precision float64 }

// curve has a point for each distinct score, so that the order of ties does not matter. It is empty if no clip is relevant.
func (r ranking) curve(weights []float64) (points []curvePoint) {
	var found, taken float64
	for i, clip := range r {
		if taken += weights[clip.index]; clip.relevant {
			found += weights[clip.index]
		}
		if taken > 0 && (i+1 == len(r) || r[i+1].score != clip.score) {
			points = append(points, curvePoint{found, found / taken})
		}
	}
	if found == 0 {
		return nil
	}
	for i := range points {
		points[i].recall /= found
	}
	return points
}

// averagePrecision is the area under a curve's steps, with no interpolation.
func averagePrecision(curve []curvePoint) (area float64) {
	recall := 0.0
	for _, p := range curve {
		area, recall = area+(p.recall-recall)*p.precision, p.recall
	}
	return area
}

func (r *Report) figureName() string {
	if r.multiLabel {
		return "mean average precision"
	}
	return "accuracy"
}

// figure returns the set's own measure, with a weight for each prediction.
func (r *Report) figure(weights []float64) float64 {
	var values []float64
	if r.multiLabel {
		for _, ranking := range r.rankings {
			if curve := ranking.curve(weights); curve != nil {
				values = append(values, averagePrecision(curve))
			}
		}
		return stat.Mean(values, nil)
	}
	values = make([]float64, len(weights))
	for i, p := range r.Predictions {
		if p.shows(p.Predicted) {
			values[i] = 1
		}
	}
	return stat.Mean(values, weights)
}

func (r *Report) estimate(random *rand.Rand) Estimate {
	if r.multiLabel {
		return bootstrap(r.Clips, random, r.figure)
	}
	return wilson(r.Accuracy, float64(r.Clips))
}
