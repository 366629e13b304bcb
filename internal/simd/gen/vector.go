package main

import (
	"fmt"
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op  = operand.Op
	mem = operand.Mem
	vec = reg.VecVirtual
	gp  = reg.Register
)

// vector emits float32 arithmetic at one width. All that differs between the instruction sets is in this file.
type vector struct {
	name  string
	lanes int
}

func (v vector) wide() bool { return v.lanes == 16 }
func (v vector) bytes() int { return 4 * v.lanes }

func (v vector) reg() vec {
	if v.wide() {
		return b.ZMM()
	}
	return b.YMM()
}

// load copies memory or a register into a new register.
func (v vector) load(x op) vec {
	r := v.reg()
	b.VMOVUPS(x, r)
	return r
}

func (v vector) inReg(x op) op {
	if operand.IsMem(x) {
		return v.load(x)
	}
	return x
}

func (v vector) zero() vec { return v.load(constant(0)) }

func (v vector) broadcast(x op) vec {
	r := v.reg()
	b.VBROADCASTSS(x, r)
	return r
}

func (v vector) unary(instruction func(...op), x op) vec {
	r := v.reg()
	instruction(x, r)
	return r
}

func (v vector) binary(instruction func(...op), x, y op) vec {
	r := v.reg()
	instruction(y, v.inReg(x), r)
	return r
}

func (v vector) add(x, y op) vec { return v.binary(b.VADDPS, x, y) }
func (v vector) sub(x, y op) vec { return v.binary(b.VSUBPS, x, y) }
func (v vector) mul(x, y op) vec { return v.binary(b.VMULPS, x, y) }
func (v vector) div(x, y op) vec { return v.binary(b.VDIVPS, x, y) }
func (v vector) and(x, y op) vec { return v.binary(b.VANDPS, x, y) }
func (v vector) xor(x, y op) vec { return v.binary(b.VXORPS, x, y) }
func (v vector) abs(x op) vec    { return v.and(x, bits(1<<31-1)) }
func (v vector) neg(x op) vec    { return v.xor(x, bits(1<<31)) }

// min and max give y where either is NaN.
func (v vector) min(x, y op) vec { return v.binary(b.VMINPS, x, y) }
func (v vector) max(x, y op) vec { return v.binary(b.VMAXPS, x, y) }

// addProduct adds x·y to sum in place, and returns sum.
func (v vector) addProduct(sum vec, x, y op) vec {
	b.VFMADD231PS(y, v.inReg(x), sum)
	return sum
}

// subProduct subtracts x·y from sum in place, and returns sum.
func (v vector) subProduct(sum vec, x, y op) vec {
	b.VFNMADD231PS(y, v.inReg(x), sum)
	return sum
}

// shuffle picks, in each group of four lanes, two of x and then two of y.
func (v vector) shuffle(x, y vec, pick uint8) vec {
	r := v.reg()
	b.VSHUFPS(operand.U8(pick), y, x, r)
	return r
}

// evensOdds splits each group of four lanes of x and y: x0 x2 y0 y2, and x1 x3 y1 y3.
func (v vector) evensOdds(x, y vec) (evens, odds vec) {
	return v.shuffle(x, y, 0x88), v.shuffle(x, y, 0xDD)
}

// permute fills lane i from lane from(i) of x.
func (v vector) permute(x op, from func(lane int) int) vec {
	return v.binary(b.VPERMPS, table(func(i int) uint32 { return uint32(from(i)) }), x)
}

// untangle undoes the order in which evensOdds leaves the lanes.
func (v vector) untangle(x vec) vec {
	half := v.lanes / 2
	return v.permute(x, func(i int) int { return i%half/2*4 + i/half*2 + i%2 })
}

// gatherPairs loads, for each lane, the float at index and the one after it.
// Gathers cost by the element, so it fetches the two as one.
func (v vector) gatherPairs(base gp, index vec) (first, second vec) {
	// Order the indices so that evensOdds restores the lanes' order.
	index = v.untangle(index)
	var pairs [2]vec
	for i := range pairs {
		pairs[i] = v.zero()
		if v.wide() {
			part, all := b.YMM(), b.K()
			b.VEXTRACTF64X4(operand.U8(i), index, part)
			b.KXNORW(reg.K0, reg.K0, all)
			b.VGATHERDPD(mem{Base: base, Index: part, Scale: 4}, all, pairs[i])
		} else {
			part, all := b.XMM(), v.load(bits(math.MaxUint32))
			b.VEXTRACTF128(operand.U8(i), index, part)
			b.VGATHERDPD(all, mem{Base: base, Index: part, Scale: 4}, pairs[i])
		}
	}
	return v.evensOdds(pairs[0], pairs[1])
}

// storeQuad stores lanes 4i to 4i+3 of x.
func (v vector) storeQuad(x vec, i int, dst mem) {
	if v.wide() {
		b.VEXTRACTF32X4(operand.U8(i), x, dst)
	} else {
		b.VEXTRACTF128(operand.U8(i), x, dst)
	}
}

// storePixels stores a byte for each lane of x, truncated and held to 0..255.
func (v vector) storePixels(x vec, dst mem) {
	whole := v.unary(b.VCVTTPS2DQ, v.min(v.max(x, constant(0)), constant(255)))
	if v.wide() {
		b.VPMOVDB(whole, dst)
		return
	}
	packed := b.XMM()
	b.VEXTRACTI128(operand.U8(1), whole, packed)
	b.VPACKUSDW(packed, whole.AsX(), packed)
	b.VPACKUSWB(packed, packed, packed)
	b.VMOVQ(packed, dst)
}

// reduce folds all lanes of x, and leaves the result in every lane.
func (v vector) reduce(x vec, fold func(x, y op) vec) vec {
	for step := 1; step < v.lanes; step *= 2 {
		x = fold(x, v.permute(x, func(i int) int { return i ^ step }))
	}
	return x
}

var tables = map[[16]uint32]mem{}

// table returns read-only memory that holds a value for each lane of any width.
func table(value func(lane int) uint32) mem {
	var values [16]uint32
	for i := range values {
		values[i] = value(i)
	}
	if _, ok := tables[values]; !ok {
		tables[values] = b.GLOBL(fmt.Sprintf("table%d", len(tables)), b.RODATA|b.NOPTR)
		for i, x := range values {
			b.DATA(4*i, operand.U32(x))
		}
	}
	return tables[values]
}

func bits(x uint32) mem      { return table(func(int) uint32 { return x }) }
func constant(x float32) mem { return bits(math.Float32bits(x)) }
func laneNumbers() mem       { return table(func(i int) uint32 { return math.Float32bits(float32(i)) }) }
