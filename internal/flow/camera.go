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
	// leastEdge is the summed squared gradient that gives a window a flow worth trusting.
	leastEdge = 100
	// The camera is taken to move only if this share of those windows agree, and by at least leastShift pixels.
	cameraShare = 0.6
	leastShift  = 0.05
)

// sample is the flow at one place. Along an edge flow cannot be seen, so an error
// (du, dv) counts as xx·du² + 2·xy·du·dv + yy·dv², where xx + yy = 1.
type sample struct{ x, y, u, v, xx, xy, yy float32 }

// cameraFit holds the scratch space of the fit.
type cameraFit struct {
	samples []sample
	us, vs  []float32
}

// fit returns the motion that most of the picture shares, if there is one, from the level above the finest.
func (c *cameraFit) fit(l *level) (camera Camera, moves bool) {
	const leastSamples = 20
	if c.sample(l); len(c.samples) < leastSamples {
		return Camera{}, false
	}
	camera.U[0], camera.V[0] = median(c.us), median(c.vs)
	size, agree := simd.Abs(camera.U[0])+simd.Abs(camera.V[0]), 0
	for _, tolerance := range [...]float32{1, 0.5, 0.25} {
		camera, agree = c.refit(camera, tolerance*(1+size/2))
	}
	reach := func(p [3]float32) float32 { return simd.Abs(p[0]) + (simd.Abs(p[1])+simd.Abs(p[2]))*float32(l.u.H)/2 }
	return camera, float32(agree) >= cameraShare*float32(len(c.samples)) && max(reach(camera.U), reach(camera.V)) >= leastShift
}

// sample takes the flow at the centre of each tile that has an edge, in pixels of the finest level.
func (c *cameraFit) sample(l *level) {
	const side = tileSide / 2
	c.samples, c.us, c.vs = c.samples[:0], c.us[:0], c.vs[:0]
	for y := float32(side-1) / 2; y < float32(l.u.H); y += side {
		for x := float32(side-1) / 2; x < float32(l.u.W); x += side {
			xx, yy := simd.Sample(l.window[0], l.window[2], x, y)
			if edge := xx + yy; edge > leastEdge {
				xy, _ := simd.Sample(l.window[1], l.window[1], x, y)
				u, v := simd.Sample(l.u, l.v, x, y)
				c.samples = append(c.samples, sample{2*x - float32(l.u.W-1), 2*y - float32(l.u.H-1), 2 * u, 2 * v, xx / edge, xy / edge, yy / edge})
				c.us, c.vs = append(c.us, 2*u), append(c.vs, 2*v)
			}
		}
	}
}

func median(values []float32) float32 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// refit fits by least squares to the samples within tolerance of a guess, and counts them.
func (c *cameraFit) refit(guess Camera, tolerance float32) (fit Camera, agree int) {
	// The normal equations for the corrections to U and V, with the right-hand side last.
	// The ridge leaves alone what the samples do not settle.
	var system [6][7]float64
	for i, ridge := range [...]float64{0.1, 100, 100, 0.1, 100, 100} {
		system[i][i] = ridge
	}
	for _, s := range c.samples {
		u, v := guess.At(s.x, s.y)
		du, dv := s.u-u, s.v-v
		pull := [2]float32{s.xx*du + s.xy*dv, s.xy*du + s.yy*dv}
		if pull[0]*du+pull[1]*dv > tolerance*tolerance {
			continue
		}
		agree++
		terms, weights := [3]float32{1, s.x, s.y}, [3]float32{s.xx, s.xy, s.yy}
		for half := range 2 {
			for i, term := range terms {
				row := &system[3*half+i]
				for j, other := range terms {
					row[j] += float64(weights[half] * term * other)
					row[3+j] += float64(weights[half+1] * term * other)
				}
				row[6] += float64(pull[half] * term)
			}
		}
	}
	eliminate(&system)
	for i := range 3 {
		fit.U[i], fit.V[i] = guess.U[i]+float32(system[i][6]/system[i][i]), guess.V[i]+float32(system[3+i][6]/system[3+i][3+i])
	}
	return fit, agree
}

// eliminate makes a positive definite system diagonal. It runs on every frame of a pan, where gonum would allocate.
func eliminate(system *[6][7]float64) {
	for pivot := range system {
		for i := range system {
			if i == pivot {
				continue
			}
			factor := system[i][pivot] / system[pivot][pivot]
			for j, x := range system[pivot] {
				system[i][j] -= factor * x
			}
		}
	}
}
