package flow

import (
	"slices"

	"github.com/streamrec/streamrec/internal/simd"
)

// Camera is the flow that a shake, pan or zoom gives the background. Each
// component is a constant, then its slopes along x and y from the plane's centre.
type Camera struct{ U, V [3]float32 }

// At returns the background's flow at a place measured from the centre.
func (c *Camera) At(x, y float32) (u, v float32) {
	return c.U[0] + c.U[1]*x + c.U[2]*y, c.V[0] + c.V[1]*x + c.V[2]*y
}

const (
	// leastTexture is the summed squared gradient, each way, that gives a tile a flow worth trusting.
	leastTexture = 64 * 16
	// The camera is taken to move only if this share of the textured tiles changed, and agree.
	cameraShare = 0.6
	cameraAgree = 0.5
)

type sample struct{ x, y, u, v float32 }

// cameraFit holds the scratch space of the fit.
type cameraFit struct {
	samples []sample
	values  []float32
}

// fit returns the motion that most of the picture shares, or none.
func (c *cameraFit) fit(u, v *simd.Plane, t *tiles) Camera {
	textured := c.sample(u, v, t)
	const leastSamples = 12
	if len(c.samples) < leastSamples || float32(len(c.samples)) < cameraShare*float32(textured) {
		return Camera{}
	}
	var camera Camera
	camera.U[0], camera.V[0] = c.median(func(s sample) float32 { return s.u }), c.median(func(s sample) float32 { return s.v })
	size := simd.Abs(camera.U[0]) + simd.Abs(camera.V[0])
	agree := 0
	for _, tolerance := range [...]float32{1, 0.5, 0.25} {
		camera, agree = c.refit(camera, tolerance*(1+size/2))
	}
	if float32(agree) < cameraAgree*float32(textured) {
		return Camera{}
	}
	return camera
}

// sample takes the flow at the centre of each textured tile that is active, and counts the textured tiles.
func (c *cameraFit) sample(u, v *simd.Plane, t *tiles) (textured int) {
	c.samples = c.samples[:0]
	stride := t.columns * tileCells * simd.CompareChannels
	for row := range t.rows {
		for column, active := range t.active[row*t.columns:][:t.columns] {
			cells := t.cells[row*tileCells*stride+column*tileCells*simd.CompareChannels:]
			sum := func(k int) float32 {
				return (cells[k] + cells[k+simd.CompareChannels]) + (cells[stride+k] + cells[stride+k+simd.CompareChannels])
			}
			if sum(simd.TextureX) < leastTexture || sum(simd.TextureY) < leastTexture {
				continue
			}
			textured++
			if active {
				x, y := float32(column*tileSide)+(tileSide-1)/2.0, float32(row*tileSide)+(tileSide-1)/2.0
				flowX, flowY := simd.Sample(u, v, x, y)
				c.samples = append(c.samples, sample{x - float32(u.W-1)/2, y - float32(u.H-1)/2, flowX, flowY})
			}
		}
	}
	return textured
}

func (c *cameraFit) median(value func(sample) float32) float32 {
	c.values = c.values[:0]
	for _, s := range c.samples {
		c.values = append(c.values, value(s))
	}
	slices.Sort(c.values)
	n := len(c.values)
	return (c.values[(n-1)/2] + c.values[n/2]) / 2
}

// refit fits by least squares to the samples within tolerance of a guess, and counts them.
func (c *cameraFit) refit(guess Camera, tolerance float32) (Camera, int) {
	var n, x, y, xx, xy, yy float64
	var flow [2][3]float64
	for _, s := range c.samples {
		if u, v := guess.At(s.x, s.y); simd.Abs(s.u-u)+simd.Abs(s.v-v) > tolerance {
			continue
		}
		sx, sy := float64(s.x), float64(s.y)
		n, x, y, xx, xy, yy = n+1, x+sx, y+sy, xx+sx*sx, xy+sx*sy, yy+sy*sy
		for k, f := range [...]float64{float64(s.u), float64(s.v)} {
			flow[k][0], flow[k][1], flow[k][2] = flow[k][0]+f, flow[k][1]+f*sx, flow[k][2]+f*sy
		}
	}
	if n == 0 {
		return guess, 0
	}
	// The ridge keeps the slopes near zero when the samples lie on a line.
	const ridge = tileSide * tileSide
	xx, xy, yy = xx-x*x/n+ridge, xy-x*y/n, yy-y*y/n+ridge
	plane := func(f [3]float64) [3]float32 {
		fx, fy, det := f[1]-f[0]*x/n, f[2]-f[0]*y/n, xx*yy-xy*xy
		perX, perY := (yy*fx-xy*fy)/det, (xx*fy-xy*fx)/det
		return [3]float32{float32((f[0] - perX*x - perY*y) / n), float32(perX), float32(perY)}
	}
	return Camera{plane(flow[0]), plane(flow[1])}, int(n)
}
