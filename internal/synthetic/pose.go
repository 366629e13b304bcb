package synthetic

import "math"

// pose holds a figure's joints, seen from the side. Angles are in radians, and positive where the figure faces.
type pose struct {
	// advance is the distance from the figure's place, in body heights.
	advance float64
	// tilt turns the whole body about the feet; lean bends it at the hip.
	tilt, lean float64
	// Each limb has the angles of its two bones from straight down, far limb first.
	arms, legs [2][2]float64
}

// towards blends into q, easing in and out as share goes from 0 to 1.
func (p pose) towards(q pose, share float64) pose {
	s := min(max(share, 0), 1)
	s *= s * (3 - 2*s)
	p.advance, p.tilt, p.lean = mix(p.advance, q.advance, s), mix(p.tilt, q.tilt, s), mix(p.lean, q.lean, s)
	for limb := range 2 {
		for bone := range 2 {
			p.arms[limb][bone] = mix(p.arms[limb][bone], q.arms[limb][bone], s)
			p.legs[limb][bone] = mix(p.legs[limb][bone], q.legs[limb][bone], s)
		}
	}
	return p
}

var (
	standing  = pose{arms: [2][2]float64{{-0.1, 0}, {0.1, 0.25}}, legs: [2][2]float64{{-0.08, -0.08}, {0.1, 0.05}}}
	guarding  = pose{lean: 0.15, arms: [2][2]float64{{0.5, 2.5}, {0.2, 2.3}}, legs: [2][2]float64{{-0.2, -0.45}, {0.45, 0}}}
	reeling   = pose{advance: -0.14, lean: -0.45, arms: [2][2]float64{{1.2, 2.9}, {-0.6, 0.6}}, legs: [2][2]float64{{-0.3, -0.7}, {0.4, 0.3}}}
	crouching = pose{advance: 0.1, lean: 0.8, arms: [2][2]float64{{0.3, 0.4}, {0.5, 0.6}}, legs: [2][2]float64{{1.1, -0.9}, {1.4, -0.6}}}
	blows     = []pose{
		{advance: 0.14, lean: 0.4, arms: [2][2]float64{{-0.3, 1.8}, {1.6, 1.65}}, legs: [2][2]float64{{-0.5, -0.6}, {0.6, 0.1}}},
		{advance: 0.1, lean: 0.3, arms: [2][2]float64{{1.9, 2}, {-0.5, 1.5}}, legs: [2][2]float64{{-0.4, -0.6}, {0.5, 0}}},
		{advance: 0.06, lean: -0.35, arms: [2][2]float64{{0.9, 2}, {-0.8, 0}}, legs: [2][2]float64{{-0.1, -0.15}, {1.45, 1.4}}},
	}
)

// walking is the pose after a distance in body heights, which may be negative.
func walking(distance float64) pose {
	const stride = 0.8 // body heights for two steps
	p := pose{advance: distance, lean: 0.05}
	for limb := range 2 {
		sin, cos := math.Sincos(2*math.Pi*distance/stride + math.Pi*float64(limb))
		p.legs[limb] = [2]float64{0.42 * sin, 0.42*sin - 0.6*max(cos, 0)}
		p.arms[limb] = [2]float64{-0.35 * sin, 0.3 - 0.45*sin}
	}
	return p
}

func talking(t float64) pose {
	p := standing
	p.arms[1][1] = 0.9 + 0.35*math.Sin(2.5*t)
	return p
}

// fighting is the pose after a number of beats. On each beat one fighter strikes and the other reels.
func fighting(beats float64, second bool, moves []int) pose {
	beat, part := math.Modf(beats)
	peak := reeling
	if (int(beat)%2 == 1) == second {
		peak = blows[moves[int(beat)%len(moves)]]
	}
	return guarding.towards(peak, min(part/0.4, (1-part)/0.6))
}

// falling is the pose at a share of the way to the floor. way is 1 for forwards and -1 for backwards.
func falling(share, way float64) pose {
	s := min(share, 1)
	flail := math.Sin(math.Pi * s)
	p := standing
	p.tilt, p.lean = way*1.5*s*s, way*0.35*flail
	p.arms = [2][2]float64{{1.2 * flail, 1.8 * flail}, {0.1 + 1.9*flail, 0.25 + 2.2*flail}}
	p.legs[1] = [2]float64{0.1 + 0.5*flail, 0.05 - 0.4*flail}
	return p
}
