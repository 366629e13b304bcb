package experiment

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"slices"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// opener starts to read one clip.
type opener func(video.Options) (*video.Reader, error)

func excerpts(clips []dataset.Clip) (all []video.Excerpt) {
	for _, c := range clips {
		all = append(all, video.Excerpt{Path: c.File, Start: c.Start, End: c.End})
	}
	return all
}

// eachClip spreads the clips over the cores, in batches that share a decoder.
func (e *Experiment) eachClip(ctx context.Context, phase string, clips []dataset.Clip, job func(i int, open opener) error) error {
	// With fewer batches than this, cores would idle while the last one ends.
	const batchesPerCore = 3
	cores, step := runtime.GOMAXPROCS(0), e.begin(phase, len(clips))
	size := min(max(len(clips)/(batchesPerCore*cores), 1), video.BatchSize)
	batches := slices.Collect(slices.Chunk(clips, size))
	return parallel.Each(ctx, len(batches), func(b int) error {
		batch := video.Batch{Excerpts: excerpts(batches[b])}
		defer batch.Close()
		for i := range batches[b] {
			err := job(b*size+i, func(o video.Options) (*video.Reader, error) {
				o.Cores = cores / len(clips)
				return batch.Open(ctx, i, o)
			})
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			step()
		}
		return nil
	})
}

// play sends a clip through the stages, up to the first that emits *Out.
func play[Out any](ctx context.Context, set *dataset.Set, c dataset.Clip, open opener, mirror bool, p *graph.Pipeline, each func(*Out) error) (err error) {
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
	reader, err := open(video.Options{Height: want.Height, Rate: want.Rate, Mirror: mirror})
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
