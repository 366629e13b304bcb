package annotate

import (
	"math"
	"slices"
	"time"

	"github.com/streamrec/streamrec/internal/track"
	"github.com/streamrec/streamrec/stream"
)

// marks holds what the stages have found, from the picture being drawn onwards.
type marks struct {
	now     time.Duration
	trails  []trail
	windows []*stream.Scores
	// coming holds the messages after now, and open the last one of each event that goes on.
	coming, open []*stream.Event
	// lastHop is the tail of trails whose parts are yet to come.
	lastHop int
}

// trail is a trajectory's path, and its part's weight as a share of the heaviest in its hop.
type trail struct {
	path   []track.Waypoint
	aspect float32
	weight float32
}

func (m *marks) addTracks(t *stream.Tracks) error {
	m.lastHop = len(t.Paths)
	for _, path := range t.Paths {
		m.trails = append(m.trails, trail{path, t.Aspect, 1})
	}
	return nil
}

func (m *marks) addParts(p *stream.Parts) error {
	hop := m.trails[max(len(m.trails)-m.lastHop, 0):]
	heaviest := float32(math.SmallestNonzeroFloat32)
	for _, part := range p.Parts {
		heaviest = max(heaviest, part.Weight)
	}
	for _, part := range p.Parts {
		for _, i := range part.Members {
			if int(i) < len(hop) {
				hop[i].weight = part.Weight / heaviest
			}
		}
	}
	return nil
}

func (m *marks) addEvent(e *stream.Event) error {
	m.coming = append(m.coming, e)
	return nil
}

// moveTo forgets what is over by now.
func (m *marks) moveTo(now time.Duration) {
	m.now = now
	m.trails = slices.DeleteFunc(m.trails, func(t trail) bool { return t.path[len(t.path)-1].At+afterglow < now })
	for len(m.windows) > 1 && m.windows[1].Offset <= now {
		m.windows = m.windows[1:]
	}
	for len(m.coming) > 0 && m.coming[0].Offset <= now.Round(time.Millisecond).Seconds() {
		e := m.coming[0]
		m.coming, m.open = m.coming[1:], slices.DeleteFunc(m.open, func(o *stream.Event) bool { return o.ID == e.ID })
		// One that the video's end cuts off may have started only with the last picture.
		if e.Type != stream.EventEnd || e.Reason == stream.ReasonStreamEnded {
			m.open = append(m.open, e)
		}
	}
}

// afterglow keeps a trail on the pictures between two that were analysed.
const afterglow = 100 * time.Millisecond

// window returns the last one that has been scored, or nil.
func (m *marks) window() *stream.Scores {
	if len(m.windows) == 0 || m.windows[0].Offset > m.now {
		return nil
	}
	return m.windows[0]
}
