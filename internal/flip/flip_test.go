package flip

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/track"
)

// randomPair returns random trajectories, and what their mirror images give. Every fourth is a tie.
func randomPair(seed uint64, n int) (plain, mirrored *track.Batch) {
	random := rand.New(rand.NewPCG(seed, 0))
	plain, mirrored = new(track.Batch), new(track.Batch)
	for i := range n {
		flow, slope := float32(random.NormFloat64())*float32(i%4), float32(random.NormFloat64())*float32(i%4)
		d, m := plain.Add(track.Trajectory{FlowX: flow, SlopeX: slope}, nil), mirrored.Add(track.Trajectory{FlowX: -flow, SlopeX: -slope}, nil)
		for j := range d {
			d[j] = random.Float32()
		}
		for _, kind := range describe.Kinds {
			kind.Reflect(kind.Of(m), kind.Of(d))
		}
	}
	return plain, mirrored
}

type fataler interface{ Fatal(...any) }

func apply(t fataler, c Choice, src *track.Batch) *track.Batch {
	dst := new(track.Batch)
	f, err := NewFlipper(c, src.Layout())
	if err == nil {
		err = f.Apply(dst, src)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dst
}

func near(a, b []float32, tolerance float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return simd.Abs(x-y) <= tolerance })
}

var invariant = []Method{ByFlow, ByTrajectory, ByGradient, Average, Max, MISIFT, Eig}

func TestAnyMixOfMethodsIsInvariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SampledFrom(describe.Kinds.Names())
		c := Choice{
			Method:      rapid.SampledFrom(invariant).Draw(t, "method"),
			ByKind:      rapid.MapOf(names, rapid.SampledFrom(invariant)).Draw(t, "methods"),
			Descriptors: rapid.SliceOfDistinct(names, rapid.ID).Draw(t, "descriptors"),
		}
		plain, mirrored := randomPair(rapid.Uint64().Draw(t, "seed"), 5)
		a, b := apply(t, c, plain), apply(t, c, mirrored)
		if !near(a.Descriptors, b.Descriptors, 1e-6) {
			t.Fatal("the mirror image gives other descriptors")
		}
		if want := len(c.Descriptors); want > 0 && len(a.Kinds) != want {
			t.Fatalf("kept %v", a.Kinds.Names())
		}
	})
}

func TestEachMethodsFormula(t *testing.T) {
	// Two elements swap, one is negated and one stays.
	kind := describe.Kind{Name: "k", Size: 4, Mirror: []describe.Source{{From: 1, Sign: 1}, {From: 0, Sign: 1}, {From: 2, Sign: -1}, {From: 3, Sign: 1}}}
	b := &track.Batch{Kinds: describe.Layout{kind}, Trajectories: []track.Trajectory{{FlowX: -1, SlopeX: 1}}, Descriptors: []float32{1, 3, -2, 5}}
	for method, want := range map[Method][]float32{
		None:         {1, 3, -2, 5},
		ByTrajectory: {1, 3, -2, 5},
		ByFlow:       {3, 1, 2, 5},
		Average:      {2, 2, 0, 5},
		Max:          {3, 3, 2, 5},
		MISIFT:       {4, 4, 0, 10, 3, 3, -4, 25},
		Eig:          {2 * math.Sqrt2, math.Sqrt2, 2, 5},
	} {
		if got := apply(t, Choice{Method: method}, b); !near(got.Descriptors, want, 1e-6) || len(got.Mirrored) > 0 {
			t.Errorf("%s gives %v, want %v", method, got.Descriptors, want)
		}
	}
	if got := apply(t, Choice{Method: Augment}, b); !near(got.Descriptors, b.Descriptors, 0) || !near(got.Mirrored, []float32{3, 1, 2, 5}, 0) {
		t.Errorf("augment gives %v and %v", got.Descriptors, got.Mirrored)
	}
}

func TestMirroredFramesGiveTheSameDescriptors(t *testing.T) {
	scene := synthetic.Clip("fight", 1)
	scene.Width, scene.Height = 160, 128
	var sides [2]track.Batch
	for side := range sides {
		tracker := track.New(scene.Width, scene.Height, track.Options{Length: 800 * time.Millisecond, Budget: 100})
		for at, pix := range scene.Frames() {
			for row := 0; side == 1 && row < scene.Height; row++ {
				slices.Reverse(pix[row*scene.Width:][:scene.Width])
			}
			tracker.Step(pix, at, &sides[side])
		}
	}
	for _, method := range append(invariant, None) {
		a, b := apply(t, Choice{Method: method}, &sides[0]), apply(t, Choice{Method: method}, &sides[1])
		matched := 0
		for i := range a.Trajectories {
			for j := range b.Trajectories {
				if near(a.Row(i), b.Row(j), 0.05) {
					matched++
					break
				}
			}
		}
		if n := len(a.Trajectories); n < 20 || (matched*10 >= n*9) != (method != None) {
			t.Errorf("%s: %d of %d trajectories have their like in the mirrored video", method, matched, n)
		}
	}
}

func TestChoicesThatCannotWork(t *testing.T) {
	layout := describe.Place(describe.Kinds[describe.HOG], describe.Kind{Name: "net1_st", Size: 2})
	for want, c := range map[string]Choice{
		`no descriptor "hof": the trajectories have hog, net1_st`: {Method: None, Descriptors: []string{"hof"}},
		"eig needs a known transform, which net1_st lacks":        {Method: Eig},
		"no transform that learn found for hog":                   {Method: Learn},
		"max needs net1_st of the mirrored video":                 {Method: Max},
	} {
		f, err := NewFlipper(c, layout)
		if err == nil {
			src := &track.Batch{Kinds: layout}
			src.Add(track.Trajectory{}, nil)
			err = f.Apply(new(track.Batch), src)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
