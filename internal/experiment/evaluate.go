package experiment

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/train"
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
	if err := e.checkFootage(ctx); err != nil {
		return nil, err
	}
	tests := make([]test, len(e.Set.Clips))
	err = e.eachClip(ctx, "testing", e.Set.Clips, func(i int, open opener) error {
		tests[i].clip = i
		return play(ctx, e.Set, e.Set.Clips[i], open, e.Mirror, p, tests[i].add)
	})
	if err != nil {
		return nil, err
	}
	return newReport(e.Set, m.Labels, tests), nil
}

// CrossValidate scores each fold's clips with a model fitted to the other folds alone, or follows the set's published splits.
// Data that brings neither is dealt into so many folds.
func (e *Experiment) CrossValidate(ctx context.Context, folds int) (*Report, error) {
	results, err := e.validate(ctx, folds, []Variant{{Pipeline: e.Pipeline}}, !e.Mirror)
	if err != nil {
		return nil, err
	}
	return cmp.Or(results[0].Mirrored, results[0].Report), nil
}

// validate reports on the plain clips if asked, and with Mirror on the mirrored ones.
func (e *Experiment) validate(ctx context.Context, folds int, variants []Variant, plain bool) (results []Result, err error) {
	trainers := make([]*trainer, len(variants))
	for i, v := range variants {
		if trainers[i], err = e.newTrainer(v.Pipeline); err != nil {
			return nil, err
		}
	}
	if err := e.Set.AssignFolds(folds, e.Seed); err != nil {
		return nil, err
	}
	f, err := e.extract(ctx, trainers[0].pipeline, e.Mirror)
	if err != nil {
		return nil, err
	}
	defer f.store.Close()
	views := [2][]*train.Recording{nil, f.mirrored}
	if plain {
		views[0] = f.plain
	}
	for i, t := range trainers {
		phase := strings.TrimSpace("folds " + variants[i].Name)
		reports, err := t.validate(ctx, f, views, e.begin(phase, len(e.Set.Splits)))
		if err != nil && len(variants) > 1 {
			err = fmt.Errorf("%s: %w", variants[i].Name, err)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, Result{Name: variants[i].Name, Report: reports[0], Mirrored: reports[1]})
	}
	return results, nil
}

// validate fits a model for each split, and reports on each view of the clips that is not nil.
func (t *trainer) validate(ctx context.Context, f *footage, views [2][]*train.Recording, step func()) (reports [2]*Report, err error) {
	defer t.forget()
	var tests [2][]test
	for _, split := range t.Set.Splits {
		m, err := t.fit(ctx, f, split.Train)
		for v, view := range views {
			if err == nil && view != nil {
				tests[v], err = t.test(ctx, tests[v], m, view, split)
			}
		}
		if err != nil {
			return reports, fmt.Errorf("fold %s: %w", split.Name, err)
		}
		step()
	}
	for v := range views {
		if slices.SortStableFunc(tests[v], func(a, b test) int { return a.clip - b.clip }); tests[v] != nil {
			reports[v] = newReport(t.Set, t.Set.Labels, tests[v])
		}
	}
	return reports, nil
}

// test appends the results of a split's test clips.
func (t *trainer) test(ctx context.Context, done []test, m *model.Model, view []*train.Recording, split dataset.Split) ([]test, error) {
	p, err := t.load(m)
	if err != nil {
		return nil, err
	}
	tests := make([]test, len(split.Test))
	err = parallel.Each(ctx, len(tests), func(j int) error {
		tests[j].clip, tests[j].split = split.Test[j], split.Name
		return resume(view[split.Test[j]], p, tests[j].add)
	})
	return append(done, tests...), err
}
