// Package fisher encodes sets of descriptors as Fisher vectors (Perronnin, Sánchez and Mensink, 2010).
//
// A descriptor is projected by PCA and assigned to its few likeliest Gaussians
// once, as a code. Any weighted set of codes then sums to a vector.
package fisher

import (
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/simd"
)

// Codebook is the PCA and the diagonal Gaussian mixture of one kind of descriptor.
type Codebook struct {
	// Projection has a row of Dim floats for each element of a descriptor, and Shift is added to the product.
	Projection, Shift []float32
	// Prior holds each Gaussian's weight, and Mean and Sigma a row of Dim floats for each.
	Prior, Mean, Sigma []float32
}

// Dim returns the length of a projected descriptor.
func (c *Codebook) Dim() int { return len(c.Shift) }

// Size returns the length of a Fisher vector.
func (c *Codebook) Size() int { return 2 * len(c.Mean) }

// Top is the most Gaussians that a descriptor is assigned to.
const Top = 4

// A Gaussian's cost is its negative log-likelihood, counted in steps from a ceiling that none reaches.
const (
	stepsPerNat = 128
	ceiling     = 256
	// negligible is the cost over the likeliest's from which a Gaussian gets no share.
	negligible = 3 * stepsPerNat
)

// temperature divides the log-likelihoods. In 32 dimensions exact posteriors
// are nearly all 0 or 1, which makes the vector of a few hundred descriptors noisy.
const temperature = 4

// odds holds a Gaussian's likelihood over the likeliest's, by how much more it costs.
var odds = func() (table [negligible + 1]float32) {
	for i := range negligible {
		table[i] = float32(math.Exp(-float64(i) / stepsPerNat))
	}
	return table
}()

// Posterior is a descriptor's assignment. Gaussian[0] is the likeliest, its word; unused places have no Share.
type Posterior struct {
	Gaussian [Top]uint16
	Share    [Top]float32
}

// Codes holds encoded descriptors.
type Codes struct {
	// Moments has a row for each: the projection x, then x².
	Moments    []float32
	Posteriors []Posterior
}

// Encoder is a Codebook ready for use. It is safe for concurrent use.
type Encoder struct {
	*Codebook
	// A row of Moments times quadratic, plus constant, is each Gaussian's cost.
	quadratic, constant []float32
	perSigma, perRoot   []float32
}

// NewEncoder prepares a Codebook.
func NewEncoder(c *Codebook) *Encoder {
	dim, n := c.Dim(), len(c.Prior)
	e := &Encoder{c, make([]float32, 2*dim*n), make([]float32, n), make([]float32, dim*n), make([]float32, n)}
	const steps = stepsPerNat / temperature
	for k, prior := range c.Prior {
		constant := math.Log(float64(prior))
		for j := range dim {
			mean, per := c.Mean[k*dim+j], 1/c.Sigma[k*dim+j]
			e.perSigma[k*dim+j] = per
			e.quadratic[j*n+k], e.quadratic[(dim+j)*n+k] = -steps*mean*per*per, steps*per*per/2
			constant += math.Log(float64(per)) - float64(mean*mean*per*per)/2
		}
		e.constant[k], e.perRoot[k] = ceiling*stepsPerNat-steps*float32(constant), float32(1/math.Sqrt(float64(prior)))
	}
	return e
}

// MaxGaussians bounds the size of a mixture.
const MaxGaussians = 1 << simd.IndexBits

// Encode replaces out with the codes of n descriptors that lie stride floats apart.
func (e *Encoder) Encode(out *Codes, descriptors []float32, stride, n int) {
	e.project(out, descriptors, stride, n)
	e.assign(out)
}

func (c *Codebook) project(out *Codes, descriptors []float32, stride, n int) {
	dim := c.Dim()
	out.Moments, out.Posteriors = slices.Grow(out.Moments[:0], 2*dim*n)[:2*dim*n], slices.Grow(out.Posteriors[:0], n)[:n]
	simd.Affine(out.Moments, 2*dim, descriptors, stride, c.Projection, c.Shift, n)
	for row := range slices.Chunk(out.Moments, 2*dim) {
		simd.Multiply(row[dim:], row[:dim], row[:dim])
	}
}

func (e *Encoder) assign(codes *Codes) {
	var costs [4 * MaxGaussians]float32
	width, gaussians := 2*e.Dim(), len(e.Prior)
	for first, block := 0, len(costs)/gaussians; first < len(codes.Posteriors); first += block {
		n := min(block, len(codes.Posteriors)-first)
		simd.Affine(costs[:], gaussians, codes.Moments[first*width:], width, e.quadratic, e.constant, n)
		for i := range n {
			codes.Posteriors[first+i].set(costs[i*gaussians:][:gaussians])
		}
	}
}

func (p *Posterior) set(costs []float32) {
	var keys [Top]uint32
	simd.Lowest(&keys, costs)
	var total float32
	for j, key := range keys {
		behind := key>>simd.IndexBits - keys[0]>>simd.IndexBits
		p.Gaussian[j], p.Share[j] = uint16(key%MaxGaussians), odds[min(behind, negligible)]
		total += p.Share[j]
	}
	for j := range p.Share {
		p.Share[j] /= total
	}
}

// Add adds code i, with a weight, to the statistics of a set: sums of Size floats, and a count for each Gaussian.
func (c *Codebook) Add(sums, counts []float32, codes *Codes, i int, weight float32) {
	width, p := 2*c.Dim(), &codes.Posteriors[i]
	for j, k := range p.Gaussian {
		counts[k] += weight * p.Share[j]
	}
	simd.AddToRows(sums, codes.Moments[i*width:][:width], &p.Gaussian, &p.Share, weight)
}

// Finish turns sums into the set's Fisher vector, with signed square roots taken and of the given length.
func (e *Encoder) Finish(sums, counts []float32, length float32) {
	dim := e.Dim()
	for k, count := range counts {
		if row := sums[2*dim*k:][:2*dim]; count > 0 {
			simd.Gradients(row, row, e.Mean[k*dim:][:dim], e.perSigma[k*dim:][:dim], count, e.perRoot[k])
		}
	}
	if squares := simd.Dot(sums, sums); squares > 0 {
		simd.AddScaled(sums, sums, length/float32(math.Sqrt(float64(squares)))-1)
	}
}
