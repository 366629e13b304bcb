//go:build vlfeat

package fisher

import (
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/fisher/vlfeat"
	"github.com/streamrec/streamrec/internal/simd"
)

// BenchmarkAgainstVLFeat gives VLFeat descriptors that are already projected. Our time includes the PCA.
func BenchmarkAgainstVLFeat(b *testing.B) {
	all := clustered(8000, 60, 0.6)
	e, codes, x := fit(b, all, gaussians), new(Codes), all[:1000*size]
	dst, variance := encode(e, codes, x), make([]float32, len(e.Sigma))
	simd.Multiply(variance, e.Sigma, e.Sigma)
	var projected []float32
	for row := range slices.Chunk(codes.Moments, 2*dim) {
		projected = append(projected, row[:dim]...)
	}
	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		encode(e, codes, x)
		middle := time.Now()
		vlfeat.Encode(dst, projected, e.Prior, e.Mean, variance)
		ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
	}
	b.ReportMetric(float64(theirs)/float64(ours), "×VLFeat")
}
