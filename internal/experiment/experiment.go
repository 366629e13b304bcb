// Package experiment trains and tests models on data sets, through the stages of a pipeline.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/train"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

// Experiment is a data set and a pipeline to put it through.
type Experiment struct {
	Set *dataset.Set
	// Pipeline returns the pipeline with a model, or with none if that is nil.
	Pipeline func(*model.Model) (*graph.Pipeline, error)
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
	t, err := e.newTrainer()
	if err != nil {
		return nil, err
	}
	defer t.store.Close()
	if err := e.eachClip(ctx, "reading clips", func(i int) error { return t.extract(ctx, i, nil) }); err != nil {
		return nil, err
	}
	step := e.begin("training", 1)
	m, err := t.fit(ctx, t.clips)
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

func (e *Experiment) eachClip(ctx context.Context, phase string, job func(i int) error) error {
	step := e.begin(phase, len(e.Set.Clips))
	return parallel.Each(ctx, len(e.Set.Clips), func(i int) error {
		if err := job(i); err != nil {
			return err
		}
		step()
		return nil
	})
}

// trainer holds the trajectories of a set's clips, as the parts stage gets them.
type trainer struct {
	*Experiment
	pipeline *graph.Pipeline
	options  train.Options
	store    *train.Store
	clips    []train.Clip
}

func (e *Experiment) newTrainer() (t *trainer, err error) {
	t = &trainer{Experiment: e, clips: make([]train.Clip, len(e.Set.Clips))}
	if t.pipeline, err = e.Pipeline(nil); err != nil {
		return nil, err
	}
	if t.options, err = stages.Training(t.pipeline); err != nil {
		return nil, err
	}
	if err = e.Set.CheckTrainable(); err != nil {
		return nil, err
	}
	t.options.Seed = e.Seed
	t.store, err = train.NewStore()
	return t, err
}

// extract readies clip i for training. If raw is not nil, it gets the trajectories as they were before the flip.
func (t *trainer) extract(ctx context.Context, i int, raw *train.Recording) error {
	c := t.Set.Clips[i]
	t.clips[i] = train.Clip{Recording: t.store.Record(), Label: slices.Index(t.Set.Labels, c.Label), Group: c.Group}
	flip, err := graph.NewSection[stream.Tracks](t.pipeline, camera, t.clips[i].Add)
	if err != nil {
		return err
	}
	err = play(ctx, t.Set, c, false, t.pipeline, func(tracks *stream.Tracks) error {
		if raw != nil {
			if err := raw.Add(tracks); err != nil {
				return err
			}
		}
		return flip.Push(tracks)
	})
	return cmp.Or(err, flip.Close())
}

func (t *trainer) fit(ctx context.Context, clips []train.Clip) (*model.Model, error) {
	m, err := train.Fit(ctx, clips, t.Set.Labels, t.options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Set.Source, err)
	}
	m.Settings = t.pipeline.FeatureSettings()
	_, err = m.Encode() // gives it its id
	return m, err
}

// play sends a clip through the stages, up to the first that emits *Out.
func play[Out any](ctx context.Context, set *dataset.Set, c dataset.Clip, mirror bool, p *graph.Pipeline, each func(*Out) error) (err error) {
	section, err := graph.NewSection[stream.Frame](p, cmp.Or(c.Camera, camera), each)
	if err != nil {
		return err
	}
	defer func() {
		if err = cmp.Or(err, section.Close()); err != nil && c.Line > 0 && ctx.Err() == nil {
			err = fmt.Errorf("%s:%d: %w", set.Source, c.Line, err)
		}
	}()
	want := section.Want()
	reader, err := video.Open(ctx, c.File, video.Options{Height: want.Height, Rate: want.Rate, Mirror: mirror, Start: c.Start, End: c.End})
	if err != nil {
		return err
	}
	defer reader.Close()
	for err == nil {
		f := stream.NewFrame(0, 0)
		if err = reader.Read(f); err == nil {
			f.Camera = camera
			err = section.Push(f)
		}
		f.Release()
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if faults := reader.Faults(); faults != "" {
		slog.Warn("the clip has faults", "clip", set.Place(c), "faults", faults)
	}
	return nil
}
