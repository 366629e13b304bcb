package streamrec_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// scoreTolerance allows for rounding that differs between the vector kernels.
const scoreTolerance = 0.02

type windowScores struct {
	Seconds float64
	Labels  []string
	// Groups has each group's score for each label.
	Groups [][]float32
}

func TestAReleasedModelGivesTheSameScores(t *testing.T) {
	// The synthetic source draws its frames, so no codec lies between them and the model.
	p, err := streamrec.Parse(`sources: {hall: {type: synthetic, seed: 7, actions: [fight, fall], live: false}}`,
		graph.Options{ModelPath: filepath.Join(released, "small.model"), Log: quiet})
	must(t, err)
	var got []windowScores
	graph.Tap(p, func(s *stream.Scores) error {
		w := windowScores{Seconds: s.Offset.Seconds(), Labels: s.Labels}
		for _, g := range s.Groups {
			w.Groups = append(w.Groups, slices.Clone(g.Scores))
		}
		got = append(got, w)
		return nil
	})
	must(t, p.Run(t.Context()))

	want := readReleased[[]windowScores](t, "scores.json")
	if len(got) != len(want) {
		t.Fatalf("%d windows, want %d", len(got), len(want))
	}
	near := func(a, b []float32) bool {
		return slices.EqualFunc(a, b, func(a, b float32) bool { return math.Abs(float64(a-b)) <= scoreTolerance })
	}
	for i, w := range want {
		if g := got[i]; g.Seconds != w.Seconds || !slices.Equal(g.Labels, w.Labels) || !slices.EqualFunc(g.Groups, w.Groups, near) {
			t.Errorf("window %d is %v, want %v", i, g, w)
		}
	}
}
