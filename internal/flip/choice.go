package flip

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/streamrec/streamrec/internal/describe"
)

// Method is a way to treat one kind of descriptor.
type Method string

// The methods.
const (
	None         Method = "none"
	Augment      Method = "augment"    // keep d and m, for training on both and averaging their scores
	ByFlow       Method = "flow"       // take d or m, whichever flows to the right
	ByTrajectory Method = "trajectory" // whichever travels to the right
	ByGradient   Method = "gradient"   // whichever is brighter on the right
	Average      Method = "avg"
	Max          Method = "max"
	MISIFT       Method = "mi-sift" // d + m, and then d ∘ m
	Eig          Method = "eig"     // equation 5, with the known transform's eigenvectors
	Learn        Method = "learn"   // equation 5, with those of Algorithm 1
	GEig         Method = "geig"    // equation 5, with those of equation 16
)

// Methods lists them all.
var Methods = []Method{None, Augment, ByFlow, ByTrajectory, ByGradient, Average, Max, MISIFT, Eig, Learn, GEig}

// Learns says whether the method needs a Form.
func (m Method) Learns() bool { return m == Learn || m == GEig }

// NeedsMirror says whether the method needs m after training too.
func (m Method) NeedsMirror() bool { return m != None && !m.Learns() }

// Choice says which descriptors are used, and how each is made invariant.
type Choice struct {
	// Descriptors names the kinds to keep. Empty, it keeps them all.
	Descriptors []string
	// Method applies to the kinds that ByKind does not name.
	Method Method
	ByKind map[string]Method
	// Forms holds the learnt transforms, by kind.
	Forms map[string]*Form
}

// Each yields the kinds that are kept, in the layout's order, with their methods.
func (c Choice) Each(layout describe.Layout) iter.Seq2[describe.Kind, Method] {
	return func(yield func(describe.Kind, Method) bool) {
		for _, kind := range layout {
			method, named := c.ByKind[kind.Name]
			if !named {
				method = c.Method
			}
			if (len(c.Descriptors) == 0 || slices.Contains(c.Descriptors, kind.Name)) && !yield(kind, method) {
				return
			}
		}
	}
}

// Check reports a kind that the layout lacks, or that its method does not suit. It ignores the kinds' sizes.
func (c Choice) Check(layout describe.Layout) error {
	names := layout.Names()
	for _, name := range slices.Concat(c.Descriptors, slices.Sorted(maps.Keys(c.ByKind))) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no descriptor %q: the trajectories have %s", name, strings.Join(names, ", "))
		}
	}
	for kind, method := range c.Each(layout) {
		if method == Eig && kind.Mirror == nil {
			return fmt.Errorf("eig needs a known transform, which %s lacks: give it learn, under methods", kind.Name)
		}
	}
	return nil
}
