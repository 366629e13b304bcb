package simd

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// inputs makes a test case's arguments. Equal seeds give equal arguments.
type inputs struct{ *rand.Rand }

func (in inputs) floats(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(in.NormFloat64())
	}
	return x
}

func (in inputs) bytes(n int) []byte {
	x := make([]byte, n)
	for i := range x {
		x[i] = byte(in.Uint32())
	}
	return x
}

// fractions returns sixteenths from -0.25 to 0.75, whose sums with whole numbers are exact and so round alike.
func (in inputs) fractions(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(in.IntN(17)-4) / 16
	}
	return x
}

func widen(pix []byte) (x []float32) {
	for _, value := range pix {
		x = append(x, float32(value))
	}
	return x
}

// planes returns n planes of noise, margins included, and an area in them whose corners are multiples of unit.
func (in inputs) planes(n, unit int) ([]*Plane, image.Rectangle) {
	w, h := 1+in.IntN(70/unit), 1+in.IntN(20/unit)
	planes := in.sized(w*unit, h*unit, n)
	x, y := in.IntN(w)/2, in.IntN(h)
	r := image.Rect(x, y, w-in.IntN(w-x)/2, h-in.IntN(h-y))
	return planes, image.Rectangle{r.Min.Mul(unit), r.Max.Mul(unit)}
}

func (in inputs) sized(w, h, n int) []*Plane {
	planes := NewPlanes(w, h, n)
	for _, p := range planes {
		copy(p.pix, in.floats(len(p.pix)))
	}
	return planes
}

// pixels includes the margins, so that a write outside the area shows.
func pixels(planes []*Plane) (all []float32) {
	for _, p := range planes {
		all = append(all, p.pix...)
	}
	return all
}

var kernelCases = map[string]func(in inputs) []float32{
	"Shrink": func(in inputs) []float32 {
		p, _ := in.planes(1, 1)
		Shrink(p[0], in.bytes(4*p[0].W*p[0].H))
		return pixels(p)
	},
	"Halve": func(in inputs) []float32 {
		p, _ := in.planes(1, 1)
		Halve(p[0], in.sized(2*p[0].W, 2*p[0].H, 1)[0])
		return pixels(p)
	},
	"Double": func(in inputs) []float32 {
		p, r := in.planes(1, 2)
		Double(p[0], in.sized(p[0].W/2, p[0].H/2, 1)[0], r)
		return pixels(p)
	},
	"Warp": func(in inputs) []float32 {
		p, r := in.planes(4, 1)
		AddScaled(p[2].pix, p[2].pix, 9)
		p[2].Row(r.Min.Y)[r.Min.X], p[3].Row(r.Min.Y)[r.Min.X] = float32(math.NaN()), 1e30
		Warp(p[0], p[1], p[2], p[3], r)
		return pixels(p[:1])
	},
	"Constrain": func(in inputs) []float32 {
		p, r := in.planes(9, 1)
		Constrain(Equations(p), p[5], p[6], p[7], p[8], 0.3, r)
		return pixels(p)
	},
	"Solve": func(in inputs) []float32 {
		p, r := in.planes(9, 1)
		Solve(p[5], p[6], Equations(p), p[7], p[8], 9, 3, r)
		return pixels(p)
	},
	"Blur": func(in inputs) []float32 {
		p, r := in.planes(2, 1)
		Blur(p[0], p[1], r)
		return pixels(p)
	},
	"Median": func(in inputs) []float32 {
		p, r := in.planes(2, 1)
		Median(p[0], p[1], r)
		return pixels(p)
	},
	"Tilt": func(in inputs) []float32 {
		p, r := in.planes(2, 1)
		Tilt(p[0], p[1], 2, 1, 0.1, -0.3, r)
		return pixels(p)
	},
	"CompareCells": func(in inputs) []float32 {
		p, _ := in.planes(2, Cell)
		cells := in.floats(p[0].W*p[0].H/(Cell*Cell)*CompareChannels + 16)
		CompareCells(cells, p[0], p[1])
		return cells
	},
	"DescribeCells": func(in inputs) []float32 {
		p, r := in.planes(5, Cell)
		stride := (p[0].W/Cell + 1) * DescribeChannels
		cells := in.floats(stride * p[0].H / Cell)
		DescribeCells(cells, stride, &Motion{p[0], p[1], p[2], p[3], p[4], 0.2}, 1.5, r)
		return cells
	},
	"SumCells": func(in inputs) []float32 {
		groups, group, channels := 1+in.IntN(9), 1+3*in.IntN(2), 8+8*in.IntN(4)
		offsets := make([]int32, groups*group)
		for i := range offsets {
			offsets[i] = in.Int32N(400) - 200
		}
		dst := in.floats(groups*channels + 16)
		SumCells(dst[:groups*channels], in.floats(500), 200, NewLayout(offsets, group, channels), 0.7)
		return dst
	},
	"BlendRows": func(in inputs) []float32 {
		n, rows, dst := 1+in.IntN(180), 1+in.IntN(6), in.floats(200)
		BlendRows(dst[:n], in.bytes(n*rows), in.fractions(rows))
		return dst
	},
	"BlendColumns": func(in inputs) []float32 {
		n, dst := 1+in.IntN(60), in.bytes(80)
		firsts, weights := make([]int32, n), make([][]float32, n)
		for x := range n {
			firsts[x], weights[x] = in.Int32N(90), in.fractions(1+in.IntN(5))
		}
		taps := NewTaps(firsts, weights)
		BlendColumns(dst[:n], widen(in.bytes(taps.Reach)), taps)
		return widen(dst)
	},
	"Mix": func(in inputs) []float32 {
		n, picks, dst := 1<<in.IntN(7), 1+in.IntN(9), in.bytes(80)
		Mix(dst[:n], 30.5, widen(in.bytes(MixRows*n)), in.bytes(picks), in.fractions(picks))
		return widen(dst)
	},
	"Dot": func(in inputs) []float32 {
		n := in.IntN(300)
		return []float32{Dot(in.floats(n), in.floats(n))}
	},
	"AddScaled": func(in inputs) []float32 {
		n, dst := in.IntN(80), in.floats(96)
		AddScaled(dst[:n], in.floats(n), -1.3)
		return dst
	},
	"SumSquare": func(in inputs) []float32 {
		dst := in.floats(96)
		SumSquare(dst[:4*in.IntN(20)], in.floats(200), in.IntN(40), in.IntN(80))
		return dst
	},
	"AddToRows": func(in inputs) []float32 {
		n := 4 + 4*in.IntN(20)
		rows := in.floats(9 * n)
		AddToRows(rows, in.floats(n), &[4]uint16{7, 0, uint16(in.IntN(9)), 3}, (*[4]float32)(in.floats(4)), 0.6)
		return rows
	},
	"Multiply": func(in inputs) []float32 {
		n, dst := in.IntN(80), in.floats(96)
		Multiply(dst[:n], dst[:n], in.floats(n))
		return dst
	},
	"Root": func(in inputs) []float32 {
		n, dst := in.IntN(80), in.floats(96)
		Root(dst[:n], dst[:n], 0.4)
		return dst
	},
	"Affine": func(in inputs) []float32 {
		n, depth, width := in.IntN(11), 1+in.IntN(40), 1+in.IntN(80)
		dst := in.floats(n * (width + 3))
		Affine(dst, width+3, in.floats(n*(depth+5)), depth+5, in.floats(depth*width), in.floats(width), n)
		return dst
	},
	"Lowest": func(in inputs) (out []float32) {
		x := in.floats(4 + 4*in.IntN(24))
		for i := range x {
			x[i] = 20 + 9*x[i]
		}
		x[1], x[2] = 1e20, float32(math.NaN())
		var keys [4]uint32
		Lowest(&keys, x)
		for _, key := range keys {
			out = append(out, float32(key>>IndexBits), float32(key%(1<<IndexBits)))
		}
		return out
	},
	"Gradients": func(in inputs) []float32 {
		n := 4 + 4*in.IntN(16)
		dst := in.floats(2*n + 16)
		Gradients(dst[:2*n], dst[:2*n], in.floats(n), in.floats(n), 2.5, 0.6)
		for i, x := range dst {
			dst[i] = x * Abs(x) // a root magnifies rounding near zero
		}
		return dst
	},
}

