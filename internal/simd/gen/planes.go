package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

var planeKernels = []kernel{
	{name: "shrink", params: "dst []float32, src []byte, " + area, emit: vector.shrink},
	{name: "halve", params: "dst, src []float32, srcAt, srcStride, " + area, emit: vector.halve},
	{name: "double", params: "dst, src []float32, srcAt, srcStride, " + area, emit: vector.double},
	{name: "warp", params: "dst, src, u, v []float32, left, top, maxX, maxY, " + area, emit: vector.warp},
	{name: "constrain", params: "xx, xy, yy, xt, yt, from, to, u, v []float32, offset float32, " + area, emit: vector.constrain},
	{name: "blur", params: "dst, src []float32, " + area, emit: vector.blur},
	{name: "solve", params: "newU, newV, xx, xy, yy, xt, yt, u, v []float32, inertia, diagonal float32, " + area, emit: vector.solve},
	{name: "median", params: "dst, src []float32, " + area, emit: vector.median},
	{name: "tilt", params: "dst, src []float32, gain, corner, perX, perY float32, " + area, emit: vector.tilt},
}

func (v vector) shrink() {
	dst := pointer("dst")
	rows(1, func(y, start gp) {
		upper := advanced(pointer("src"), times(param("w"), y))
		lower := plus(plus(upper, param("w")), param("w"))
		cover(param("w"), v.lanes, func(x gp) {
			sum := func(row gp) vec {
				pairs, high := v.unary(b.VPMOVZXWD, mem{Base: row, Index: x, Scale: 2}), v.reg()
				b.VPSRLD(operand.U8(8), pairs, high)
				return v.binary(b.VPADDD, high, v.and(pairs, bits(0xFF)))
			}
			total := v.unary(b.VCVTDQ2PS, v.binary(b.VPADDD, sum(upper), sum(lower)))
			b.VMOVUPS(v.mul(total, constant(0.25)), element(dst, plus(start, x)))
		})
	})
}

func (v vector) halve() {
	dst, three := pointer("dst"), v.load(constant(3))
	weigh := func(p, q, r, s op) vec { return v.addProduct(v.add(p, s), v.add(q, r), three) }
	rows(1, func(y, start gp) {
		var lines [4]gp
		for k := range lines {
			line := plus(plus(y, y), imm(k-1))
			lines[k] = advanced(pointer("src"), plus(times(param("srcStride"), line), param("srcAt")))
		}
		cover(param("w"), v.lanes, func(x gp) {
			column := func(offset int) vec {
				at := func(k int) op { return mem{Base: lines[k], Index: x, Scale: 8, Disp: 4 * offset} }
				return weigh(at(0), at(1), at(2), at(3))
			}
			p, q := v.evensOdds(column(-1), column(v.lanes-1))
			r, s := v.evensOdds(column(1), column(v.lanes+1))
			ordered := v.untangle(weigh(p, q, r, s))
			b.VMOVUPS(v.mul(ordered, constant(1.0/64)), element(dst, plus(start, x)))
		})
	})
}

func (v vector) double() {
	dst, three := pointer("dst"), v.load(constant(3))
	rows(2, func(y, start gp) {
		line := integer(y)
		b.SHRQ(operand.U8(1), line)
		middle := plus(times(param("srcStride"), line), param("srcAt"))
		lines := [3]gp{minus(middle, param("srcStride")), middle, plus(middle, param("srcStride"))}
		for k := range lines {
			lines[k] = advanced(pointer("src"), lines[k])
		}
		cover(param("w"), v.lanes, func(x gp) {
			at := func(k int) op { return mem{Base: lines[k], Index: x, Scale: 2, Disp: -4} }
			i := plus(start, x)
			for _, k := range []int{0, 2} {
				column := v.addProduct(v.load(at(k)), three, at(1))
				near := v.permute(column, func(i int) int { return i/2 + 1 })
				far := v.permute(column, func(i int) int { return i/2 + i%2*2 })
				b.VMOVUPS(v.mul(v.addProduct(far, near, three), constant(2.0/16)), element(dst, i))
				b.ADDQ(param("stride"), i)
			}
		})
	})
}

func (v vector) warp() {
	dst, flowX, flowY := pointer("dst"), pointer("u"), pointer("v")
	origin := minus(minus(param("at"), param("left")), times(param("stride"), param("top")))
	upper := advanced(pointer("src"), origin)
	lower := advanced(upper, integer(param("stride")))
	maxX, maxY, stride := v.float(param("maxX")), v.float(param("maxY")), v.spread(param("stride"))
	// split clamps a coordinate, also a NaN, and returns its whole and fractional parts.
	split := func(x, limit vec) (whole, fraction vec) {
		x = v.min(v.max(x, constant(0)), limit)
		whole = v.unary(b.VCVTTPS2DQ, x)
		return whole, v.sub(x, v.unary(b.VCVTDQ2PS, whole))
	}
	blend := func(p, q, t vec) vec { return v.addProduct(p, v.sub(q, p), t) }
	rows(1, func(y, start gp) {
		row := v.float(plus(y, param("top")))
		cover(param("w"), v.lanes, func(x gp) {
			i := plus(start, x)
			columns := v.add(v.float(plus(x, param("left"))), laneNumbers())
			wholeX, tx := split(v.add(columns, element(flowX, i)), maxX)
			wholeY, ty := split(v.add(row, element(flowY, i)), maxY)
			index := v.binary(b.VPADDD, wholeX, v.binary(b.VPMULLD, wholeY, stride))
			sample := func(line gp) vec {
				p, q := v.gatherPairs(line, index)
				return blend(p, q, tx)
			}
			b.VMOVUPS(blend(sample(upper), sample(lower), ty), element(dst, i))
		})
	})
}

