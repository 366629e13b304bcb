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

// Pooler describes the trajectories of one video.
type Pooler struct {
	options Options
	helper  *cv.Helper
	nets    []Net
	ids     []int // the helper's, for each net
	layout  describe.Layout

	last   cv.Picture
	flows  [][]float32
	recent []moment
}

// moment holds a frame's maps: those of every layer, and then the same for the mirrored frame.
type moment struct {
	at   time.Duration
	maps [2][]featureMap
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
func (p *Pooler) Reset() { p.last.Pix, p.flows, p.recent = p.last.Pix[:0], nil, nil }

func (p *Pooler) passes() int {
	if p.options.Mirrored {
		return 2
	}
	return 1
}

// Show runs the nets on the next frame, and returns the layout of rows that have room for their descriptors.
func (p *Pooler) Show(ctx context.Context, picture cv.Picture, at time.Duration) (describe.Layout, error) {
	if len(p.last.Pix) > 0 && slices.ContainsFunc(p.nets, func(n Net) bool { return n.Temporal }) {
		flow, err := p.helper.Flow(ctx, p.last, picture, cv.BaselineFarneback)
		if err != nil {
			return nil, err
		}
		p.flows = append(p.flows[max(len(p.flows)+1-stackedFlows, 0):], flow)
	}
	p.last = cv.Picture{Width: picture.Width, Height: picture.Height, Pix: append(p.last.Pix[:0], picture.Pix...)}

	var now moment
	for len(p.recent) >= p.options.Frames && at-p.recent[0].at > p.options.Span {
		now, p.recent = p.recent[0], p.recent[1:] // for its memory
	}
	now.at = at
	for pass := range p.passes() {
		if err := p.forward(ctx, &now.maps[pass], pass == 1); err != nil {
			return nil, err
		}
	}
	p.recent = append(p.recent, now)
	if p.layout == nil {
		kinds := Kinds(p.nets)
		for i := range kinds[len(describe.Kinds):] {
			kinds[len(describe.Kinds)+i].Size = len(now.maps[0][i/2].peaks)
		}
		p.layout = describe.Place(kinds...)
	}
	return p.layout, nil
}

func (p *Pooler) forward(ctx context.Context, maps *[]featureMap, mirrored bool) error {
	*maps = (*maps)[:0]
	for i, n := range p.nets {
		input := n.input(p.last, p.flows, mirrored)
		blobs, err := p.helper.Forward(ctx, cv.ForwardRequest{Net: p.ids[i], Input: input, Size: n.Size})
		if err != nil {
			size := cmp.Or(n.Size, image.Pt(input.Width, input.Height))
			return fmt.Errorf("%s: on %d channels of %d×%d: %w", n.Source, input.Channels, size.X, size.Y, err)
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
func (p *Pooler) Pool(b *track.Batch, first int) {
	if first == len(b.Trajectories) {
		return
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
		for layer := range p.recent[0].maps[pass] {
			p.poolLayer(rows[first*width:], b.Paths[first:], pass, layer)
		}
	}
}

// poolLayer takes means along the paths, where the paper takes sums, so that the frame rate does not matter.
func (p *Pooler) poolLayer(rows []float32, paths [][]track.Waypoint, pass, layer int) {
	kinds := p.layout[len(describe.Kinds)+2*layer:]
	peaks := make([]float32, kinds[0].Size)
	for _, m := range p.recent {
		for c, x := range m.maps[pass][layer].peaks {
			peaks[c] = max(peaks[c], x)
		}
	}
	perX := float32(1-2*pass) * float32(p.last.Height) / float32(p.last.Width)
	for i, path := range paths {
		row, share := rows[i*p.layout.Width():], 1/float32(len(path))
		overTime, overChannels := kinds[0].Of(row), kinds[1].Of(row)
		clear(overTime)
		clear(overChannels)
		for _, point := range path {
			frame, _ := slices.BinarySearchFunc(p.recent, point.At, func(m moment, at time.Duration) int { return cmp.Compare(m.at, at) })
			vector := p.recent[frame].maps[pass][layer].at(point.X*perX, point.Y)
			simd.AddScaled(overTime, vector, share)
			simd.AddScaled(overChannels, vector, share/peak(vector))
		}
		for c := range overTime {
			overTime[c] /= peaks[c]
		}
	}
}
