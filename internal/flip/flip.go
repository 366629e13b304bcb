// Package flip makes descriptors the same for an action and its mirror image
// (Kobayashi, Flip-Invariant Motion Representation, 2017).
//
// Throughout, d is a descriptor and m is the one that the mirrored video gives.
package flip

import (
	"fmt"
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

// Flipper applies a Choice to batches of one layout. It is not safe for concurrent use.
type Flipper struct {
	steps    []step
	layout   describe.Layout // of the output
	augments bool
}

// step turns one kind of descriptor into another.
type step struct {
	method   Method
	from, to describe.Kind
	form     *Form
	scratch  []float32
}

// NewFlipper returns a Flipper for batches of a layout.
func NewFlipper(c Choice, layout describe.Layout) (*Flipper, error) {
	if err := c.Check(layout); err != nil {
		return nil, err
	}
	f := new(Flipper)
	for kind, method := range c.Each(layout) {
		s, size := step{method: method, from: kind, form: c.Forms[kind.Name], scratch: make([]float32, kind.Size)}, kind.Size
		if method.Learns() && (s.form == nil || s.form.Method != method || len(s.form.Correlations) != size) {
			return nil, fmt.Errorf("the model has no transform that %s found for %s, of %d elements", method, kind.Name, size)
		}
		if method == MISIFT {
			size *= 2
		}
		f.steps, f.layout = append(f.steps, s), append(f.layout, describe.Kind{Name: kind.Name, Size: size})
		f.augments = f.augments || method == Augment
	}
	f.layout = describe.Place(f.layout...)
	for i := range f.steps {
		f.steps[i].to = f.layout[i]
	}
	return f, nil
}

// Apply replaces dst with src, made invariant. Where the method is Augment, dst also gets mirrored rows.
func (f *Flipper) Apply(dst, src *track.Batch) error {
	n, width := len(src.Trajectories), f.layout.Width()
	dst.Reset()
	dst.Kinds, dst.Trajectories = f.layout, append(dst.Trajectories, src.Trajectories...)
	dst.Paths = append(dst.Paths, src.Paths...)
	dst.Descriptors = slices.Grow(dst.Descriptors, n*width)[:n*width]
	for i := range f.steps {
		s := &f.steps[i]
		switch {
		case n == 0:
		case s.method.Learns():
			s.form.apply(dst.Descriptors[s.to.Offset:], width, src.Descriptors[s.from.Offset:], src.Layout().Width(), n)
		case s.method.NeedsMirror() && s.from.Mirror == nil && len(src.Mirrored) == 0:
			return fmt.Errorf("%s needs %s of the mirrored video too", s.method, s.from.Name)
		default:
			for row := range n {
				s.apply(s.to.Of(dst.Row(row)), src, row)
			}
		}
	}
	if f.augments {
		dst.Mirrored = append(dst.Mirrored, dst.Descriptors...)
		for _, s := range f.steps {
			for row := 0; row < n && s.method == Augment; row++ {
				mirror(s.to.Of(dst.Mirrored[row*width:]), s.from, src, row)
			}
		}
	}
	return nil
}

// mirror fills m for one row, and returns it.
func mirror(m []float32, kind describe.Kind, b *track.Batch, row int) []float32 {
	if kind.Mirror == nil {
		copy(m, kind.Of(b.Mirrored[row*b.Layout().Width():]))
	} else {
		kind.Reflect(m, kind.Of(b.Row(row)))
	}
	return m
}

func (s *step) apply(out []float32, b *track.Batch, row int) {
	d := s.from.Of(b.Row(row))
	switch s.method {
	case None, Augment:
		copy(out, d)
	case ByFlow, ByTrajectory, ByGradient:
		// A tie goes to the greater of d and m, which are the same two from either side.
		heading := heading(s.method, b, row)
		if heading > 0 {
			copy(out, d)
		} else if mirror(out, s.from, b, row); heading == 0 && slices.Compare(out, d) < 0 {
			copy(out, d)
		}
	default:
		s.combine(out, d, mirror(s.scratch, s.from, b, row))
	}
}

// heading is positive for a patch that faces right (section 3.1).
func heading(method Method, b *track.Batch, row int) float32 {
	switch method {
	case ByFlow:
		return b.Trajectories[row].FlowX
	case ByTrajectory:
		return b.Trajectories[row].SlopeX
	}
	// HOG holds the roots of a histogram whose bins, as vectors, add up to the gradient.
	var right, left float32
	for h := range slices.Chunk(describe.Kinds[describe.HOG].Of(b.Row(row)), 8) {
		right += h[0]*h[0] + (h[1]*h[1]+h[7]*h[7])/math.Sqrt2
		left += h[4]*h[4] + (h[3]*h[3]+h[5]*h[5])/math.Sqrt2
	}
	return right - left
}

// combine applies the methods of section 3.2 and its baselines.
func (s *step) combine(out, d, m []float32) {
	for i := range d {
		switch s.method {
		case Average:
			out[i] = (d[i] + m[i]) / 2
		case Max:
			out[i] = max(d[i], m[i])
		case MISIFT:
			out[i], out[len(d)+i] = d[i]+m[i], d[i]*m[i]
		case Eig:
			// Equations 8 and 10: of two elements that swap, one takes the eigenvalue 1 and the other −1.
			switch source := s.from.Mirror[i]; {
			case source.From > i:
				out[i] = (d[i] + m[i]) / math.Sqrt2
			case source.From < i:
				out[i] = simd.Abs(d[i]-m[i]) / math.Sqrt2
			case source.Sign < 0:
				out[i] = simd.Abs(d[i])
			default:
				out[i] = d[i]
			}
		}
	}
}
