package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/streamrec/streamrec/internal/model"
	"github.com/streamrec/streamrec/internal/parallel"
	"github.com/streamrec/streamrec/internal/parts"
	"github.com/streamrec/streamrec/internal/window"
	"github.com/streamrec/streamrec/stream"
)

const (
	// mostHops and mostGroups bound the training windows, and so the memory.
	mostHops   = 2500
	mostGroups = 3
	// mostVectorBytes lowers mostHops where the Fisher vectors are long.
	mostVectorBytes = 768 << 20
	// Neighbouring windows overlap, so a share of them says nearly as much as all.
	hopShare = 0.5
	// usualHops is the length of clip beyond which it counts as several.
	usualHops = 30
)

// sample is what is kept of one group in one training window.
type sample[T any] struct {
	clip       int
	importance float32
	value      T
}

// sampleWindows takes a value from the main groups of evenly spaced windows.
// Labels are equally important, clips share their label's importance, and a
// clip's groups share its own by how much they move.
func sampleWindows[T any](ctx context.Context, clips []Clip, m *model.Model, o Options, value func(*window.Group) T) ([]sample[T], error) {
	hops := make([]float64, len(m.Labels))
	for _, c := range clips {
		hops[c.Label] += float64(len(c.hops))
	}
	perHop := mostGroups
	if o.Window.Whole {
		perHop = 1
	}
	most := min(mostHops, mostVectorBytes/(4*m.VectorSize()*perHop))
	byClip := make([][]sample[T], len(clips))
	err := parallel.Each(ctx, len(clips), func(i int) error {
		c := clips[i]
		share := min(hopShare, float64(most)/float64(len(m.Labels))/hops[c.Label])
		phase := 1 - 1e-9
		if share*float64(len(c.hops)) < 1 {
			phase = rand.New(rand.NewPCG(o.Seed, uint64(i))).Float64()
		}
		var total float32
		err := c.slide(m.Finder(), o.Window, func(left int, s *window.Slider) {
			// Counting from the end takes in the last window, the fullest of a short clip.
			if math.Floor(phase+float64(left+1)*share) == math.Floor(phase+float64(left)*share) {
				return
			}
			groups := s.Groups()
			for _, g := range groups[:min(len(groups), mostGroups)] {
				w := g.Salience()
				if m.Labels[c.Label] != stream.Background {
					w *= w // The lesser groups of an action's clip are mostly bystanders.
				}
				byClip[i], total = append(byClip[i], sample[T]{i, w, value(&g)}), total+w
			}
		})
		for j := range byClip[i] {
			byClip[i][j].importance *= max(1, float32(len(c.hops))/usualHops) / total
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	samples, totals, all := slices.Concat(byClip...), make([]float32, len(m.Labels)), float32(0)
	for _, s := range samples {
		totals[clips[s.clip].Label] += s.importance
		all += s.importance
	}
	taught := 0
	for label, total := range totals {
		if total > 0 {
			taught++
		} else if hops[label] > 0 {
			return nil, fmt.Errorf("too little moves in the clips of %q to learn it", m.Labels[label])
		}
	}
	for i, s := range samples {
		samples[i].importance *= all / float32(taught) / totals[clips[s.clip].Label]
	}
	return samples, nil
}

// slide calls each after every hop, with the number of hops left.
func (r *Recording) slide(finder parts.Finder, o window.Options, each func(left int, s *window.Slider)) error {
	slider, left := stream.NewSlider(o), len(r.hops)
	defer slider.Reset()
	return r.Replay(func(t *stream.Tracks) error {
		p := stream.FindParts(t, finder)
		defer p.Release()
		slider.Push(p)
		left--
		each(left, &slider.Slider)
		return nil
	})
}
