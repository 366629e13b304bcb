//go:build !race

// The race detector would make these take many minutes. "make accuracy" runs them.

package experiment_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/stream"
)

func realSet(t *testing.T, name string) *experiment.Experiment {
	t.Helper()
	if os.Getenv("STREAMREC_DATA") == "" {
		t.Skip("STREAMREC_DATA is not set")
	}
	return &experiment.Experiment{
		Set: must(dataset.Read(filepath.Join(os.Getenv("STREAMREC_DATA"), name+".csv")))(t), Seed: 1,
		Pipeline: func(m *model.Model) (*graph.Pipeline, error) {
			return streamrec.Load("", graph.Options{Model: m, NoModel: m == nil})
		},
	}
}

func TestAccuracyByCrossValidation(t *testing.T) {
	for name, least := range map[string]float64{"ut1": 0.91, "ut2": 0.91, "fights": 0.84, "falls": 0.97} {
		t.Run(name, func(t *testing.T) {
			r := must(realSet(t, name).CrossValidate(t.Context(), 0))(t)
			if t.Logf("accuracy %.3f", r.Accuracy); r.Accuracy < least {
				t.Errorf("want at least %g", least)
			}
		})
	}
}

// Each label is taught to the starter from its ten ut1 clips and ten of other actions, and looked for in ut2.
func TestAccuracyOfATaughtLabel(t *testing.T) {
	ut1, starter := realSet(t, "ut1"), must(model.Starter())(t)
	var found, mistaken float64
	for _, label := range ut1.Set.Labels {
		lesson, seen := *ut1, map[string]int{}
		lesson.Set = &dataset.Set{Labels: slices.Sorted(slices.Values([]string{label, stream.Background}))}
		for _, c := range ut1.Set.Clips {
			if seen[c.Label]++; c.Label == label {
				lesson.Set.Clips = append(lesson.Set.Clips, c)
			} else if seen[c.Label] <= 2 {
				c.Label = stream.Background
				lesson.Set.Clips = append(lesson.Set.Clips, c)
			}
		}
		for _, p := range must(realSet(t, "ut2").Test(t.Context(), must(lesson.Teach(t.Context(), starter))(t)))(t).Predictions {
			if p.Predicted == label && p.Label == label {
				found += 1.0 / 6
			} else if p.Predicted == label {
				mistaken += 1.0 / 6
			}
		}
	}
	if t.Logf("found in %.1f of 10, and in %.1f of the other 50", found, mistaken); found < 8 || mistaken > 5 {
		t.Error("want at least 8, and at most 5")
	}
}
