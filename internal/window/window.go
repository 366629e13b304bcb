// Package window slides over a video's motion parts, splits each window into
// groups of nearby parts, and sums each group to a Fisher vector.
package window

import (
	"cmp"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/parts"
)

// Options shape the windows.
type Options struct {
	// Length is the time within which a window's trajectories end.
	Length time.Duration
	// Whole makes the whole frame one group.
	Whole bool
}

const (
	// reach is the widest gap within a group, in frame heights.
	reach = 0.12
	// A group with less mass, or fewer trajectories, is too little motion to judge.
	leastMass         = 0.0005
	leastTrajectories = 5
	// linkHops is the most hops between two parts that join.
	linkHops = 2
)

// MaxGroups bounds the work on one window. The groups that move most are kept.
const MaxGroups = 8

// Member is a part in a window.
type Member struct {
	*parts.Part
	Hop *parts.Hop

	part int // its index in the hop
	hop  int // counts the video's hops
	link int // an earlier member of its group, or itself
	id   int // of the group that it was last in, or zero
}

// Group is a set of nearby parts.
type Group struct {
	// ID stays the same from hop to hop while the group lasts.
	ID      int
	Mass    float32
	Members []*Member
}

// Slider holds the last hops of one video.
type Slider struct {
	Options
	middles []time.Duration // of the hops held
	hops    int             // added so far
	members []Member
	groups  []Group
	lastID  int
	votes   []vote
}

type vote struct {
	id   int
	mass float32
}

// Reset forgets all hops.
func (s *Slider) Reset() { s.middles, s.members = s.middles[:0], s.members[:0] }

// Add takes the hop from start to end, and returns how many hops the window now holds.
// Those must stay unchanged.
func (s *Slider) Add(h *parts.Hop, start, end time.Duration) (held int) {
	s.middles = append(slices.DeleteFunc(s.middles, func(t time.Duration) bool { return t < end-s.Length }), (start+end)/2)
	s.hops++
	s.members = slices.DeleteFunc(s.members, func(m Member) bool { return m.hop <= s.hops-len(s.middles) })
	for i := range h.Parts {
		s.members = append(s.members, Member{Part: &h.Parts[i], Hop: h, part: i, hop: s.hops})
	}
	return len(s.middles)
}

// Groups returns the window's groups, the one that moves most first. They are valid until s is next used.
func (s *Slider) Groups() []Group {
	s.connect()
	groups := s.groups[:0]
	for i := range s.members {
		if m := &s.members[i]; m.link == i {
			groups = slices.Grow(groups, 1)[:len(groups)+1]
			m.link, groups[len(groups)-1] = len(groups)-1, Group{Members: groups[len(groups)-1].Members[:0]}
		} else {
			m.link = s.members[m.link].link // by now its group's index
		}
		g := &groups[s.members[i].link]
		g.Members, g.Mass = append(g.Members, &s.members[i]), g.Mass+s.members[i].Mass
	}
	s.groups = groups
	for i := range groups {
		if g := &groups[i]; g.Mass < leastMass || g.Trajectories() < leastTrajectories {
			g.Mass = 0
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Mass, a.Mass) })
	n := 0
	for ; n < min(len(groups), MaxGroups) && groups[n].Mass > 0; n++ {
		s.name(&groups[n], groups[:n])
	}
	return groups[:n]
}

// Trajectories counts the group's trajectories.
func (g *Group) Trajectories() (n int) {
	for _, m := range g.Members {
		n += len(m.Members)
	}
	return n
}

// connect links the parts that are near in space and in time, so that people
// who pass one place at different times stay apart.
func (s *Slider) connect() {
	members := s.members
	root := func(i int) int {
		for members[i].link != i {
			members[i].link = members[members[i].link].link
			i = members[i].link
		}
		return i
	}
	for i := range members {
		m := &members[i]
		m.link = i
		if s.Whole {
			m.link = 0
			continue
		}
		for j := i - 1; j >= 0 && m.hop-members[j].hop <= linkHops; j-- {
			if members[j].link != m.link && m.Extent.Near(members[j].Extent, reach) {
				a, b := root(i), root(j)
				members[max(a, b)].link, m.link = min(a, b), min(a, b)
			}
		}
	}
}

// name gives g the id that most of its mass had before, unless a heavier group has taken that.
func (s *Slider) name(g *Group, heavier []Group) {
	s.votes = s.votes[:0]
	for _, m := range g.Members {
		if m.id == 0 || slices.ContainsFunc(heavier, func(h Group) bool { return h.ID == m.id }) {
			continue
		}
		i := slices.IndexFunc(s.votes, func(v vote) bool { return v.id == m.id })
		if i < 0 {
			i, s.votes = len(s.votes), append(s.votes, vote{id: m.id})
		}
		s.votes[i].mass += m.Mass
	}
	if len(s.votes) == 0 {
		s.lastID++
		g.ID = s.lastID
	} else {
		g.ID = slices.MaxFunc(s.votes, func(a, b vote) int { return cmp.Compare(a.mass, b.mass) }).id
	}
	for _, m := range g.Members {
		m.id = g.ID
	}
}
