// Package experiment trains and tests models on data sets, through the stages of a pipeline.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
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

// play sends a clip through the stages, up to the first that emits *Out.
func play[Out any](ctx context.Context, set *dataset.Set, c dataset.Clip, mirror bool, p *graph.Pipeline, each func(*Out) error) (err error) {
	section, err := graph.NewSection[stream.Frame](p, cmp.Or(c.Camera, camera), each)
	if err != nil {
		return err
	}
	defer func() {
		if err = cmp.Or(err, section.Close()); err != nil && ctx.Err() == nil {
			err = atLine(set, c, err)
		}
	}()
	want := section.Want()
	reader, err := video.Open(ctx, c.File, video.Options{
		Height: want.Height, Rate: want.Rate, Mirror: mirror, Start: c.Start, End: c.End, Cores: runtime.GOMAXPROCS(0) / len(set.Clips),
	})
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
