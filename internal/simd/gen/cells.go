package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
)

var cellKernels = []kernel{
	{name: "compareCells", params: "cells, from, to []float32, cellStride, " + area, emit: vector.compareCells},
	{name: "describeCells", params: "cells, from, to, warped, u, v []float32, offset, perMoving float32, cellStride, " + area, emit: vector.describeCells},
	{name: "sumCells1", params: sumCellsParams, emit: func(v vector) { v.sumCells(1) }},
	{name: "sumCells4", params: sumCellsParams, emit: func(v vector) { v.sumCells(4) }},
}

const sumCellsParams = "dst, cells []float32, offsets []int32, weight float32, at, channels int"

// cellRow is a row of 4×4-pixel cells, one vector wide.
type cellRow struct {
	vector
	index, out gp
	channels   int
}

// sweepCells runs body for each cellRow of the area. A cell has the given number of channels.
func (v vector) sweepCells(channels int, body func(c cellRow)) {
	rows(4, func(y, start gp) {
		// y·cellStride/4 floats are y·cellStride bytes, and likewise for x.
		line := plus(pointer("cells"), times(param("cellStride"), y))
		cover(param("w"), v.lanes, func(x gp) {
			body(cellRow{v, plus(start, x), plus(line, times(x, imm(channels))), channels})
		})
	})
}

// sum fills n channels from first with each cell's sums of what pixel adds to them.
func (c cellRow) sum(first, n int, pixel func(i gp, add func(channel int, x vec))) {
	sums, i := make([]vec, n), integer(c.index)
	for range 4 {
		pixel(i, func(channel int, x vec) {
			if sums[channel] != nil {
				x = c.add(sums[channel], x)
			}
			sums[channel] = x
		})
		b.ADDQ(param("stride"), i)
	}
	fold := func(x, y vec) vec { return c.add(c.evensOdds(x, y)) }
	for k := 0; k < n; k += 4 {
		quads := fold(fold(sums[k], sums[k+1]), fold(sums[k+2], sums[k+3]))
		for cell := range c.lanes / 4 {
			c.storeQuad(quads, cell, mem{Base: c.out, Disp: 4 * (cell*c.channels + first + k)})
		}
	}
}

// histogram fills eight channels from first with the directions of a vector field.
func (c cellRow) histogram(first int, field func(i gp) (x, y vec)) {
	c.sum(first, 8, func(i gp, add func(int, vec)) {
		x, y := field(i)
		zero := constant(0)
		along := func(bin int, p, across vec) {
			size := c.abs(across)
			add(bin, c.max(c.sub(p, size), zero))
			add(bin+4, c.max(c.sub(c.neg(p), size), zero))
		}
		along(0, x, y)
		along(2, y, x)
		x, y = c.mul(x, constant(math.Sqrt2)), c.mul(y, constant(math.Sqrt2))
		right, down := c.max(x, zero), c.max(y, zero)
		left, up := c.sub(right, x), c.sub(down, y)
		add(1, c.min(right, down))
		add(3, c.min(left, down))
		add(5, c.min(left, up))
		add(7, c.min(right, up))
	})
}

func (v vector) compareCells() {
	from, to := pointer("from"), pointer("to")
	v.sweepCells(4, func(c cellRow) {
		c.sum(0, 4, func(i gp, add func(int, vec)) {
			change := v.sub(element(to, i), element(from, i))
			add(0, change)
			add(1, v.mul(change, change))
			x, y := v.gradient(from, i)
			add(2, v.mul(x, x))
			add(3, v.mul(y, y))
		})
	})
}

func (v vector) describeCells() {
	from, flowX, flowY := pointer("from"), pointer("u"), pointer("v")
	flow := func(i gp) (x, y vec) { return v.load(element(flowX, i)), v.load(element(flowY, i)) }
	speed := func(x, y vec) vec { return v.add(v.abs(x), v.abs(y)) }
	moving := func(speed vec) vec { return v.min(v.mul(speed, v.broadcast(param("perMoving"))), constant(1)) }
	v.sweepCells(40, func(c cellRow) {
		c.histogram(0, func(i gp) (x, y vec) {
			weight := moving(speed(flow(i)))
			x, y = v.gradient(from, i)
			return v.mul(x, weight), v.mul(y, weight)
		})
		c.histogram(8, flow)
		c.histogram(16, func(i gp) (x, y vec) { return v.gradient(flowX, i) })
		c.histogram(24, func(i gp) (x, y vec) { return v.gradient(flowY, i) })
		c.sum(32, 8, func(i gp, add func(int, vec)) {
			x, y := flow(i)
			add(0, x)
			add(1, y)
			add(2, v.mul(x, x))
			add(3, v.mul(y, y))
			s := speed(x, y)
			add(4, s)
			add(5, moving(s))
			lit := v.add(v.broadcast(param("offset")), element(from, i))
			add(6, v.abs(v.sub(lit, element(pointer("to"), i))))
			add(7, v.abs(v.sub(lit, element(pointer("warped"), i))))
		})
	})
}

func (v vector) sumCells(group int) {
	dst, cells, offsets := pointer("dst"), advanced(pointer("cells"), integer(param("at"))), pointer("offsets")
	weight, channels := v.broadcast(param("weight")), integer(param("channels"))
	loop(length("offsets"), imm(group), func(first gp) {
		members := make([]gp, group)
		for k := range members {
			offset := b.GP64()
			b.MOVLQSX(element(offsets, first).Offset(4*k), offset)
			members[k] = advanced(cells, offset)
		}
		loop(channels, imm(v.lanes), func(channel gp) {
			sum := v.load(element(members[0], channel))
			for _, member := range members[1:] {
				sum = v.add(sum, element(member, channel))
			}
			b.VMOVUPS(v.addProduct(v.load(element(dst, channel)), sum, weight), element(dst, channel))
		})
		b.LEAQ(element(dst, channels), dst)
	})
}
