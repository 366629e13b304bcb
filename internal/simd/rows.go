package simd

import "math"

// whole returns a set, and how many of n floats its kernel takes in steps of so many vectors. The twin takes the rest.
func whole(n, vectors int) (Set, int) {
	set := fitting(n / vectors)
	if set == Portable {
		return set, n
	}
	return set, n &^ (vectors*int(set) - 1)
}

// Dot returns the inner product of x and y.
func Dot(x, y []float32) float32 {
	require(len(x) == len(y))
	set, n := whole(len(x), 4)
	return dot(set, x[:n], y) + dotGo(x[n:], y[n:])
}

func dotGo(x, y []float32) (sum float32) {
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

// AddScaled adds scale·x to dst.
func AddScaled(dst, x []float32, scale float32) {
	require(len(x) == len(dst))
	set, n := whole(len(x), 1)
	addScaled(set, dst[:n], x, scale)
	addScaledGo(dst[n:], x[n:], scale)
}

func addScaledGo(dst, x []float32, scale float32) {
	for i := range dst {
		dst[i] += scale * x[i]
	}
}

// SumSquare fills dst with the sums of four floats of x: the one at the same index, and those right, down, and both further on.
func SumSquare(dst, x []float32, right, down int) {
	require(right >= 0 && down >= 0 && len(x) >= len(dst)+right+down)
	sumSquare(dividing(len(dst)), dst, x, right, down)
}

func sumSquareGo(dst, x []float32, right, down int) {
	for i := range dst {
		dst[i] = (x[i] + x[i+right]) + (x[i+down] + x[i+down+right])
	}
}

// AddToRows adds x to four picked rows of its length, each time multiplied by scale and by that row's share.
func AddToRows(rows, x []float32, picks *[4]uint16, shares *[4]float32, scale float32) {
	require(int(max(picks[0], picks[1], picks[2], picks[3]))*len(x)+len(x) <= len(rows))
	addToRows(dividing(len(x)), rows, x, picks[:], shares[:], scale)
}

func addToRowsGo(rows, x []float32, picks []uint16, shares []float32, scale float32) {
	for k, pick := range picks {
		addScaledGo(rows[int(pick)*len(x):][:len(x)], x, shares[k]*scale)
	}
}

// Multiply fills dst with the products of x and y, either of which may be dst.
func Multiply(dst, x, y []float32) {
	require(len(x) == len(dst) && len(y) == len(dst))
	set, n := whole(len(x), 1)
	multiply(set, dst[:n], x, y)
	multiplyGo(dst[n:], x[n:], y[n:])
}

func multiplyGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// Root fills dst, which may be x, with the signed square roots of scale·x.
func Root(dst, x []float32, scale float32) {
	require(len(x) == len(dst))
	set, n := whole(len(x), 1)
	root(set, dst[:n], x, scale)
	rootGo(dst[n:], x[n:], scale)
}

func rootGo(dst, x []float32, scale float32) {
	for i := range dst {
		dst[i] = signedRoot(scale * x[i])
	}
}

func signedRoot(x float32) float32 {
	size := float32(math.Sqrt(float64(Abs(x))))
	return math.Float32frombits(math.Float32bits(size) | math.Float32bits(x)&(1<<31))
}

// Affine fills n rows of dst with x·matrix + bias. The matrix has rows as
// long as bias, and the strides are the distances between rows of dst and of x.
func Affine(dst []float32, dstStride int, x []float32, xStride int, matrix, bias []float32, n int) {
	set, depth := fitting(len(bias)/2), len(matrix)/len(bias)
	require(depth > 0 && dstStride >= len(bias) && xStride >= depth)
	require(n == 0 || len(dst) >= (n-1)*dstStride+len(bias) && len(x) >= (n-1)*xStride+depth)
	i := 0
	for ; i+4 <= n; i += 4 {
		affine4(set, dst[i*dstStride:], x[i*xStride:], matrix, bias, dstStride, xStride, depth)
	}
	for ; i < n; i++ {
		affine1(set, dst[i*dstStride:], x[i*xStride:], matrix, bias, dstStride, xStride, depth)
	}
}

func affine4Go(dst, x, matrix, bias []float32, dstStride, xStride, depth int) {
	for i := range 4 {
		affine1Go(dst[i*dstStride:], x[i*xStride:], matrix, bias, dstStride, xStride, depth)
	}
}

func affine1Go(dst, x, matrix, bias []float32, _, _, depth int) {
	dst = dst[:copy(dst, bias)]
	for k, value := range x[:depth] {
		addScaledGo(dst, matrix[k*len(bias):], value)
	}
}

// IndexBits is how many low bits of a key of Lowest hold the index.
const IndexBits = 10

// Lowest finds the four lowest of x, which it overwrites, and ties go to the
// first. Each key holds the value, as a whole number from 0 to 2²¹−1, and then its index.
func Lowest(keys *[4]uint32, x []float32) {
	require(len(x) >= len(keys) && len(x) <= 1<<IndexBits)
	lowest(dividing(len(x)), keys[:], x)
}

func lowestGo(dst []uint32, x []float32) {
	keys := [4]uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32, math.MaxUint32}
	for i, value := range x {
		key := uint32(i)
		if value > 0 {
			key |= uint32(min(value, 1<<21-1)) << IndexBits
		}
		for j, held := range keys {
			keys[j], key = min(held, key), max(held, key)
		}
	}
	copy(dst, keys[:])
}

// Gradients turns one Gaussian's statistics into its part of a Fisher vector:
// the signed square roots of scale times the gradients by its mean and its
// deviation (Perronnin et al., 2010). sums holds Σγx and then Σγx², and count is Σγ. dst may be sums.
func Gradients(dst, sums, mean, perSigma []float32, count, scale float32) {
	require(len(dst) == 2*len(mean) && len(sums) == len(dst) && len(perSigma) == len(mean))
	gradients(dividing(len(mean)), dst, sums, mean, perSigma, count, scale)
}

func gradientsGo(dst, sums, mean, perSigma []float32, count, scale float32) {
	n := len(mean)
	for i, mu := range mean {
		first := sums[i] - count*mu
		second := (sums[n+i]-mu*(sums[i]+first))*perSigma[i]*perSigma[i] - count
		dst[i], dst[n+i] = signedRoot(first*perSigma[i]*scale), signedRoot(second*(math.Sqrt2/2)*scale)
	}
}
