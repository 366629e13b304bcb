package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/track"
	"github.com/streamrec/streamrec/internal/train"
	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

// trainer fits the models of one pipeline to parts of one footage.
type trainer struct {
	*Experiment
	stages.Description
	load     Loader
	pipeline *graph.Pipeline
	options  train.Options

	store   *train.Store
	flipped map[int][]train.Clip // by clip: what the parts stage gets of it
}

// newTrainer finds what is wrong with a pipeline, or with the set, before any clip is read.
func (e *Experiment) newTrainer(load Loader) (t *trainer, err error) {
	t = &trainer{Experiment: e, load: load}
	if t.pipeline, err = load(nil); err != nil {
		return nil, err
	}
	if t.options, err = stages.Training(t.pipeline); err != nil {
		return nil, err
	}
	if t.Description, err = stages.Describing(t.pipeline); err != nil {
		return nil, err
	}
	t.options.Seed = e.Seed
	return t, e.Set.CheckTrainable()
}

// forget frees the flipped clips.
func (t *trainer) forget() {
	if t.store != nil {
		_ = t.store.Close() // Its file has no name, so nothing can be lost.
	}
	t.store, t.flipped = nil, nil
}

// fit learns everything from the given clips alone.
func (t *trainer) fit(ctx context.Context, f *footage, members []int) (m *model.Model, err error) {
	forms := t.Choice.Forms
	if t.Learns {
		t.forget()
		if forms, err = t.learn(ctx, f.plain, members); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Set.Source, err)
		}
	}
	clips, err := t.flip(ctx, f.plain, members, forms)
	if err != nil {
		return nil, err
	}
	if m, err = train.Fit(ctx, clips, t.Set.Labels, t.options); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Set.Source, err)
	}
	m.Settings, m.Forms, m.Nets, m.MirrorPass = t.pipeline.FeatureSettings(), forms, t.Nets, t.MirrorPass
	_, err = m.Encode() // gives it its id
	return m, err
}

// learn fits the invariant forms to an even sample of the clips' trajectories.
func (t *trainer) learn(ctx context.Context, recordings []*train.Recording, members []int) (map[string]*flip.Form, error) {
	const mostPairs = 12000
	total, seen := 0, 0
	for _, i := range members {
		total += recordings[i].Trajectories
	}
	if total == 0 {
		return nil, errors.New("nothing moves in the clips")
	}
	var sample track.Batch
	for _, i := range members {
		err := recordings[i].Replay(func(b *stream.Tracks) error {
			for row, trajectory := range b.Trajectories {
				if seen++; len(sample.Trajectories)*total >= seen*mostPairs {
					continue
				}
				sample.Kinds = b.Kinds
				width := copy(sample.Add(trajectory, nil), b.Row(row))
				if len(b.Mirrored) > 0 {
					sample.Mirrored = append(sample.Mirrored, b.Mirrored[row*width:][:width]...)
				}
			}
			return context.Cause(ctx)
		})
		if err != nil {
			return nil, err
		}
	}
	var kinds []describe.Kind
	var methods []flip.Method
	for kind, method := range t.Choice.Each(sample.Layout()) {
		if method.Learns() {
			kinds, methods = append(kinds, kind), append(methods, method)
		}
	}
	found, forms := make([]*flip.Form, len(kinds)), maps.Clone(t.Choice.Forms)
	err := parallel.Each(ctx, len(kinds), func(i int) (err error) {
		found[i], err = flip.Fit(methods[i], kinds[i], &sample)
		return err
	})
	for i, kind := range kinds {
		forms[kind.Name] = found[i]
	}
	return forms, err
}

// flip returns clips as the parts stage gets them. Each passes the stages before that only once.
func (t *trainer) flip(ctx context.Context, recordings []*train.Recording, members []int, forms map[string]*flip.Form) (clips []train.Clip, err error) {
	if t.store == nil {
		t.flipped = map[int][]train.Clip{}
		if t.store, err = train.NewStore(); err != nil {
			return nil, err
		}
	}
	p, err := t.load(&model.Model{Labels: t.Set.Labels, Forms: forms})
	if err != nil {
		return nil, err
	}
	results := make([][]train.Clip, len(members))
	err = parallel.Each(ctx, len(members), func(j int) (err error) {
		if results[j] = t.flipped[members[j]]; results[j] == nil {
			results[j], err = flipClip(p, t.Set, members[j], recordings[members[j]], t.store)
		}
		return err
	})
	for j, i := range members {
		t.flipped[i] = results[j]
	}
	return slices.Concat(results...), err
}

// flipClip returns a training clip for each label of the set's clip i, and as many again for its mirror image if the stages give one.
func flipClip(p *graph.Pipeline, set *dataset.Set, i int, raw *train.Recording, store *train.Store) (clips []train.Clip, err error) {
	plain, mirror := store.Record(), store.Record()
	err = resume(raw, p, func(b *stream.Tracks) error {
		side := stream.Tracks{Span: b.Span, Batch: track.Batch{Trajectories: b.Trajectories, Descriptors: b.Descriptors, Kinds: b.Kinds}}
		err := plain.Add(&side)
		if side.Descriptors = b.Mirrored; len(b.Mirrored) == 0 {
			side.Trajectories = nil
		}
		return cmp.Or(err, mirror.Add(&side))
	})
	sides, c := []*train.Recording{plain}, set.Clips[i]
	if mirror.Trajectories > 0 {
		sides = append(sides, mirror)
	}
	// Copies must be held out together when the classifier is calibrated.
	if c.Group == "" && len(sides)+len(c.Also) > 1 {
		c.Group = fmt.Sprint("\x00", i)
	}
	for _, side := range sides {
		for _, label := range c.Labels() {
			clips = append(clips, train.Clip{Recording: side, Label: slices.Index(set.Labels, label), Group: c.Group})
		}
	}
	return clips, err
}

// resume sends recorded trajectories through the stages, up to the first that emits *Out.
func resume[Out any](r *train.Recording, p *graph.Pipeline, each func(*Out) error) error {
	section, err := graph.NewSection[stream.Tracks](p, camera, each)
	if err != nil {
		return err
	}
	return cmp.Or(r.Replay(section.Push), section.Close())
}
