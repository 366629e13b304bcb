package fisher

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

const size, dim, gaussians = 96, 32, 64

// clustered draws n descriptors around so many centres.
func clustered(n, centres int, spread float64) []float32 {
	random, x := rand.New(rand.NewPCG(1, 1)), make([]float32, n*size)
	for i := range n {
		centre := rand.New(rand.NewPCG(uint64(i%centres), 2))
		for j := range size {
			x[i*size+j] = float32((centre.NormFloat64() + spread*random.NormFloat64()) / float64(1+j/8))
		}
	}
	return x
}

func fit(t testing.TB, x []float32, gaussians int) *Encoder {
	t.Helper()
	c, err := Fit(x, size, size, len(x)/size, dim, gaussians, rand.New(rand.NewPCG(3, 4)))
	if err != nil {
		t.Fatal(err)
	}
	return NewEncoder(c)
}

func encode(e *Encoder, codes *Codes, x []float32) []float32 {
	sums, counts := make([]float32, e.Size()), make([]float32, len(e.Prior))
	e.Encode(codes, x, size, len(x)/size)
	for i := range codes.Posteriors {
		e.Add(sums, counts, codes, i, 1)
	}
	e.Finish(sums, counts, 1)
	return sums
}

// exact follows the definition, in float64 and with every Gaussian.
func exact(c *Codebook, codes *Codes) []float64 {
	vector, posterior := make([]float64, c.Size()), make([]float64, len(c.Prior))
	for row := range slices.Chunk(codes.Moments, 2*dim) {
		z := func(k, j int) float64 { return float64((row[j] - c.Mean[k*dim+j]) / c.Sigma[k*dim+j]) }
		for k, prior := range c.Prior {
			posterior[k] = math.Log(float64(prior))
			for j := range dim {
				posterior[k] -= z(k, j)*z(k, j)/2 + math.Log(float64(c.Sigma[k*dim+j]))
			}
			posterior[k] /= temperature
		}
		total := floats.LogSumExp(posterior)
		for k, prior := range c.Prior {
			share := math.Exp(posterior[k]-total) / math.Sqrt(float64(prior))
			for j := range dim {
				vector[2*k*dim+j] += share * z(k, j)
				vector[(2*k+1)*dim+j] += share * (z(k, j)*z(k, j) - 1) / math.Sqrt2
			}
		}
	}
	for i, x := range vector {
		vector[i] = math.Copysign(math.Sqrt(math.Abs(x)), x)
	}
	floats.Scale(1/floats.Norm(vector, 2), vector)
	return vector
}

func TestVectorMatchesItsDefinition(t *testing.T) {
	x := clustered(8000, 60, 0.6)
	e, codes := fit(t, x, gaussians), new(Codes)
	got := encode(e, codes, x[:600*size])
	var cosine float64
	for i, want := range exact(e.Codebook, codes) {
		cosine += want * float64(got[i])
	}
	if t.Logf("cosine %.4f", cosine); !(cosine >= 0.99 && cosine <= 1.0001) {
		t.Errorf("the cosine to the exact vector is %.4f", cosine)
	}
}

func TestNoWordSpansTwoClusters(t *testing.T) {
	const centres = 4
	x := clustered(2000, centres, 0.1)
	var codes Codes
	fit(t, x, 24).Encode(&codes, x, size, 2000)
	clusters := map[uint16]int{}
	for i, p := range codes.Posteriors {
		if cluster, seen := clusters[p.Gaussian[0]]; seen && cluster != i%centres {
			t.Fatalf("word %d is given to clusters %d and %d", p.Gaussian[0], cluster, i%centres)
		}
		clusters[p.Gaussian[0]] = i % centres
	}
}

func TestIdenticalDescriptorsGiveAFiniteVector(t *testing.T) {
	x := clustered(100, 1, 0)
	for _, value := range encode(fit(t, x, 8), new(Codes), clustered(5, 5, 1)) {
		if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
			t.Fatalf("the vector holds %g", value)
		}
	}
}

// BenchmarkEncode includes the PCA.
func BenchmarkEncode(b *testing.B) {
	const n = 1000
	x := clustered(8000, 60, 0.6)
	e, codes := fit(b, x, gaussians), new(Codes)
	for b.Loop() {
		encode(e, codes, x[:n*size])
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/n, "ns/descriptor")
}
