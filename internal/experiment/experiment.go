// Package experiment trains and tests models on data sets, through the stages of a pipeline.
package experiment

import (
	"context"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/model"
)

// Loader returns a pipeline with a model, or with none if that is nil.
type Loader func(*model.Model) (*graph.Pipeline, error)

// Experiment is a data set and a pipeline to put it through.
type Experiment struct {
	Set      *dataset.Set
	Pipeline Loader
	Seed     uint64
	// Mirror swaps left and right in the clips that are tested, but not in those that are trained on.
	Mirror bool
	// Progress, if set, is told of each phase and its number of steps. It
	// returns what to call, from any goroutine, after each step.
	Progress func(phase string, steps int) (step func())
}

// camera is the name under which clips pass through the stages.
const camera = "clip"

// Train fits a model to the whole set.
func (e *Experiment) Train(ctx context.Context) (*model.Model, error) {
	t, err := e.newTrainer(e.Pipeline)
	if err != nil {
		return nil, err
	}
	defer t.forget()
	f, err := e.extract(ctx, t.pipeline, false)
	if err != nil {
		return nil, err
	}
	defer f.store.Close()
	step, all := e.begin("training", 1), make([]int, len(e.Set.Clips))
	for i := range all {
		all[i] = i
	}
	m, err := t.fit(ctx, f, all)
	if err == nil {
		step()
	}
	return m, err
}

func (e *Experiment) begin(phase string, steps int) (step func()) {
	if e.Progress == nil {
		return func() {}
	}
	return e.Progress(phase, steps)
}
