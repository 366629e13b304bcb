package stream

import (
	"slices"

	"github.com/streamrec/streamrec/internal/parts"
	"github.com/streamrec/streamrec/internal/window"
)

// Parts holds one hop's trajectories, encoded and clustered into weighted motion parts.
type Parts struct {
	Lease
	Span
	parts.Hop
}

var hops Pool[Parts, *Parts]

// FindParts returns the pooled Parts of t. The caller releases them.
func FindParts(t *Tracks, finder parts.Finder) *Parts {
	p := hops.Get()
	p.Span = t.Span
	finder.Find(&p.Hop, &t.Batch)
	return p
}

// Slider is a sliding window that holds a reference to each hop in it.
type Slider struct {
	window.Slider
	held []*Parts
}

// NewSlider returns an empty Slider.
func NewSlider(o window.Options) *Slider { return &Slider{Slider: window.Slider{Options: o}} }

// Push moves the window on by a hop, and returns its Span.
func (s *Slider) Push(p *Parts) Span {
	if p.Break != Continuous {
		s.Reset()
	}
	p.Retain()
	s.held = append(s.held, p)
	s.keep(s.Add(&p.Hop, p.Start, p.Offset))
	span := p.Span
	span.Start = s.held[0].Start
	return span
}

// Reset empties the window.
func (s *Slider) Reset() {
	s.Slider.Reset()
	s.keep(0)
}

func (s *Slider) keep(n int) {
	for _, p := range s.held[:len(s.held)-n] {
		p.Release()
	}
	s.held = slices.Delete(s.held, 0, len(s.held)-n)
}
