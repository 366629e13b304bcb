package track

import (
	"image"
	"sync"
	"weak"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/flow"
)

// workspace is the memory that a Tracker needs only during a step.
type workspace struct {
	flow  *flow.Workspace
	grid  *describe.Grid
	seeds seeder
}

// shelf lends workspaces to the Trackers of one frame size, the one last used first.
// A few then serve all cameras, and stay in the processor's cache.
type shelf struct {
	size image.Point
	mu   sync.Mutex
	free []*workspace
}

// shelves holds them weakly, so that each goes with its last Tracker.
var shelves = struct {
	sync.Mutex
	bySize map[image.Point]weak.Pointer[shelf]
}{bySize: map[image.Point]weak.Pointer[shelf]{}}

func shelfFor(size image.Point) *shelf {
	shelves.Lock()
	defer shelves.Unlock()
	s := shelves.bySize[size].Value()
	if s == nil {
		s = &shelf{size: size}
		shelves.bySize[size] = weak.Make(s)
	}
	return s
}

func (s *shelf) take() *workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.free) == 0 {
		return &workspace{flow: flow.NewWorkspace(s.size.X, s.size.Y), grid: describe.NewGrid(s.size.X/2, s.size.Y/2)}
	}
	w := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return w
}

func (s *shelf) put(w *workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, w)
}
