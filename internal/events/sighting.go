package events

import (
	"slices"

	"github.com/streamrec/streamrec/stream"
)

// reach is the widest gap, as a fraction of the frame, between two boxes in the same place.
const reach = 0.04

// partedReach is the same for the people of one action, after they have parted.
const partedReach = 0.15

// sighting is one label seen in one place, in one window.
type sighting struct {
	groups []int
	score  float32
	box    stream.Box
}

func (s sighting) join(other sighting) sighting {
	return sighting{append(s.groups, other.groups...), max(s.score, other.score), union(s.box, other.box)}
}

// sightings joins the neighbouring groups whose score for a label is at least floor.
func sightings(groups []stream.GroupScores, label int, floor float32) []sighting {
	var all []sighting
	for _, g := range groups {
		if !(g.Scores[label] >= floor) {
			continue
		}
		next := sighting{[]int{g.ID}, g.Scores[label], g.Boxes[label]}
		if next.box == (stream.Box{}) {
			next.box = extent(g)
		}
		for {
			i := slices.IndexFunc(all, func(s sighting) bool { return overlap(widen(s.box, reach), next.box) > 0 })
			if i < 0 {
				break
			}
			next = next.join(all[i])
			all = slices.Delete(all, i, i+1)
		}
		all = append(all, next)
	}
	return all
}

// closest returns the index of the sighting that covers most of box's place.
// If none is there, it is one that has any of the groups, or else -1.
func closest(seen []sighting, box stream.Box, groups []int) int {
	best, most := -1, float32(0)
	for i, s := range seen {
		if area := overlap(widen(box, reach), s.box); area > most {
			best, most = i, area
		}
	}
	if best >= 0 {
		return best
	}
	return slices.IndexFunc(seen, func(s sighting) bool {
		return slices.ContainsFunc(s.groups, func(id int) bool { return slices.Contains(groups, id) })
	})
}

// extent is the box around everything that moves in a group.
func extent(g stream.GroupScores) (all stream.Box) {
	for _, b := range g.Boxes {
		all = union(all, b)
	}
	return all
}

func union(a, b stream.Box) stream.Box {
	switch (stream.Box{}) {
	case a:
		return b
	case b:
		return a
	}
	x, y := min(a[0], b[0]), min(a[1], b[1])
	return stream.Box{x, y, max(a[0]+a[2], b[0]+b[2]) - x, max(a[1]+a[3], b[1]+b[3]) - y}
}

func overlap(a, b stream.Box) (area float32) {
	width := min(a[0]+a[2], b[0]+b[2]) - max(a[0], b[0])
	height := min(a[1]+a[3], b[1]+b[3]) - max(a[1], b[1])
	return max(width, 0) * max(height, 0)
}

func widen(b stream.Box, reach float32) stream.Box {
	return stream.Box{b[0] - reach, b[1] - reach, b[2] + 2*reach, b[3] + 2*reach}
}