func use(t testing.TB, set Set) {
	t.Helper()
	before := active
	t.Cleanup(func() { active = before })
	if err := Use(set.String()); err != nil {
		t.Skip(err)
	}
}

func TestKernelsMatchTheirPortableTwins(t *testing.T) {
	for _, set := range []Set{AVX2, AVX512} {
		t.Run(set.String(), func(t *testing.T) {
			for name, run := range kernelCases {
				for seed := range uint64(40) {
					use(t, Portable)
					want := run(inputs{rand.New(rand.NewPCG(seed, 1))})
					use(t, set)
					for i, got := range run(inputs{rand.New(rand.NewPCG(seed, 1))}) {
						if near := Abs(got-want[i]) <= 1e-4*(1+Abs(want[i])); !near {
							t.Errorf("%s, seed %d: value %d is %g, want %g", name, seed, i, got, want[i])
							break
						}
					}
				}
			}
		})
	}
}

func TestDirectionsFallInTheirBins(t *testing.T) {
	for bin := range 8 {
		y, x := math.Sincos(float64(bin) * math.Pi / 4)
		var bins [8]float32
		addDirection(bins[:], 3*float32(x), 3*float32(y))
		bins[bin] -= 3
		if slices.Max(bins[:]) > 1e-6 || slices.Min(bins[:]) < -1e-6 {
			t.Errorf("direction %d misses its bin by %v", bin, bins)
		}
	}
}

func TestMedianIsTheFifthOfNine(t *testing.T) {
	p := inputs{rand.New(rand.NewPCG(1, 2))}.sized(24, 3, 2)
	Median(p[0], p[1], p[0].Bounds())
	for x := 1; x < 23; x++ {
		nine := slices.Concat(p[1].Row(0)[x-1:x+2], p[1].Row(1)[x-1:x+2], p[1].Row(2)[x-1:x+2])
		slices.Sort(nine)
		if got := p[0].Row(1)[x]; got != nine[4] {
			t.Errorf("median at %d is %g, want %g", x, got, nine[4])
		}
	}
}

func TestUseRefusesAnUnknownSet(t *testing.T) {
	if Use("sse") == nil {
		t.Error("no error")
	}
}
