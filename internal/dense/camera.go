package dense

import (
	"context"

	"github.com/streamrec/streamrec/internal/cv"
)

// homography takes the background's places in one frame to those in the next, in the frame's pixels from its centre.
type homography [9]float32

// flow returns the background's flow at a place.
func (h *homography) flow(x, y float32) (u, v float32) {
	per := 1 / (h[6]*x + h[7]*y + h[8])
	return (h[0]*x+h[1]*y+h[2])*per - x, (h[3]*x+h[4]*y+h[5])*per - y
}

// camera fits the camera's motion to the flow at textured places. It returns nil if there is no such motion to take out.
func (t *Tracker) camera(ctx context.Context) (*homography, error) {
	// Every third seed each way gives some hundreds of matches.
	const thinning, leastInliers = 3, 25
	if t.options.Raw {
		return nil, nil
	}
	s := t.scales[0]
	t.matches = t.matches[:0]
	for i, textured := range s.textured {
		column, row := i%s.seeds.X, i/s.seeds.X
		if textured && min(column, s.seeds.X-1-column)%thinning == 1 && row%thinning == 1 {
			p := s.seedPlace(i)
			flow := s.sample(s.u, s.v, p)
			t.matches = append(t.matches, cv.Match{From: [2]float32{p.x, p.y}, To: [2]float32{p.x + flow.x, p.y + flow.y}})
		}
	}
	fit, err := t.helper.Homography(ctx, cv.HomographyRequest{Matches: t.matches, Tolerance: 1})
	h := (*homography)(&fit.Matrix)
	if err != nil || fit.Inliers < max(leastInliers, len(t.matches)/2) || !h.plausible(s.edge) {
		return nil, err
	}
	return h, nil
}

// plausible rules out a fit to matches that lie on a line, which may send the frame's corners anywhere.
func (h *homography) plausible(corner vector) bool {
	for _, p := range [...]vector{corner, {-corner.x, corner.y}, {corner.x, -corner.y}, corner.times(-1)} {
		u, v := h.flow(p.x, p.y)
		if near := (vector{u, v}).length() < corner.length()/2; !near || h[6]*p.x+h[7]*p.y+h[8] <= 0 {
			return false
		}
	}
	return true
}
