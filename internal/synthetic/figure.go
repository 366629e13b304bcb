package synthetic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// figure is one person of an act.
type figure struct {
	Act
	// feet is the figure's place and height its size, in pixels. facing is 1 for right and -1 for left.
	feet           point
	height, facing float64
	// second marks the partner in a pair.
	second bool
	// speed is the walking pace in body heights a second, and tempo is blows a second.
	speed, tempo float64
	moves        []int
	// A fall takes fallTime seconds, and goes forwards if fallWay is 1.
	fallTime, fallWay     float64
	shirt, trousers, skin cloth
}

// cast returns the figures of all acts, farthest first.
func cast(rng *rand.Rand, acts []Act, width, height float64) []figure {
	var figures []figure
	for _, act := range acts {
		place := point{cmp.Or(act.X, between(rng, 0.35, 0.65)) * width, cmp.Or(act.Y, between(rng, 0.66, 0.93)) * height}
		size, facing, tempo := between(rng, 84, 106)*height/DefaultHeight, sign(rng), between(rng, 1.7, 2.4)
		members := 2
		if act.Action == Walk || act.Action == Fall {
			members = 1
		}
		for member := range members {
			f := newFigure(rng, size*between(rng, 0.96, 1.04))
			f.Act, f.feet, f.facing, f.tempo, f.second = act, place, facing, tempo, member == 1
			if f.second {
				f.facing = -facing
				f.feet.y += 0.03 * size
			}
			switch act.Action {
			case Meet, Fight:
				f.feet.x -= 0.27 * size * f.facing
			case Fall:
				f.feet.x -= 0.45 * size * f.facing * f.fallWay
			case Walk, Pass:
			}
			figures = append(figures, f)
		}
	}
	slices.SortStableFunc(figures, func(a, b figure) int { return cmp.Compare(a.feet.y, b.feet.y) })
	return figures
}

func newFigure(rng *rand.Rand, height float64) figure {
	// Clothes are darker or lighter than any room, so that nobody is camouflaged.
	dress := func() cloth {
		return cloth{newTexture(rng), 128 + sign(rng)*between(rng, 55, 85), between(rng, 30, 45), height * between(rng, 0.03, 0.045)}
	}
	f := figure{
		height: height, speed: between(rng, 0.6, 0.9), fallTime: between(rng, 0.65, 0.95), fallWay: sign(rng),
		shirt: dress(), trousers: dress(), skin: dress(),
	}
	for range 7 {
		f.moves = append(f.moves, rng.IntN(len(blows)))
	}
	return f
}

func sign(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) }

// pose returns the figure's joints at t seconds, and the way it faces.
func (f *figure) pose(t float64) (p pose, facing float64) {
	const settle, rise = 0.25, 1.8 // seconds to change from one movement to the next, and to get up
	t -= f.Onset.Seconds()
	stroll := func(t float64) pose {
		if f.Waiting {
			return standing
		}
		return walking(t * f.speed)
	}
	if f.Action == Walk || f.Action == Pass || t < 0 {
		return stroll(t), f.facing
	}

	stay := f.Duration.Seconds()
	switch acted := min(t, stay); f.Action {
	case Fight:
		p = fighting(acted*f.tempo, f.second, f.moves)
	case Fall:
		p = falling(acted/f.fallTime, f.fallWay)
		p = p.towards(crouching, 2*(t-stay)/rise).towards(standing, 2*(t-stay)/rise-1)
		stay += rise
	default:
		p = talking(acted + f.speed*20)
	}
	p = stroll(0).towards(p, t/settle).towards(standing, (t-stay)/settle)
	left := t - stay - settle
	if left < 0 || f.Waiting {
		return p, f.facing
	}
	p = standing.towards(stroll(left), left/settle)
	if f.Action == Fall {
		return p, f.facing
	}
	return p, -f.facing
}

func (f *figure) draw(c canvas, t float64) {
	p, facing := f.pose(t)
	origin := point{f.feet.x + facing*p.advance*f.height, f.feet.y}
	if origin.x < -1.2*f.height || origin.x > float64(c.width)+1.2*f.height {
		return
	}
	// Joints are worked out in body heights from the feet of a figure that faces right.
	sin, cos := math.Sincos(p.tilt)
	place := func(j point) point {
		return point{origin.x + facing*f.height*(j.x*cos-j.y*sin), origin.y + f.height*(j.x*sin+j.y*cos)}
	}
	bone := func(from point, angle, length, radius float64, surface cloth) point {
		to := point{from.x + length*math.Sin(angle), from.y + length*math.Cos(angle)}
		c.limb(place(from), place(to), radius*f.height, facing, surface)
		return to
	}
	const legBone, armBone, trunk = 0.24, 0.16, 0.29
	var hip point
	for _, leg := range p.legs {
		hip.y = min(hip.y, -legBone*(math.Cos(leg[0])+math.Cos(leg[1]))-0.03)
	}
	up := math.Pi - p.lean
	shoulder := point{trunk * math.Sin(up), hip.y + trunk*math.Cos(up)}
	limbs := func(side int) {
		bone(bone(hip, p.legs[side][0], legBone, 0.055, f.trousers), p.legs[side][1], legBone, 0.042, f.trousers)
		bone(bone(shoulder, p.arms[side][0], armBone, 0.04, f.shirt), p.arms[side][1], armBone, 0.034, f.skin)
	}
	limbs(0)
	bone(hip, up, trunk-0.02, 0.085, f.shirt)
	bone(bone(shoulder, up, 0.11, 0.028, f.skin), up, 0.025, 0.06, f.skin)
	limbs(1)
}
