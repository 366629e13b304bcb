package flip

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

func (f *Form) vector(i int) (w []float32) {
	for row := range f.Correlations {
		w = append(w, f.Weights[row*len(f.Correlations)+i])
	}
	return w
}

func (f *Form) orthonormal() bool {
	for i := range f.Correlations {
		for j := range i + 1 {
			if dot := simd.Dot(f.vector(i), f.vector(j)); simd.Abs(dot) > 1e-4 && (i != j || simd.Abs(dot-1) > 1e-4) {
				return false
			}
		}
	}
	return true
}

func TestLearningRecoversTheKnownEigenspaces(t *testing.T) {
	plain, mirrored := randomPair(1, 300)
	for _, kind := range []describe.Kind{describe.Kinds[describe.HOF], describe.Kinds[describe.LMS]} {
		for _, method := range []Method{Learn, GEig} {
			form, err := Fit(method, kind, plain)
			if err != nil {
				t.Fatal(err)
			}
			// As many independent vectors with Tw = λw as there are elements span both eigenspaces.
			for i, lambda := range form.Correlations {
				w, reflected := form.vector(i), make([]float32, kind.Size)
				kind.Reflect(reflected, w)
				if simd.AddScaled(reflected, w, -lambda); simd.Abs(simd.Abs(lambda)-1) > 1e-3 || simd.Dot(reflected, reflected) > 1e-4 {
					t.Fatalf("%s, %s: vector %d with λ = %g is no eigenvector", kind.Name, method, i, lambda)
				}
			}
			if method == Learn && !form.orthonormal() {
				t.Errorf("%s: the vectors are not orthonormal", kind.Name)
			}
			c := Choice{Method: method, Descriptors: []string{kind.Name}, Forms: map[string]*Form{kind.Name: form}}
			if !near(apply(t, c, plain).Descriptors, apply(t, c, mirrored).Descriptors, 1e-2) {
				t.Errorf("%s, %s: the form is not invariant", kind.Name, method)
			}
		}
	}
}

// Each step of Algorithm 1 is a generalised eigenproblem in the space that the later vectors span.
func TestEachVectorIsTheBestOfThoseLeft(t *testing.T) {
	const size = 64
	kind, random := describe.Kind{Name: "net", Size: size}, rand.New(rand.NewPCG(2, 0))
	sample := &track.Batch{Kinds: describe.Layout{kind}}
	for range 400 {
		d := sample.Add(track.Trajectory{}, nil)
		for j := range size - 1 { // The last channel is dead.
			d[j] = random.Float32() * float32(1+j%5)
		}
		for j := range size {
			sample.Mirrored = append(sample.Mirrored, d[j]*random.Float32()+d[j]*d[size-1-j])
		}
	}
	form, err := Fit(Learn, kind, sample)
	if err != nil || !form.orthonormal() {
		t.Fatalf("the vectors are not orthonormal: %v", err)
	}
	weights := mat.NewDense(size, size, nil)
	for i, x := range form.Weights {
		weights.RawMatrix().Data[i] = float64(x)
	}
	cross, own := moments(kind, sample)
	for _, i := range []int{0, 1, 5, 30, 60} {
		within := func(m mat.Matrix) *mat.SymDense {
			var product mat.Dense
			left := weights.Slice(0, size, i, size)
			product.Product(left.T(), m, left)
			return mat.NewSymDense(size-i, product.RawMatrix().Data)
		}
		_, values, err := eigen(within(cross), within(own))
		if err != nil {
			t.Fatal(err)
		}
		if best := values[len(values)-1]; math.Abs(best-float64(form.Correlations[i])) > 1e-3 {
			t.Errorf("vector %d has λ = %g, but %g was to be had", i, form.Correlations[i], best)
		}
	}
}
