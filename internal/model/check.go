package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamrec/streamrec/internal/fisher"
)

// outline is a model without its contents. A byte of CBOR can stand for a hundred
// in memory, so the pieces are counted before any is allocated.
type outline struct {
	Features          int
	Labels, Codebooks []piece
	Classifier        struct{ Weights []piece }
}

// piece takes any value, and no memory.
type piece struct{}

func (*piece) UnmarshalCBOR([]byte) error { return nil }

func (o outline) check() error {
	if max(len(o.Labels), len(o.Classifier.Weights)) > MaxLabels || len(o.Codebooks) > maxCodebooks {
		return fmt.Errorf("it is over the limit of %d labels or %d kinds of descriptor", MaxLabels, maxCodebooks)
	}
	return nil
}

// check makes sure that no file can make a stage index out of range, or give a score that is not a number.
func (m *Model) check() error {
	switch distinct := slices.Compact(slices.Sorted(slices.Values(m.Labels))); {
	case !m.fits():
		return errors.New("its parts do not fit together")
	case len(distinct) < len(m.Labels) || distinct[0] == "":
		return errors.New("a label is empty, or comes twice")
	case !m.inRange():
		return errors.New("it holds a number that no training gives")
	}
	return nil
}

func (m *Model) fits() bool {
	if len(m.Labels) < 2 || len(m.Codebooks) == 0 || slices.Contains(m.Codebooks, nil) || m.Classifier == nil {
		return false
	}
	gaussians, size := len(m.Codebooks[0].Prior), m.VectorSize()
	for _, c := range m.Codebooks {
		if c.Dim() == 0 || gaussians < fisher.Top || gaussians > fisher.MaxGaussians || len(c.Prior) != gaussians ||
			len(c.Projection) == 0 || len(c.Projection)%c.Dim() != 0 || len(c.Mean) != gaussians*c.Dim() || len(c.Sigma) != len(c.Mean) {
			return false
		}
	}
	for _, f := range m.Forms {
		if f == nil || len(f.Weights) != len(f.Correlations)*len(f.Correlations) {
			return false
		}
	}
	if p := m.Parts; p != nil && (p.Labels != len(m.Labels) || len(p.Words) != p.Labels*gaussians*len(m.Codebooks)) {
		return false
	}
	c := m.Classifier
	return len(c.Bias) == len(m.Labels) && len(c.Weights) == len(m.Labels) &&
		!slices.ContainsFunc(c.Weights, func(w []float32) bool { return len(w) != size })
}

// These bounds are wider than anything that training gives, and keep a window's sums within a float32.
const (
	mostOfUnit     = 1.01 // an element of a unit vector, with its rounding
	mostCoordinate = 1e4
	leastSigma     = 1e-4
	leastPrior     = 1e-9
	mostWeight     = 1e6
)

func (m *Model) inRange() bool {
	ok := true
	within := func(least, most float32, lists ...[]float32) {
		for _, list := range lists {
			ok = ok && !slices.ContainsFunc(list, func(x float32) bool { return !(least <= x && x <= most) })
		}
	}
	for _, c := range m.Codebooks {
		within(-mostOfUnit, mostOfUnit, c.Projection)
		within(-mostCoordinate, mostCoordinate, c.Shift, c.Mean)
		within(leastSigma, mostCoordinate, c.Sigma)
		within(leastPrior, mostOfUnit, c.Prior)
	}
	for _, f := range m.Forms {
		within(-mostOfUnit, mostOfUnit, f.Weights)
	}
	if p := m.Parts; p != nil {
		within(-mostWeight, mostWeight, p.Words)
		within(0, mostWeight, []float32{p.Floor})
		ok = ok && p.Shrink >= 0
	}
	within(-mostWeight, mostWeight, m.Classifier.Bias)
	within(-mostWeight, mostWeight, m.Classifier.Weights...)
	return ok
}
