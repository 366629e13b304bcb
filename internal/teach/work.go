package teach

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/model"
)

// The models in a job's folder.
const (
	baseFile = "base.model"
	oldFile  = "old.model"
	newFile  = "new.model"
)

// holdEvery is how many of a label's clips give one that is held out.
const holdEvery = 3

// Progress is how far a job has come. Work writes one to a line.
type Progress struct {
	Phase string `json:"phase"`
	Step  int    `json:"step"`
	Steps int    `json:"steps"`
	// HeldOut compares the old model with one that was taught without these clips.
	// Taught compares it with the new model, on the clips that this was taught.
	HeldOut []Tally `json:"held_out"`
	Taught  []Tally `json:"taught"`
}

// Tally counts a label's clips, and those that each model gets right.
type Tally struct {
	Label string `json:"label"`
	Clips int    `json:"clips"`
	Old   int    `json:"old"`
	New   int    `json:"new"`
}

// Work does a job, in the child process that Trainer starts on its folder.
func Work(ctx context.Context, dir string, progress io.Writer) error {
	set, err := dataset.Read(filepath.Join(dir, Manifest))
	if err != nil {
		return err
	}
	base, err := model.Load(filepath.Join(dir, baseFile))
	if err != nil {
		return err
	}
	old, err := model.Load(filepath.Join(dir, oldFile))
	if err != nil {
		return err
	}
	set.Respell(base.Labels)
	w := &worker{base: base, old: old, out: json.NewEncoder(progress)}

	var result Progress
	if rest, held := holdOut(set); len(held.Clips) > 0 {
		if _, result.HeldOut, err = w.compare(ctx, "trial: ", rest, held); err != nil {
			return err
		}
	}
	taught, tallies, err := w.compare(ctx, "", set, set)
	if err != nil {
		return err
	}
	if err := taught.Save(filepath.Join(dir, newFile)); err != nil {
		return err
	}
	result.Taught = tallies
	return w.out.Encode(result)
}

// holdOut leaves every label its first clip to learn from.
func holdOut(set *dataset.Set) (rest, held *dataset.Set) {
	rest, held = &dataset.Set{Source: set.Source, Labels: set.Labels}, &dataset.Set{Source: set.Source}
	seen := map[string]int{}
	for _, c := range set.Clips {
		if seen[c.Label]%holdEvery == 1 {
			held.Clips, held.Labels = append(held.Clips, c), append(held.Labels, c.Label)
		} else {
			rest.Clips = append(rest.Clips, c)
		}
		seen[c.Label]++
	}
	held.Labels = slices.Compact(slices.Sorted(slices.Values(held.Labels)))
	return rest, held
}

type worker struct {
	base, old *model.Model
	mu        sync.Mutex
	out       *json.Encoder
}

// compare teaches one set, and tests the result and the old model on another.
func (w *worker) compare(ctx context.Context, prefix string, learn, test *dataset.Set) (*model.Model, []Tally, error) {
	taught, err := w.experiment(prefix, learn).Teach(ctx, w.base)
	if err != nil {
		return nil, nil, err
	}
	before, err := w.experiment(prefix+"old model: ", test).Test(ctx, w.old)
	if err != nil {
		return nil, nil, err
	}
	after, err := w.experiment(prefix+"new model: ", test).Test(ctx, taught)
	if err != nil {
		return nil, nil, err
	}
	tallies := make([]Tally, len(test.Labels))
	for i, c := range test.Clips {
		t := &tallies[slices.Index(test.Labels, c.Label)]
		t.Label, t.Clips = c.Label, t.Clips+1
		if p := before.Predictions[i]; p.Predicted == p.Label {
			t.Old++
		}
		if p := after.Predictions[i]; p.Predicted == p.Label {
			t.New++
		}
	}
	return taught, tallies, nil
}

func (w *worker) experiment(prefix string, set *dataset.Set) *experiment.Experiment {
	return &experiment.Experiment{
		Set: set, Seed: 1,
		// A model brings its own feature settings, and the site's masks belong to other pictures.
		Pipeline: func(m *model.Model) (*graph.Pipeline, error) {
			return streamrec.Load("", graph.Options{Model: m, NoModel: m == nil})
		},
		Progress: func(phase string, steps int) func() {
			p := Progress{Phase: prefix + phase, Step: -1, Steps: steps}
			step := func() {
				w.mu.Lock()
				defer w.mu.Unlock()
				p.Step++
				_ = w.out.Encode(p) // the result's write reports a broken pipe
			}
			step()
			return step
		},
	}
}