func (v vector) constrain() {
	from, to, offset := pointer("from"), pointer("to"), v.broadcast(param("offset"))
	v.sweep(func(i gp) {
		fromX, fromY := v.gradient(from, i)
		toX, toY := v.gradient(to, i)
		x, y := v.mul(v.add(fromX, toX), constant(0.25)), v.mul(v.add(fromY, toY), constant(0.25))
		t := v.add(v.sub(element(from, i), element(to, i)), offset)
		v.addProduct(t, x, element(pointer("u"), i))
		v.addProduct(t, y, element(pointer("v"), i))
		store := func(name string, p, q vec) { b.VMOVUPS(v.mul(p, q), element(pointer(name), i)) }
		store("xx", x, x)
		store("xy", x, y)
		store("yy", y, y)
		store("xt", x, t)
		store("yt", y, t)
	})
}

// blur walks down each column of vectors, so that the sums of earlier rows stay in registers.
func (v vector) blur() {
	dst, src, stride := pointer("dst"), pointer("src"), integer(param("stride"))
	cover(param("w"), v.lanes, func(x gp) {
		out := plus(x, param("at"))
		in := minus(minus(out, stride), stride)
		next := func() vec {
			at := func(k int) op { return element(src, in).Offset(4 * k) }
			sum := v.add(v.add(v.add(at(-2), at(2)), v.add(at(-1), at(1))), at(0))
			b.ADDQ(stride, in)
			return sum
		}
		// recent[k] is the sum of the last k+1 rows.
		recent := [4]vec{v.zero(), v.zero(), v.zero(), v.zero()}
		push := func(row vec) {
			for k := 3; k > 0; k-- {
				b.VADDPS(row, recent[k-1], recent[k])
			}
			b.VMOVAPS(row, recent[0])
		}
		for range 4 {
			push(next())
		}
		loop(param("h"), imm(1), func(gp) {
			row := next()
			b.VMOVUPS(v.add(recent[3], row), element(dst, out))
			b.ADDQ(stride, out)
			push(row)
		})
	})
}

func (v vector) solve() {
	inertia, diagonal := v.broadcast(param("inertia")), v.broadcast(param("diagonal"))
	v.sweep(func(i gp) {
		at := func(name string) op { return element(pointer(name), i) }
		xx, xy, yy := v.add(diagonal, at("xx")), v.load(at("xy")), v.add(diagonal, at("yy"))
		xt, yt := v.addProduct(v.load(at("xt")), inertia, at("u")), v.addProduct(v.load(at("yt")), inertia, at("v"))
		scale := v.div(constant(1), v.subProduct(v.mul(xx, yy), xy, xy))
		b.VMOVUPS(v.mul(v.subProduct(v.mul(yy, xt), xy, yt), scale), at("newU"))
		b.VMOVUPS(v.mul(v.subProduct(v.mul(xx, yt), xy, xt), scale), at("newV"))
	})
}

// median walks down each column of vectors, so that each row of three is sorted once.
func (v vector) median() {
	dst, src, stride := pointer("dst"), pointer("src"), integer(param("stride"))
	middle := func(p, q, r op) vec { return v.max(v.min(p, q), v.min(v.max(p, q), r)) }
	cover(param("w"), v.lanes, func(x gp) {
		out := plus(x, param("at"))
		in := minus(out, stride)
		next := func() [3]vec {
			p, q, r := v.load(element(src, in).Offset(-4)), v.load(element(src, in)), v.load(element(src, in).Offset(4))
			b.ADDQ(stride, in)
			low, high := v.min(p, q), v.max(p, q)
			return [3]vec{v.min(low, r), v.max(low, v.min(high, r)), v.max(high, r)}
		}
		above, level := next(), next()
		loop(param("h"), imm(1), func(gp) {
			below := next()
			low, high := v.max(v.max(above[0], level[0]), below[0]), v.min(v.min(above[2], level[2]), below[2])
			b.VMOVUPS(middle(low, high, middle(above[1], level[1], below[1])), element(dst, out))
			b.ADDQ(stride, out)
			for k := range 3 {
				b.VMOVAPS(level[k], above[k])
				b.VMOVAPS(below[k], level[k])
			}
		})
	})
}

func (v vector) tilt() {
	dst, src, gain, perX := pointer("dst"), pointer("src"), v.broadcast(param("gain")), v.broadcast(param("perX"))
	rows(1, func(y, start gp) {
		first := v.addProduct(v.broadcast(param("corner")), v.float(y), v.broadcast(param("perY")))
		cover(param("w"), v.lanes, func(x gp) {
			i := plus(start, x)
			b.VMOVUPS(v.addProduct(v.addProduct(v.load(first), gain, element(src, i)), v.add(v.float(x), laneNumbers()), perX), element(dst, i))
		})
	})
}
