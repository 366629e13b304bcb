package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

var rowKernels = []kernel{
	{name: "dot", params: "x, y []float32", result: "float32", emit: vector.dot},
	{name: "addScaled", params: "dst, x []float32, scale float32", emit: vector.addScaled},
	{name: "sumSquare", params: "dst, x []float32, right, down int", emit: vector.sumSquare},
	{name: "addToRows", params: "rows, x []float32, picks []uint16, shares []float32, scale float32", emit: vector.addToRows},
	{name: "multiply", params: "dst, x, y []float32", emit: vector.multiply},
	{name: "root", params: "dst, x []float32, scale float32", emit: vector.root},
	{name: "affine4", params: affineParams, emit: func(v vector) { v.affine(4) }},
	{name: "affine1", params: affineParams, emit: func(v vector) { v.affine(1) }},
	{name: "lowest", params: "dst []uint32, x []float32", emit: vector.lowest},
	{name: "gradients", params: "dst, sums, mean, perSigma []float32, count, scale float32", emit: vector.gradients},
}

const affineParams = "dst, x, matrix, bias []float32, dstStride, xStride, depth int"

func (v vector) dot() {
	x, y := pointer("x"), pointer("y")
	sums := [4]vec{v.zero(), v.zero(), v.zero(), v.zero()}
	loop(length("x"), imm(len(sums)*v.lanes), func(i gp) {
		for k, sum := range sums {
			v.addProduct(sum, element(x, i).Offset(k*v.bytes()), element(y, i).Offset(k*v.bytes()))
		}
	})
	total := v.reduce(v.add(v.add(sums[0], sums[1]), v.add(sums[2], sums[3])), v.add)
	b.VMOVSS(total.AsX(), place(b.ReturnIndex(0)))
}

func (v vector) addScaled() {
	dst, x, scale := pointer("dst"), pointer("x"), v.broadcast(param("scale"))
	loop(length("dst"), imm(v.lanes), func(i gp) {
		b.VMOVUPS(v.addProduct(v.load(element(dst, i)), scale, element(x, i)), element(dst, i))
	})
}

func (v vector) sumSquare() {
	dst, upper, right := pointer("dst"), pointer("x"), integer(param("right"))
	lower := advanced(upper, integer(param("down")))
	upperRight, lowerRight := advanced(upper, right), advanced(lower, right)
	loop(length("dst"), imm(v.lanes), func(i gp) {
		b.VMOVUPS(v.add(v.add(element(upper, i), element(upperRight, i)), v.add(element(lower, i), element(lowerRight, i))), element(dst, i))
	})
}

func (v vector) addToRows() {
	x, n, picks, shares, scale := pointer("x"), length("x"), pointer("picks"), pointer("shares"), v.broadcast(param("scale"))
	var rows [4]gp
	var weights [4]vec
	for k := range rows {
		pick := b.GP64()
		b.MOVWQZX(mem{Base: picks, Disp: 2 * k}, pick)
		rows[k], weights[k] = advanced(pointer("rows"), times(n, pick)), v.mul(v.broadcast(mem{Base: shares, Disp: 4 * k}), scale)
	}
	loop(n, imm(v.lanes), func(i gp) {
		value := v.load(element(x, i))
		for k, row := range rows {
			b.VMOVUPS(v.addProduct(v.load(element(row, i)), value, weights[k]), element(row, i))
		}
	})
}

func (v vector) multiply() {
	dst, x, y := pointer("dst"), pointer("x"), pointer("y")
	loop(length("dst"), imm(v.lanes), func(i gp) { b.VMOVUPS(v.mul(element(x, i), element(y, i)), element(dst, i)) })
}

func (v vector) signedRoot(x vec) vec {
	return v.xor(v.unary(b.VSQRTPS, v.abs(x)), v.and(x, bits(1<<31)))
}

func (v vector) root() {
	dst, x, scale := pointer("dst"), pointer("x"), v.broadcast(param("scale"))
	loop(length("dst"), imm(v.lanes), func(i gp) { b.VMOVUPS(v.signedRoot(v.mul(scale, element(x, i))), element(dst, i)) })
}

// affine works on n rows at once, two vectors wide.
func (v vector) affine(n int) {
	width := length("bias")
	lines := []gp{pointer("x")}
	for len(lines) < n {
		lines = append(lines, advanced(lines[len(lines)-1], integer(param("xStride"))))
	}
	cover(width, 2*v.lanes, func(column gp) {
		bias, matrix := pointer("bias"), advanced(pointer("matrix"), column)
		sums := make([][2]vec, n)
		for r := range sums {
			sums[r] = [2]vec{v.load(element(bias, column)), v.load(element(bias, column).Offset(v.bytes()))}
		}
		loop(param("depth"), imm(1), func(k gp) {
			left, right := v.load(mem{Base: matrix}), v.load(mem{Base: matrix, Disp: v.bytes()})
			for r, line := range lines {
				x := v.broadcast(element(line, k))
				v.addProduct(sums[r][0], x, left)
				v.addProduct(sums[r][1], x, right)
			}
			b.LEAQ(element(matrix, width), matrix)
		})
		dst := advanced(pointer("dst"), column)
		for _, sum := range sums {
			b.VMOVUPS(sum[0], mem{Base: dst})
			b.VMOVUPS(sum[1], mem{Base: dst, Disp: v.bytes()})
			dst = advanced(dst, integer(param("dstStride")))
		}
	})
}

func (v vector) lowest() {
	dst, x, n := pointer("dst"), pointer("x"), length("x")
	add := func(x, y op) vec { return v.binary(b.VPADDD, x, y) }
	index := v.load(table(func(i int) uint32 { return uint32(i) }))
	loop(n, imm(v.lanes), func(i gp) {
		key := v.unary(b.VCVTTPS2DQ, v.min(v.max(element(x, i), constant(0)), constant(1<<21-1)))
		b.VPSLLD(operand.U8(10), key, key)
		b.VMOVUPS(add(key, index), element(x, i))
		b.VPADDD(bits(uint32(v.lanes)), index, index)
	})
	// Counted from just past the last key found, the keys before it wrap round to large numbers.
	past := v.zero()
	for k := range 4 {
		least := v.load(bits(math.MaxUint32))
		loop(n, imm(v.lanes), func(i gp) { b.VPMINUD(v.binary(b.VPSUBD, element(x, i), past), least, least) })
		key := add(past, v.reduce(least, func(x, y op) vec { return v.binary(b.VPMINUD, x, y) }))
		b.VMOVSS(key.AsX(), mem{Base: dst, Disp: 4 * k})
		past = add(key, bits(1))
	}
}

func (v vector) gradients() {
	n, dst, sums, mean, perSigma := length("mean"), pointer("dst"), pointer("sums"), pointer("mean"), pointer("perSigma")
	dstSecond, squares := advanced(dst, n), advanced(sums, n)
	count, scale := v.broadcast(param("count")), v.broadcast(param("scale"))
	loop(n, imm(v.lanes), func(i gp) {
		mu, per, sum := v.load(element(mean, i)), v.load(element(perSigma, i)), v.load(element(sums, i))
		first := v.subProduct(v.load(sum), count, mu)
		second := v.subProduct(v.load(element(squares, i)), mu, v.add(sum, first))
		second = v.sub(v.mul(v.mul(second, per), per), count)
		b.VMOVUPS(v.signedRoot(v.mul(v.mul(first, per), scale)), element(dst, i))
		b.VMOVUPS(v.signedRoot(v.mul(v.mul(second, constant(math.Sqrt2/2)), scale)), element(dstSecond, i))
	})
}
