package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

var pixelKernels = []kernel{
	{name: "blendRows", params: "dst []float32, pix []byte, weights []float32", emit: vector.blendRows},
	{name: "blendColumns", params: "dst []byte, line []float32, firsts []int32, weights []float32", emit: vector.blendColumns},
	{name: "mix", params: "dst []byte, base float32, rows []float32, picks []uint8, weights []float32", emit: vector.mix},
}

func (v vector) blendRows() {
	dst, width, weights, count := pointer("dst"), length("dst"), pointer("weights"), length("weights")
	cover(width, 4*v.lanes, func(x gp) {
		row, sums := plus(pointer("pix"), x), [4]vec{v.zero(), v.zero(), v.zero(), v.zero()}
		loop(count, imm(1), func(y gp) {
			weight := v.broadcast(element(weights, y))
			for k, sum := range sums {
				v.addProduct(sum, weight, v.unary(b.VCVTDQ2PS, v.unary(b.VPMOVZXBD, mem{Base: row, Disp: k * v.lanes})))
			}
			b.ADDQ(width, row)
		})
		for k, sum := range sums {
			b.VMOVUPS(v.unary(b.VCVTDQ2PS, v.unary(b.VCVTTPS2DQ, v.add(sum, constant(0.5)))), element(dst, x).Offset(k*v.bytes()))
		}
	})
}

func (v vector) blendColumns() {
	dst, width, count := pointer("dst"), length("dst"), length("weights")
	cover(width, v.lanes, func(x gp) {
		firsts, sum := v.load(element(pointer("firsts"), x)), v.load(constant(0.5))
		line, even := pointer("line"), advanced(pointer("weights"), x)
		odd := advanced(even, width)
		loop(count, plus(width, width), func(i gp) {
			p, q := v.gatherPairs(line, firsts)
			v.addProduct(v.addProduct(sum, p, element(even, i)), q, element(odd, i))
			b.ADDQ(operand.U8(8), line)
		})
		v.storePixels(sum, mem{Base: dst, Index: x, Scale: 1})
	})
}

func (v vector) mix() {
	dst, width, picks, count, weights := pointer("dst"), length("dst"), pointer("picks"), length("picks"), pointer("weights")
	loop(width, imm(v.lanes), func(x gp) {
		rows, sum := advanced(pointer("rows"), x), v.broadcast(param("base"))
		loop(count, imm(1), func(i gp) {
			pick := b.GP64()
			b.MOVBQZX(mem{Base: picks, Index: i, Scale: 1}, pick)
			v.addProduct(sum, v.broadcast(element(weights, i)), element(rows, times(width, pick)))
		})
		v.storePixels(sum, mem{Base: dst, Index: x, Scale: 1})
	})
}
