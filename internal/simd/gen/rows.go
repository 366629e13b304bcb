package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

var rowKernels = []kernel{
	{name: "dot", params: "x, y []float32", result: "float32", emit: vector.dot},
	{name: "addScaled", params: "dst, x []float32, scale float32", emit: vector.addScaled},
	{name: "multiply", params: "dst, x, y []float32", emit: vector.multiply},
	{name: "root", params: "dst, x []float32, scale float32", emit: vector.root},
	{name: "affine4", params: affineParams, emit: func(v vector) { v.affine(4) }},
	{name: "affine1", params: affineParams, emit: func(v vector) { v.affine(1) }},
	{name: "nearPeak", params: "x []float32, margin float32, marks []uint8", result: "float32", emit: vector.nearPeak},
	{name: "gradients", params: "dst, sums, mean, perSigma []float32, count, scale float32", emit: vector.gradients},
}

const affineParams = "dst, x, matrix, bias []float32, dstStride, xStride, depth int"

func (v vector) returnFloat(x vec) { b.VMOVSS(x.AsX(), place(b.ReturnIndex(0))) }

func (v vector) dot() {
	x, y := pointer("x"), pointer("y")
	sums := [4]vec{v.zero(), v.zero(), v.zero(), v.zero()}
	loop(length("x"), imm(len(sums)*v.lanes), func(i gp) {
		for k, sum := range sums {
			v.addProduct(sum, element(x, i).Offset(k*v.bytes()), element(y, i).Offset(k*v.bytes()))
		}
	})
	v.returnFloat(v.reduce(v.add(v.add(sums[0], sums[1]), v.add(sums[2], sums[3])), v.add))
}

func (v vector) addScaled() {
	dst, x, scale := pointer("dst"), pointer("x"), v.broadcast(param("scale"))
	loop(length("dst"), imm(v.lanes), func(i gp) {
		b.VMOVUPS(v.addProduct(v.load(element(dst, i)), scale, element(x, i)), element(dst, i))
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

func (v vector) nearPeak() {
	x, n, marks := pointer("x"), length("x"), pointer("marks")
	peak := v.load(mem{Base: x})
	loop(n, imm(v.lanes), func(i gp) { b.VMAXPS(element(x, i), peak, peak) })
	top := v.reduce(peak, v.max)
	least := v.sub(top, v.broadcast(param("margin")))
	loop(n, imm(v.lanes), func(i gp) {
		mask := v.atLeast(element(x, i), least)
		for range v.lanes / 8 {
			b.MOVB(mask.As8(), mem{Base: marks})
			b.SHRQ(operand.U8(8), mask)
			b.INCQ(marks)
		}
	})
	v.returnFloat(top)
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
