package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
)

// point is a place in pixels, with y growing downwards.
type point struct{ x, y float64 }

type canvas struct {
	width, height int
	pix           []byte
}

func (c canvas) clone() canvas {
	c.pix = slices.Clone(c.pix)
	return c
}

// texture is a tile of random values from -1 to 1.
type texture [tileSize * tileSize]float64

const tileSize = 32

func newTexture(rng *rand.Rand) *texture {
	var t texture
	for i := range t {
		t[i] = between(rng, -1, 1)
	}
	return &t
}

// at interpolates, so that a surface can move by less than a pixel.
func (t *texture) at(u, v float64) float64 {
	const wrap = tileSize - 1
	fu, fv := math.Floor(u), math.Floor(v)
	x0, x1, y0, y1 := int(fu)&wrap, int(fu+1)&wrap, int(fv)&wrap*tileSize, int(fv+1)&wrap*tileSize
	return mix(mix(t[y0+x0], t[y0+x1], u-fu), mix(t[y1+x0], t[y1+x1], u-fu), v-fv)
}

func mix(a, b, share float64) float64 { return a + (b-a)*share }

func grey(v float64) byte { return byte(min(max(v+0.5, 0), 255)) }

// cloth is a patterned surface. scale is the pattern's size in pixels.
type cloth struct {
	pattern               *texture
	tone, contrast, scale float64
}

// limb draws a rounded bar from a to b, with a soft edge. The pattern is fixed
// to the bar, as optical flow needs; side (1 or -1) mirrors it.
func (c canvas) limb(a, b point, radius, side float64, surface cloth) {
	length := math.Hypot(b.x-a.x, b.y-a.y)
	dx, dy := (b.x-a.x)/length, (b.y-a.y)/length
	reach := radius + 0.5
	left, right := max(int(min(a.x, b.x)-reach), 0), min(int(max(a.x, b.x)+reach)+1, c.width)
	top, bottom := max(int(min(a.y, b.y)-reach), 0), min(int(max(a.y, b.y)+reach)+1, c.height)
	for y := top; y < bottom; y++ {
		for x := left; x < right; x++ {
			px, py := float64(x)+0.5-a.x, float64(y)+0.5-a.y
			along, across := px*dx+py*dy, (px*dy-py*dx)*side
			beyond := max(-along, along-length, 0)
			if squared := beyond*beyond + across*across; squared < reach*reach {
				tone := surface.tone + surface.contrast*surface.pattern.at(along/surface.scale, across/surface.scale)
				pixel := &c.pix[y*c.width+x]
				*pixel = grey(mix(float64(*pixel), tone, min(reach-math.Sqrt(squared), 1)))
			}
		}
	}
}

// drawRoom draws a wall with doors above a tiled floor.
func drawRoom(rng *rand.Rand, width, height int) canvas {
	c := canvas{width, height, make([]byte, width*height)}
	pattern, unit := newTexture(rng), float64(height)/DefaultHeight
	horizon, wall, floor := between(rng, 80, 110), between(rng, 125, 160), between(rng, 105, 135)
	doorEvery, doorShift, tile := between(rng, 90, 150), between(rng, 0, 90), between(rng, 28, 44)
	for i := range c.pix {
		x, y := float64(i%width)/unit, float64(i/width)/unit
		tone := wall
		switch {
		case y >= horizon:
			tone = floor + 12*float64((int(x/tile)+int(2*y/tile))%2)
		case y > horizon-62 && math.Mod(x+doorShift, doorEvery) < 30:
			tone -= 35
		}
		c.pix[i] = grey(tone + 12*pattern.at(x/23, y/23) + 8*pattern.at(x/2.7, y/2.7))
	}
	return c
}

// grain is sensor noise. A frame takes a random stretch of it, which is much cheaper than drawing anew.
type grain []int8

const grainDeviation = 1.2 // grey levels

func newGrain(rng *rand.Rand, pixels int) grain {
	g := make(grain, 2*pixels)
	for i := range g {
		g[i] = int8(math.Round(grainDeviation * rng.NormFloat64()))
	}
	return g
}

func (g grain) add(pix []byte, rng *rand.Rand) {
	for i, noise := range g[rng.IntN(len(pix)):][:len(pix)] {
		pix[i] = byte(min(max(int(pix[i])+int(noise), 0), 255))
	}
}
