package flip

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

// Form is a learnt invariant form (section 3.3).
type Form struct {
	// Method is Learn or GEig.
	Method Method
	// Weights is a square matrix, row by row, whose columns are the unit vectors w.
	Weights []float32
	// Correlations holds each w's λ, from high to low.
	Correlations []float32
}

// apply computes equation 5 for n descriptors that lie a stride apart.
func (f *Form) apply(dst []float32, dstStride int, src []float32, srcStride, n int) {
	simd.Affine(dst, dstStride, src, srcStride, f.Weights, make([]float32, len(f.Correlations)), n)
	for row := range n {
		for i, lambda := range f.Correlations {
			if x := &dst[row*dstStride+i]; lambda < 0 {
				*x = simd.Abs(*x)
			}
		}
	}
}

// Fit learns the Form of one kind from a sample of trajectories.
func Fit(method Method, kind describe.Kind, sample *track.Batch) (*Form, error) {
	if kind.Mirror == nil && len(sample.Mirrored) == 0 {
		return nil, fmt.Errorf("learning needs %s of the mirrored video too", kind.Name)
	}
	vectors, values, err := eigen(moments(kind, sample))
	if err != nil {
		return nil, fmt.Errorf("learning how %s mirrors: %w", kind.Name, err)
	}
	w, lambda := make([][]float64, kind.Size), make([]float64, kind.Size)
	if method == Learn {
		orthogonalise(w, lambda, vectors, values)
	} else {
		for i := range w {
			w[i], lambda[i] = mat.Col(nil, kind.Size-1-i, vectors), values[kind.Size-1-i]
		}
	}
	f := &Form{method, make([]float32, kind.Size*kind.Size), make([]float32, kind.Size)}
	for i := range w {
		f.Correlations[i] = float32(lambda[i])
		length := floats.Norm(w[i], 2)
		for j, x := range w[i] {
			f.Weights[j*kind.Size+i] = float32(x / length)
		}
	}
	return f, nil
}

// moments returns twice C + Cᵀ and twice R + R̂ (equation 13), from the outer products of d + m and of d − m.
func moments(kind describe.Kind, sample *track.Batch) (cross, own *mat.SymDense) {
	const block = 256
	size := kind.Size
	even, odd := mat.NewSymDense(size, nil), mat.NewSymDense(size, nil)
	sums, differences, m := mat.NewDense(size, block, nil), mat.NewDense(size, block, nil), make([]float32, size)
	for first := 0; first < len(sample.Trajectories); first += block {
		sums.Zero()
		differences.Zero()
		for i := range min(block, len(sample.Trajectories)-first) {
			mirror(m, kind, sample, first+i)
			for j, x := range kind.Of(sample.Row(first + i)) {
				sums.Set(j, i, float64(x+m[j]))
				differences.Set(j, i, float64(x-m[j]))
			}
		}
		even.SymRankK(even, 1, sums)
		odd.SymRankK(odd, 1, differences)
	}
	cross, own = mat.NewSymDense(size, nil), mat.NewSymDense(size, nil)
	own.AddSym(even, odd)
	odd.ScaleSym(-1, odd)
	cross.AddSym(even, odd)
	return cross, own
}

// eigen solves equation 16. The values ascend, and the vectors are the columns of a V with Vᵀ own V = I.
func eigen(cross, own *mat.SymDense) (*mat.Dense, []float64, error) {
	// The ridge gives the correlation 0 to a channel that never responds.
	size := own.SymmetricDim()
	ridge := 1e-7*mat.Trace(own)/float64(size) + 1e-20
	for i := range size {
		own.SetSym(i, i, own.At(i, i)+ridge)
	}
	var (
		cholesky         mat.Cholesky
		upper, inverse   mat.TriDense
		whitened, result mat.Dense
		decomposition    mat.EigenSym
	)
	errDegenerate := errors.New("the descriptors' moments are degenerate")
	if !cholesky.Factorize(own) {
		return nil, nil, errDegenerate
	}
	cholesky.UTo(&upper)
	if err := inverse.InverseTri(&upper); err != nil {
		return nil, nil, err
	}
	whitened.Product(inverse.T(), cross, &inverse)
	if !decomposition.Factorize(mat.NewSymDense(size, whitened.RawMatrix().Data), true) {
		return nil, nil, errDegenerate
	}
	result.Mul(&inverse, decomposition.RawQ())
	return &result, decomposition.RawValues(), nil
}

// orthogonalise is Algorithm 1: each w has the highest correlation of those at right angles to all before it.
// Written as w = Vy, the correlation is yᵀΛy for a unit y, and an earlier w rules out the direction Vᵀw.
func orthogonalise(w [][]float64, lambda []float64, vectors *mat.Dense, values []float64) {
	size, random := len(values), rand.New(rand.NewPCG(1, 1))
	var taken [][]float64
	for i := range w {
		start := make([]float64, size)
		for j := range start {
			start[j] = random.NormFloat64()
		}
		var y []float64
		y, lambda[i] = highest(values, taken, start)
		var found, direction mat.VecDense
		found.MulVec(vectors, mat.NewVecDense(size, y))
		direction.MulVec(vectors.T(), &found)
		reject(direction.RawVector().Data, taken)
		w[i], taken = found.RawVector().Data, append(taken, direction.RawVector().Data)
	}
}

// highest maximises yᵀΛy over the unit y at right angles to an orthonormal set. Lanczos's
// method searches the same Krylov space as the paper's conjugate gradients.
func highest(values []float64, taken [][]float64, next []float64) (y []float64, value float64) {
	const mostSteps, exhausted = 48, 1e-8
	basis, products := slices.Clone(taken), [][]float64(nil)
	for len(products) < mostSteps && len(basis) < len(values) && reject(next, basis) > exhausted {
		product := floats.MulTo(make([]float64, len(values)), values, next)
		basis, products, next = append(basis, next), append(products, product), slices.Clone(product)
	}
	krylov, n := basis[len(taken):], len(products)
	tridiagonal := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < min(i+2, n); j++ {
			tridiagonal.SetSym(i, j, floats.Dot(krylov[i], products[j]))
		}
	}
	var ritz mat.EigenSym
	ritz.Factorize(tridiagonal, true) // It fails only on numbers that eigen has already refused.
	y = make([]float64, len(values))
	for i, q := range krylov {
		floats.AddScaled(y, ritz.RawQ().At(i, n-1), q)
	}
	return y, ritz.RawValues()[n-1]
}

// reject turns x into a unit vector at right angles to an orthonormal set, and returns the length that it had left.
func reject(x []float64, set [][]float64) (left float64) {
	for range 2 { // The second pass removes the rounding of the first.
		for _, q := range set {
			floats.AddScaled(x, -floats.Dot(x, q), q)
		}
	}
	left = floats.Norm(x, 2)
	floats.Scale(1/left, x)
	return left
}
