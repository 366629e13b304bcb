package classify

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/streamrec/streamrec/internal/simd"
)

// cloud draws n vectors of about unit length, which lie so far along one axis.
func cloud(seed uint64, n, label, axis int, far float32) (examples []Example) {
	random := rand.New(rand.NewPCG(seed, uint64(axis)))
	for i := range n {
		v := make([]float32, 100)
		for j := range v {
			v[j] = 0.08 * float32(random.NormFloat64())
		}
		v[axis] += far
		examples = append(examples, Example{Vector: v, Label: label, Importance: 1, Fold: i % Folds})
	}
	return examples
}

func fit(t *testing.T, labels int, clouds ...[]Example) *Classifier {
	t.Helper()
	c, err := Fit(t.Context(), slices.Concat(clouds...), labels, 1)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// judge returns the share of examples that c gets right, and its mean confidence.
func judge(c *Classifier, examples []Example) (right, confidence float64) {
	for _, e := range examples {
		scores := c.Score(e.Vector)
		confidence += float64(slices.Max(scores)) / float64(len(examples))
		if scores[e.Label] == slices.Max(scores) {
			right += 1 / float64(len(examples))
		}
	}
	return right, confidence
}

func TestScoresAreAsSureAsTheyAreRight(t *testing.T) {
	for far, leastRight := range map[float32]float64{0: 0.25, 0.15: 0.65, 0.6: 0.99} {
		c := fit(t, 3, cloud(1, 100, 0, 0, far), cloud(1, 100, 1, 1, far), cloud(1, 100, 2, 2, far))
		right, confidence := judge(c, slices.Concat(cloud(2, 300, 0, 0, far), cloud(2, 300, 1, 1, far), cloud(2, 300, 2, 2, far)))
		if right < leastRight || math.Abs(right-confidence) > 0.08 {
			t.Errorf("clouds %g apart: %.2f right, with confidence %.2f", far, right, confidence)
		}
	}
}

func TestSolveMeetsTheConditionsOfTheOptimum(t *testing.T) {
	const cost = 2
	examples := slices.Concat(cloud(1, 40, 0, 0, 0.5), cloud(1, 40, 1, 1, 0.5))
	gram, err := products(t.Context(), examples, biasInput)
	if err != nil {
		t.Fatal(err)
	}
	decisions := make([]float32, len(examples))
	dual := solve(gram, examples, decisions, 0, 3, cost)
	for i, e := range examples {
		y := float32(1 - 2*e.Label)
		want := 2 * cost * max(1-y*simd.Dot(gram[i], dual), 0)
		if e.Fold == 3 {
			want = 0
		}
		if simd.Abs(y*dual[i]-want) > 0.1 {
			t.Errorf("example %d of fold %d: α is %g, want %g", i, e.Fold, y*dual[i], want)
		}
	}
}

func TestAdaptLearnsALabelAndKeepsTheOld(t *testing.T) {
	base := fit(t, 2, cloud(1, 50, 0, 0, 0.6), cloud(1, 50, 1, 1, 0.6))
	c, err := base.Adapt(t.Context(), []int{0, -1, 1}, cloud(1, 8, 1, 2, 0.6))
	if err != nil {
		t.Fatal(err)
	}
	for label, axis := range []int{0, 2, 1} {
		if right, _ := judge(c, cloud(2, 100, label, axis, 0.6)); right < 0.95 {
			t.Errorf("label %d: %.2f right", label, right)
		}
	}
}
