package main

import (
	"fmt"
	"log"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
)

// area ends the parameters of a kernel that sweeps w×h floats from index at of planes that share a stride.
const area = "at, stride, w, h int"

func imm(n int) op { return operand.I32(n) }

// param returns the place of a scalar parameter.
func param(name string) mem { return place(b.Param(name)) }

func place(c gotypes.Component) mem {
	p, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return p.Addr
}

func pointer(name string) gp { return b.Load(b.Param(name).Base(), b.GP64()) }
func length(name string) gp  { return b.Load(b.Param(name).Len(), b.GP64()) }

func integer(x op) gp {
	r := b.GP64()
	b.MOVQ(x, r)
	return r
}

func plus(x, y op) gp {
	r := integer(x)
	b.ADDQ(y, r)
	return r
}

func minus(x, y op) gp {
	r := integer(x)
	b.SUBQ(y, r)
	return r
}

func times(x op, y op) gp {
	r := integer(y)
	b.IMULQ(x, r)
	return r
}

// element addresses the float at an index.
func element(base, index gp) mem { return mem{Base: base, Index: index, Scale: 4} }

// advanced returns a pointer to the float at an index.
func advanced(base, index gp) gp {
	r := b.GP64()
	b.LEAQ(element(base, index), r)
	return r
}

// spread copies an integer into every lane.
func (v vector) spread(x op) vec {
	r := b.XMM()
	b.VMOVQ(x, r)
	return v.broadcast(r)
}

// float converts an integer into every lane.
func (v vector) float(x op) vec { return v.unary(b.VCVTDQ2PS, v.spread(x)) }

var labels int

func label() string {
	labels++
	return fmt.Sprintf("l%d", labels)
}

// loop runs body for i = 0, step, … below n, and at least once.
func loop(n, step op, body func(i gp)) {
	i, top := integer(imm(0)), label()
	b.Label(top)
	body(i)
	b.ADDQ(step, i)
	b.CMPQ(i, n)
	b.JLT(operand.LabelRef(top))
}

// cover is loop for any n of at least step: the last pass moves back to end
// at n, so body must give the same result when it visits a place twice.
func cover(n op, step int, body func(i gp)) {
	last := b.AllocLocal(8)
	b.MOVQ(minus(n, imm(step)), last)
	loop(n, imm(step), func(i gp) {
		b.CMPQ(i, last)
		b.CMOVQGT(last, i)
		body(i)
	})
}

// rows runs body for every step-th row of the area, with the index of its first float.
func rows(step int, body func(y, start gp)) {
	loop(param("h"), imm(step), func(y gp) { body(y, plus(times(param("stride"), y), param("at"))) })
}

// sweep runs body for each vector of the area, with its index.
func (v vector) sweep(body func(i gp)) {
	rows(1, func(_, start gp) {
		cover(param("w"), v.lanes, func(x gp) { body(plus(start, x)) })
	})
}

// gradient returns the differences across the float at index i, along and between the rows.
func (v vector) gradient(plane, i gp) (dx, dy vec) {
	return v.sub(element(plane, i).Offset(4), element(plane, i).Offset(-4)),
		v.sub(element(plane, plus(i, param("stride"))), element(plane, minus(i, param("stride"))))
}
