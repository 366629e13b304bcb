// Package train fits a model to the trajectories of labelled clips.
//
// It forms parts, groups and Fisher vectors with the code that the live stages
// call. Equal clips, options and seed give an equal model on any number of cores.
package train

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/streamrec/streamrec/internal/classify"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/fisher"
	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/parts"
	"github.com/streamrec/streamrec/internal/window"
	"github.com/streamrec/streamrec/stream"
)

// Clip is a labelled Recording.
type Clip struct {
	*Recording
	// Label is an index of the labels.
	Label int
	// Group is shared by clips of one scene or cast, and may be empty.
	Group string
}

// Options are the settings of the stages that learn.
type Options struct {
	// Dim is the length of a descriptor after PCA.
	Dim, Gaussians int
	// Strengths are those around which training searches, or nil where parts are not weighted.
	Strengths *parts.Strengths
	Window    window.Options
	// Cost is the SVM's C, for a whole clip.
	Cost float32
	Seed uint64
}

// Fit returns a model without its Settings.
func Fit(ctx context.Context, clips []Clip, labels []string, o Options) (*model.Model, error) {
	codebooks, err := fitCodebooks(ctx, clips, o)
	if err != nil {
		return nil, err
	}
	m := &model.Model{Labels: labels, Features: model.Features, Codebooks: codebooks}
	if o.Strengths != nil {
		if m.Parts, err = fitParts(ctx, clips, m, o); err != nil {
			return nil, err
		}
	}
	examples, err := encode(ctx, clips, m, o)
	if err != nil {
		return nil, err
	}
	m.Classifier, err = classify.Fit(ctx, examples, len(labels), o.Cost)
	return m, err
}

// samplesPerGaussian sets how many descriptors the codebooks are fitted to.
const samplesPerGaussian = 250

func fitCodebooks(ctx context.Context, clips []Clip, o Options) ([]*fisher.Codebook, error) {
	// Clips give equal shares, so that a few long or busy ones do not take the codebook.
	quota := samplesPerGaussian*o.Gaussians/len(clips) + 1
	samples, layout := make([][]float32, len(clips)), describe.Kinds
	if i := slices.IndexFunc(clips, func(c Clip) bool { return c.Trajectories > 0 }); i >= 0 {
		layout = clips[i].kinds
	}
	err := parallel.Each(ctx, len(clips), func(i int) error {
		random, left := rand.New(rand.NewPCG(o.Seed, uint64(i))), clips[i].Trajectories
		wanted := min(quota, left)
		samples[i] = make([]float32, 0, wanted*layout.Width())
		return clips[i].Replay(func(t *stream.Tracks) error {
			for j := range t.Trajectories {
				if random.IntN(left) < wanted {
					samples[i], wanted = append(samples[i], t.Row(j)...), wanted-1
				}
				left--
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	rows := slices.Concat(samples...)
	n := len(rows) / layout.Width()
	if n < o.Gaussians {
		return nil, fmt.Errorf("too little moves in the clips: %d trajectories cannot train %d Gaussians", n, o.Gaussians)
	}
	codebooks := make([]*fisher.Codebook, len(layout))
	return codebooks, parallel.Each(ctx, len(codebooks), func(i int) (err error) {
		kind, random := layout[i], rand.New(rand.NewPCG(^o.Seed, uint64(i)))
		codebooks[i], err = fisher.Fit(rows[kind.Offset:], layout.Width(), kind.Size, n, o.Dim, o.Gaussians, random)
		return err
	})
}

func fitParts(ctx context.Context, clips []Clip, m *model.Model, o Options) (*parts.Weights, error) {
	samples, err := sampleWindows(ctx, clips, m, o, func(g *window.Group) (words [][]uint16) {
		for _, member := range g.Members {
			words = append(words, member.Hop.AppendWords(nil, member.Part, o.Gaussians))
		}
		return words
	})
	if err != nil {
		return nil, err
	}
	examples, folds := make([]parts.Example, len(samples)), innerFolds(clips, len(m.Labels))
	for i, s := range samples {
		examples[i] = parts.Example{Label: clips[s.clip].Label, Importance: s.importance, Fold: folds[s.clip], Parts: s.value}
	}
	words := o.Gaussians * len(m.Codebooks)
	strengths, err := parts.Choose(ctx, examples, words, len(m.Labels), *o.Strengths)
	if err != nil {
		return nil, err
	}
	return parts.Learn(examples, words, len(m.Labels), strengths), nil
}

// encode returns the Fisher vectors of the training windows.
func encode(ctx context.Context, clips []Clip, m *model.Model, o Options) ([]classify.Example, error) {
	size := m.VectorSize()
	samples, err := sampleWindows(ctx, clips, m, o, func(g *window.Group) []float32 {
		return g.Vector(make([]float32, size), m.Encoders())
	})
	if err != nil {
		return nil, err
	}
	folds := innerFolds(clips, len(m.Labels))
	examples := make([]classify.Example, len(samples))
	for i, s := range samples {
		examples[i] = classify.Example{Vector: s.value, Label: clips[s.clip].Label, Importance: s.importance, Fold: folds[s.clip]}
	}
	return examples, nil
}

// innerFolds deals each label's clips round the folds that are held out within training, and keeps
// groups whole unless that would put all of a label in one fold.
func innerFolds(clips []Clip, labels int) []int {
	folds, dealt, groups := make([]int, len(clips)), make([]int, labels), map[string]int{}
	used := make([]uint, labels)
	for i, c := range clips {
		fold, known := groups[c.Group]
		if !known || c.Group == "" {
			fold = dealt[c.Label] % classify.Folds
			groups[c.Group] = fold
			dealt[c.Label]++
		}
		folds[i] = fold
		used[c.Label] |= 1 << fold
	}
	for i, c := range clips {
		if set := used[c.Label]; set&(set-1) == 0 {
			folds[i] = dealt[c.Label] % classify.Folds
			dealt[c.Label]++
		}
	}
	return folds
}
