package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/train"
	"github.com/streamrec/streamrec/internal/video"
)

// checkFootage reports all the clips that give no frame, so that none of them stops a long run halfway.
func (e *Experiment) checkFootage(ctx context.Context) error {
	const batch = 16 // decoders that one ffmpeg holds at once
	batches := slices.Collect(slices.Chunk(e.Set.Clips, batch))
	faults, step := make([][]error, len(batches)), e.begin("checking clips", len(batches))
	err := parallel.Each(ctx, len(batches), func(b int) error {
		for i, err := range video.Probe(ctx, excerpts(batches[b])) {
			if errors.Is(err, video.ErrNoFFmpeg) {
				return video.ErrNoFFmpeg
			} else if err != nil {
				faults[b] = append(faults[b], atLine(e.Set, batches[b][i], err))
			}
		}
		step()
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(slices.Concat(faults...)...)
}

// atLine starts an error with the clip's line in the manifest, if it has one.
func atLine(set *dataset.Set, c dataset.Clip, err error) error {
	if c.Line == 0 {
		return err
	}
	return fmt.Errorf("%s:%d: %w", set.Source, c.Line, err)
}

// footage holds every clip's trajectories as they are before the flip stage.
type footage struct {
	store *train.Store
	// mirrored is nil unless it was asked for.
	plain, mirrored []*train.Recording
}

// extract reads the clips. The caller closes the footage's store.
func (e *Experiment) extract(ctx context.Context, p *graph.Pipeline, mirror bool) (*footage, error) {
	if err := e.checkFootage(ctx); err != nil {
		return nil, err
	}
	store, err := train.NewStore()
	if err != nil {
		return nil, err
	}
	f := &footage{store: store, plain: make([]*train.Recording, len(e.Set.Clips))}
	if mirror {
		f.mirrored = slices.Clone(f.plain)
	}
	err = e.eachClip(ctx, "reading clips", e.Set.Clips, func(i int, open opener) error {
		f.plain[i] = store.Record()
		if err := play(ctx, e.Set, e.Set.Clips[i], open, false, p, f.plain[i].Add); err != nil || !mirror {
			return err
		}
		f.mirrored[i] = store.Record()
		return play(ctx, e.Set, e.Set.Clips[i], open, true, p, f.mirrored[i].Add)
	})
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return f, nil
}
