package dense

import (
	"math"
	"math/rand/v2"

	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

type vector struct{ x, y float32 }

func (a vector) plus(b vector) vector   { return vector{a.x + b.x, a.y + b.y} }
func (a vector) times(k float32) vector { return vector{a.x * k, a.y * k} }
func (a vector) each(b vector) vector   { return vector{a.x * b.x, a.y * b.y} }
func (a vector) length() float32        { return float32(math.Sqrt(float64(a.x*a.x + a.y*a.y))) }

// point is a trajectory under way.
type point struct {
	age    int
	places [Frames + 1]vector
	own    [Frames]vector // its steps against the background
}

// The published rules for dropping a trajectory.
const (
	leastVariance, mostVariance = 3, 50 * 50
	jump, jumpShare             = 20, 0.7
	leastOwnStep                = 1
)

// moves says whether a finished point is neither still, nor lost, nor carried by the camera alone.
func (p *point) moves(zoom vector, stabilised bool) bool {
	var mean, square vector
	for _, place := range p.places {
		d := place.plus(p.places[0].times(-1)).each(zoom)
		mean, square = mean.plus(d.times(1.0/(Frames+1))), square.plus(d.each(d).times(1.0/(Frames+1)))
	}
	if variance := max(square.x-mean.x*mean.x, square.y-mean.y*mean.y); variance < leastVariance || variance > mostVariance {
		return false
	}
	var length, longest, longestOwn float32
	for i, own := range p.own {
		step := p.places[i+1].plus(p.places[i].times(-1)).each(zoom).length()
		length, longest, longestOwn = length+step, max(longest, step), max(longestOwn, own.each(zoom).length())
	}
	return (longest <= jump || longest <= jumpShare*length) && (longestOwn > leastOwnStep || !stabilised)
}

// draw returns a random number in [0, 1) that the mirrored video draws too.
func (p *point) draw(step int) float32 {
	seed := uint64(math.Float32bits(simd.Abs(p.places[0].x)))<<32 | uint64(math.Float32bits(p.places[0].y))
	return rand.New(rand.NewPCG(seed, uint64(step))).Float32()
}

// summary returns the trajectory's place and velocity, given the frame heights in a pixel.
func (p *point) summary(zoom vector, seconds float32) track.Trajectory {
	var place, travel vector
	var slope track.Slope
	for i, own := range p.own {
		place, travel = place.plus(p.places[i].each(zoom)), travel.plus(own.each(zoom))
		slope.Add(travel.x, seconds/Frames)
	}
	return track.Trajectory{X: place.x / Frames, Y: place.y / Frames, U: travel.x / seconds, V: travel.y / seconds, SlopeX: slope.Value()}
}
