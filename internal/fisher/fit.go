package fisher

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/streamrec/streamrec/internal/simd"
)

const (
	rounds = 12
	// leastVariance, as a share of the whole sample's, keeps a Gaussian from collapsing onto near copies.
	leastVariance = 0.2
)

// Fit learns a Codebook from n descriptors of a size that lie stride floats apart.
func Fit(descriptors []float32, stride, size, n, dim, gaussians int, random *rand.Rand) (*Codebook, error) {
	c := new(Codebook)
	variance, err := c.fitProjection(descriptors, stride, size, n, min(dim, size))
	if err != nil {
		return nil, err
	}
	var codes Codes
	c.project(&codes, descriptors, stride, n)
	c.fitMixture(&codes, variance, gaussians, random)
	return c, nil
}

// fitProjection finds the principal components, and returns the variance along each.
func (c *Codebook) fitProjection(descriptors []float32, stride, size, n, dim int) ([]float32, error) {
	mean := make([]float32, size)
	for i := range n {
		simd.AddScaled(mean, descriptors[i*stride:][:size], 1/float32(n))
	}
	const block = 128
	covariance := mat.NewSymDense(size, nil)
	rows, columns, product := make([]float32, block*size), make([]float32, size*block), make([]float32, size*size)
	zeros := make([]float32, size)
	for first := 0; first < n; first += block {
		count := min(block, n-first)
		for i := range count {
			for j, x := range descriptors[(first+i)*stride:][:size] {
				rows[i*size+j], columns[j*block+i] = x-mean[j], x-mean[j]
			}
		}
		simd.Affine(product, size, columns, block, rows[:count*size], zeros, size)
		for i, x := range product {
			covariance.RawSymmetric().Data[i] += float64(x) / float64(n)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil, errors.New("the descriptors have no principal components")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	c.Projection, c.Shift = make([]float32, size*dim), make([]float32, dim)
	variance := make([]float32, dim)
	for j := range dim {
		component := size - 1 - j // the values ascend
		variance[j] = max(float32(eigen.RawValues()[component]), 1e-6)
		for i := range size {
			c.Projection[i*dim+j] = float32(vectors.At(i, component))
			c.Shift[j] -= mean[i] * c.Projection[i*dim+j]
		}
	}
	return variance, nil
}

// fitMixture runs expectation–maximisation. The first rounds hold the Gaussians round and equal, as k-means does.
func (c *Codebook) fitMixture(codes *Codes, variance []float32, gaussians int, random *rand.Rand) {
	dim, n := c.Dim(), len(codes.Posteriors)
	c.Prior, c.Mean, c.Sigma = make([]float32, gaussians), make([]float32, gaussians*dim), make([]float32, gaussians*dim)
	sums, counts := make([]float32, c.Size()), make([]float32, gaussians)
	radius := float32(math.Sqrt(float64(variance[dim-1])))
	for round := range rounds + 1 {
		if round > 0 {
			NewEncoder(c).assign(codes)
			clear(sums)
			clear(counts)
			for i := range n {
				c.Add(sums, counts, codes, i, 1)
			}
		}
		for k, count := range counts {
			mean, sigma, moments := c.Mean[k*dim:][:dim], c.Sigma[k*dim:][:dim], sums[2*dim*k:]
			if count < 1 { // not started, or starved
				moments, count = codes.Moments[2*dim*random.IntN(n):], 1
			}
			c.Prior[k] = 1 / float32(gaussians)
			for j := range mean {
				mean[j], sigma[j] = moments[j]/count, radius
			}
			if round > rounds/3 {
				c.Prior[k] = count / float32(n)
				for j, mu := range mean {
					sigma[j] = float32(math.Sqrt(float64(max(moments[dim+j]/count-mu*mu, leastVariance*variance[j]))))
				}
			}
		}
	}
}
