package convnet

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

// Options shape a Pooler.
type Options struct {
	// Maps are kept for Span, and for at least Frames frames. That must cover a trajectory.
	Span   time.Duration
	Frames int
	// Mirrored adds a pass over each mirrored frame, which fills Batch.Mirrored.
	Mirrored bool
}

// Pooler describes the trajectories of one video. The nets cost far more than
// all else, so they run only on the frames near a trajectory.
type Pooler struct {
	options Options
	helper  *cv.Helper
	nets    []Net
	ids     []int // the helper's, for each net
	layout  describe.Layout

	// history ends with the recent frames, whose maps are pooled. Before them come those whose flow they stack.
	history []*moment
	recent  int
	input   cv.Blob
}

// moment is a frame, with what has been worked out for it so far.
type moment struct {
	at      time.Duration
	picture cv.Picture
	// flow leads here from the frame before.
	flow []float32
	// maps holds those of every layer, and then the same for the mirrored frame. They are valid if mapped is set.
	maps   [2][]featureMap
	mapped bool
}

// New loads nets into a helper.
func New(ctx context.Context, helper *cv.Helper, nets []Net, o Options) (*Pooler, error) {
	p := &Pooler{options: o, helper: helper, nets: nets}
	for _, n := range nets {
		id, err := helper.LoadNet(ctx, cv.NetRequest{ONNX: n.ONNX, Layers: n.Layers})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n.Source, err)
		}
		p.ids = append(p.ids, id)
	}
	return p, nil
}

// Reset forgets the frames so far.
func (p *Pooler) Reset() { p.history, p.recent = nil, 0 }

func (p *Pooler) passes() int {
	if p.options.Mirrored {
		return 2
	}
	return 1
}

// Show takes the next frame, and returns the layout of rows that have room for the nets' descriptors.
func (p *Pooler) Show(ctx context.Context, picture cv.Picture, at time.Duration) (describe.Layout, error) {
	now := &moment{at: at, picture: picture}
	now.picture.Pix = slices.Clone(picture.Pix)
	for ; p.recent >= p.options.Frames && at-p.recents()[0].at > p.options.Span; p.recent-- {
		now.maps, p.recents()[0].maps = p.recents()[0].maps, [2][]featureMap{} // for their memory
	}
	p.history = append(slices.Delete(p.history, 0, max(len(p.history)-p.recent-stackedFlows, 0)), now)
	p.recent++
	if p.layout == nil {
		if err := p.Foresee(ctx); err != nil {
			return nil, err
		}
		kinds := Kinds(p.nets)
		for i := range kinds[len(describe.Kinds):] {
			kinds[len(describe.Kinds)+i].Size = len(now.maps[0][i/2].peaks)
		}
		p.layout = describe.Place(kinds...)
	}
	return p.layout, nil
}

func (p *Pooler) recents() []*moment { return p.history[len(p.history)-p.recent:] }

// Foresee runs the nets on the newest frame now, which Pool would otherwise do for many frames at once.
func (p *Pooler) Foresee(ctx context.Context) error { return p.mapFrame(ctx, len(p.history)-1) }

// mapFrame runs the nets on a frame of the history, unless they have been.
func (p *Pooler) mapFrame(ctx context.Context, frame int) (err error) {
	m := p.history[frame]
	if m.mapped {
		return nil
	}
	var flows [][]float32
	if slices.ContainsFunc(p.nets, func(n Net) bool { return n.Temporal }) {
		for i := max(frame+1-stackedFlows, 1); i <= frame; i++ {
			to := p.history[i]
			if to.flow == nil {
				if to.flow, err = p.helper.Flow(ctx, p.history[i-1].picture, to.picture, cv.BaselineFarneback); err != nil {
					return err
				}
			}
			flows = append(flows, to.flow)
		}
	}
	for pass := range p.passes() {
		if err := p.forward(ctx, &m.maps[pass], m.picture, flows, pass == 1); err != nil {
			return err
		}
	}
	m.mapped = true
	return nil
}

func (p *Pooler) forward(ctx context.Context, maps *[]featureMap, picture cv.Picture, flows [][]float32, mirrored bool) error {
	*maps = (*maps)[:0]
	for i, n := range p.nets {
		n.fill(&p.input, picture, flows, mirrored)
		blobs, err := p.helper.Forward(ctx, cv.ForwardRequest{Net: p.ids[i], Input: p.input, Size: n.Size})
		if err != nil {
			size := cmp.Or(n.Size, image.Pt(picture.Width, picture.Height))
			return fmt.Errorf("%s: on %d channels of %d×%d: %w", n.Source, p.input.Channels, size.X, size.Y, err)
		}
		for layer, blob := range blobs {
			*maps = slices.Grow(*maps, 1)[:len(*maps)+1]
			if err := (*maps)[len(*maps)-1].load(blob); err != nil {
				return fmt.Errorf("%s: layer %q: %w", n.Source, n.Layers[layer], err)
			}
		}
	}
	return nil
}

// Pool fills in the nets' descriptors of a batch, from trajectory first on. The batch has paths, and Show's layout.
func (p *Pooler) Pool(ctx context.Context, b *track.Batch, first int) error {
	if first == len(b.Trajectories) {
		return nil
	}
	for frame := len(p.history) - p.recent; frame < len(p.history); frame++ {
		if err := p.mapFrame(ctx, frame); err != nil {
			return err
		}
	}
	width := p.layout.Width()
	if p.options.Mirrored {
		b.Mirrored = append(b.Mirrored, b.Descriptors[first*width:]...)
		for i := first; i < len(b.Trajectories); i++ {
			for _, kind := range describe.Kinds {
				kind.Reflect(kind.Of(b.Mirrored[i*width:]), kind.Of(b.Row(i)))
			}
		}
	}
	for pass, rows := range [][]float32{b.Descriptors, b.Mirrored}[:p.passes()] {
		for layer := range p.recents()[0].maps[pass] {
			p.poolLayer(rows[first*width:], b.Paths[first:], pass, layer)
		}
	}
	return nil
}

// poolLayer takes means along the paths, where the paper takes sums, so that the frame rate does not matter.
func (p *Pooler) poolLayer(rows []float32, paths [][]track.Waypoint, pass, layer int) {
	kinds, recent := p.layout[len(describe.Kinds)+2*layer:], p.recents()
	peaks := make([]float32, kinds[0].Size)
	for _, m := range recent {
		for c, x := range m.maps[pass][layer].peaks {
			peaks[c] = max(peaks[c], x)
		}
	}
	perX := float32(1-2*pass) * float32(recent[0].picture.Height) / float32(recent[0].picture.Width)
	for i, path := range paths {
		row, share := rows[i*p.layout.Width():], 1/float32(len(path))
		overTime, overChannels := kinds[0].Of(row), kinds[1].Of(row)
		clear(overTime)
		clear(overChannels)
		for _, point := range path {
			frame, _ := slices.BinarySearchFunc(recent, point.At, func(m *moment, at time.Duration) int { return cmp.Compare(m.at, at) })
			vector := recent[frame].maps[pass][layer].at(point.X*perX, point.Y)
			simd.AddScaled(overTime, vector, share)
			simd.AddScaled(overChannels, vector, share/peak(vector))
		}
		for c := range overTime {
			overTime[c] /= peaks[c]
		}
	}
}
