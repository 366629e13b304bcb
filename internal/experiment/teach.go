package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/train"
	"github.com/streamrec/streamrec/stages"
)

// Teach returns a model that knows the set as well as what base knew. The set
// may have any labels, even one with a single clip; those that base lacks are added.
func (e *Experiment) Teach(ctx context.Context, base *model.Model) (*model.Model, error) {
	set, widened := *e.Set, *e
	set.Clips, set.Labels, widened.Set = slices.Clone(set.Clips), slices.Clone(set.Labels), &set
	set.Labels = slices.Sorted(slices.Values(append(set.Respell(base.Labels), base.Labels...)))
	p, err := e.Pipeline(base)
	if err != nil {
		return nil, err
	}
	options, err := stages.Training(p)
	if err != nil {
		return nil, err
	}
	f, err := widened.extract(ctx, p, false)
	if err != nil {
		return nil, err
	}
	defer f.store.Close()
	clips := make([][]train.Clip, len(set.Clips))
	err = parallel.Each(ctx, len(clips), func(i int) (err error) {
		clips[i], err = flipClip(p, &set, i, f.plain[i], f.store)
		return err
	})
	if err != nil {
		return nil, err
	}
	m, err := train.Teach(ctx, base, slices.Concat(clips...), set.Labels, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", set.Source, err)
	}
	_, err = m.Encode() // gives it its id
	return m, err
}
