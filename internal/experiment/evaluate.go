package experiment

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/train"
	"github.com/streamrec/streamrec/stream"
)

// Test scores every clip with a finished model.
func (e *Experiment) Test(ctx context.Context, m *model.Model) (*Report, error) {
	p, err := e.Pipeline(m)
	if err != nil {
		return nil, err
	}
	if unknown := e.Set.Respell(m.Labels); len(unknown) > 0 {
		slog.Warn("the model lacks some of the data's labels, so their clips count as wrong", "labels", unknown)
	}
	pools := make([]pool, len(e.Set.Clips))
	err = e.eachClip(ctx, "testing", func(i int) error { return play(ctx, e.Set, e.Set.Clips[i], e.Mirror, p, pools[i].add) })
	if err != nil {
		return nil, err
	}
	return newReport(e.Set, m.Labels, pools), nil
}

// CrossValidate scores each fold's clips with a model fitted to the other folds alone.
// Data that brings no folds is dealt into so many.
func (e *Experiment) CrossValidate(ctx context.Context, folds int) (*Report, error) {
	t, err := e.newTrainer()
	if err != nil {
		return nil, err
	}
	defer t.store.Close()
	if err := e.Set.AssignFolds(folds, e.Seed); err != nil {
		return nil, err
	}
	tests := make([]*train.Recording, len(t.clips))
	err = e.eachClip(ctx, "reading clips", func(i int) error {
		tests[i] = t.store.Record()
		if !e.Mirror {
			return t.extract(ctx, i, tests[i])
		}
		return cmp.Or(t.extract(ctx, i, nil), play(ctx, e.Set, e.Set.Clips[i], true, t.pipeline, tests[i].Add))
	})
	if err != nil {
		return nil, err
	}
	pools, step := make([]pool, len(tests)), e.begin("folds", len(e.Set.Folds))
	for fold, name := range e.Set.Folds {
		if err := t.testFold(ctx, fold, tests, pools); err != nil {
			return nil, fmt.Errorf("fold %s: %w", name, err)
		}
		step()
	}
	return newReport(e.Set, e.Set.Labels, pools), nil
}

func (t *trainer) testFold(ctx context.Context, fold int, tests []*train.Recording, pools []pool) error {
	var others []train.Clip
	var held []int
	for i, c := range t.Set.Clips {
		if c.Fold == fold {
			held = append(held, i)
		} else {
			others = append(others, t.clips[i])
		}
	}
	m, err := t.fit(ctx, others)
	if err != nil {
		return err
	}
	p, err := t.Pipeline(m)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, len(held), func(j int) error {
		section, err := graph.NewSection[stream.Tracks](p, camera, pools[held[j]].add)
		if err != nil {
			return err
		}
		return cmp.Or(tests[held[j]].Replay(section.Push), section.Close())
	})
}
