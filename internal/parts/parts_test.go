package parts

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/streamrec/streamrec/internal/track"
)

// objective is equation 4 written out, with each v_p at its best for w.
func objective(examples []Example, w [][]float32, s Strengths) (sum float64) {
	words, tokens := len(w[0])-1, 0.0
	for _, e := range examples {
		tokens += float64(len(slices.Concat(e.Parts...)))
	}
	beta := float64(s.Agreement) / tokens
	for _, e := range examples {
		all, counts := slices.Concat(e.Parts...), make([]float64, words)
		for _, word := range all {
			counts[word]++
		}
		for label, weights := range w {
			margin := float64(weights[words]) * biasInput
			for word, count := range counts {
				margin += float64(weights[word]) * math.Sqrt(count/float64(len(all)))
			}
			if e.Label != label {
				margin = -margin
			}
			sum += math.Log1p(math.Exp(-margin)) / float64(len(examples))
		}
		for _, part := range e.Parts {
			var u float64
			for _, word := range part {
				for _, weights := range w {
					u = math.Hypot(u, float64(weights[word]))
				}
			}
			v := max(u-float64(s.Shrink), 0)
			sum += 2*beta*float64(s.Shrink)*v + beta*(u-v)*(u-v)
		}
	}
	for _, weights := range w {
		for _, x := range weights[:words] {
			sum += float64(s.Sparsity) * math.Abs(float64(x))
		}
	}
	return sum
}

const plantedLabels, plantedWords = 3, 40

// planted gives each example one part of its label's four words, and then three parts of words that all labels share.
func planted(seed uint64) (examples []Example) {
	random := rand.New(rand.NewPCG(seed, 1))
	draw := func(first, n int) (part []uint16) {
		for range 10 {
			part = append(part, uint16(first+random.IntN(n)))
		}
		return part
	}
	for i := range 150 {
		label := i % plantedLabels
		examples = append(examples, Example{Label: label, Importance: 1, Fold: i, Parts: [][]uint16{draw(4*label, 4), draw(12, 28), draw(12, 28), draw(12, 28)}})
	}
	return examples
}

var strengths = Strengths{Sparsity: 0.004, Agreement: 0.05, Shrink: 0.5}

func TestTheObjectiveNeverRises(t *testing.T) {
	for seed := range uint64(3) {
		examples := planted(seed)
		p := newProblem(examples, plantedWords, plantedLabels, strengths)
		first := objective(examples, p.w, strengths)
		last := first
		for round := range 12 {
			for label := range plantedLabels {
				p.stepW(label)
			}
			p.stepV()
			now := objective(examples, p.w, strengths)
			if now > last+1e-6 {
				t.Errorf("seed %d, round %d: from %g to %g", seed, round, last, now)
			}
			last = now
		}
		if last > 0.7*first {
			t.Errorf("seed %d: it fell only from %g to %g", seed, first, last)
		}
	}
}

func TestATinyProblemMatchesBruteForce(t *testing.T) {
	examples := []Example{
		{Label: 0, Importance: 1, Parts: [][]uint16{{0, 0}, {1}}},
		{Label: 0, Importance: 1, Parts: [][]uint16{{0}}},
		{Label: 1, Importance: 1, Parts: [][]uint16{{1, 1}, {0}}},
		{Label: 1, Importance: 1, Parts: [][]uint16{{1}, {1, 1}}},
		{Label: 1, Importance: 1, Parts: [][]uint16{{0, 1}}},
	}
	s := Strengths{Sparsity: 0.02, Agreement: 0.1, Shrink: 0.6}
	// With two labels, one's weights are the other's negated.
	best, at := math.Inf(1), [3]float32{}
	for step := float32(0.5); step > 1e-3; step /= 5 {
		centre := at
		for i := range 21 * 21 * 21 {
			w := [3]float32{centre[0] + step*float32(i%21-10), centre[1] + step*float32(i/21%21-10), centre[2] + step*float32(i/441-10)}
			if value := objective(examples, [][]float32{w[:], {-w[0], -w[1], -w[2]}}, s); value < best {
				best, at = value, w
			}
		}
	}
	p := newProblem(examples, 2, 2, s)
	for range 5 {
		p.solve()
	}
	if got := objective(examples, p.w, s); math.Abs(got-best) > 1e-4 {
		t.Errorf("%g at %v, and brute force finds %g at %v", got, p.w[0], best, at)
	}
}

func TestIrrelevantPartsGetTheFloor(t *testing.T) {
	chosen, err := Choose(t.Context(), planted(1), plantedWords, plantedLabels, strengths)
	if err != nil {
		t.Fatal(err)
	}
	w, evidence := Learn(planted(1), plantedWords, plantedLabels, chosen), make([]float32, plantedLabels)
	for _, e := range planted(2) {
		if weight := w.Weigh(e.Parts[0], evidence); weight < 20*w.Floor || slices.Index(evidence, slices.Max(evidence)) != e.Label {
			t.Fatalf("label %d's own part weighs %g over a floor of %g, with evidence %v", e.Label, weight, w.Floor, evidence)
		}
		for _, part := range e.Parts[1:] {
			if weight := w.Weigh(part, evidence); weight != w.Floor {
				t.Fatalf("part %v weighs %g, want the floor of %g", part, weight, w.Floor)
			}
		}
	}
}

func TestChooseBacksAwayFromStrengthsThatLearnNothing(t *testing.T) {
	around := Strengths{Sparsity: 0.04, Agreement: 0.01, Shrink: 0.5}
	if got, err := Choose(t.Context(), planted(1), plantedWords, plantedLabels, around); err != nil || got.Sparsity != around.Sparsity/2 {
		t.Errorf("got %v and error %v, want half the sparsity", got, err)
	}
}

func TestPartsShareAPlaceAndAHeading(t *testing.T) {
	var h Hop
	h.cluster([]track.Trajectory{
		{X: 0.01, U: 1, Mass: 1}, {X: 0.02, U: -1, Mass: 1}, {X: 0.5, U: 1, Mass: 1}, {X: -0.03, Y: 0.02, U: 1, V: 0.5, Mass: 2},
	})
	if len(h.Parts) != 3 || !slices.Equal(h.Parts[0].Members, []int32{0, 3}) || h.Parts[0].Mass != 3 || h.Parts[0].Extent != (Extent{-0.03, 0, 0.01, 0.02}) {
		t.Errorf("got %+v", h.Parts)
	}
}
