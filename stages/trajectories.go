package stages

import (
	"fmt"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/flow"
	"github.com/streamrec/streamrec/internal/track"
	"github.com/streamrec/streamrec/stream"
)

type trajectoriesSettings struct {
	Length time.Duration `yaml:"length" doc:"How long a point is followed." min:"200ms" max:"5s" is:"feature"`
	Budget int           `yaml:"budget" doc:"The most trajectories that start in a second. It bounds the cost of a busy scene." min:"10" max:"20000" is:"feature"`
	Hop    time.Duration `yaml:"hop" doc:"The time between batches of trajectories, and so between windows." min:"100ms" max:"5s" is:"feature"`
}

func init() {
	graph.Register(graph.Stage[trajectoriesSettings, stream.Frame, stream.Tracks]{
		Type:     "trajectories",
		Doc:      "Finds dense flow where the picture changes, follows moving points, and describes each with HOG, HOF, MBHx, MBHy and LMS.",
		Defaults: trajectoriesSettings{Length: 800 * time.Millisecond, Budget: 400, Hop: 333 * time.Millisecond},
		New: func(s trajectoriesSettings, _ *graph.Env) (graph.Processor[stream.Frame, stream.Tracks], error) {
			return &trajectoriesStage{trajectoriesSettings: s}, nil
		},
	})
}

type trajectoriesStage struct {
	trajectoriesSettings
	size    [2]int
	tracker *track.Tracker
	hop     *stream.Tracks // under way, or nil
	start   time.Duration  // of that hop
}

func (t *trajectoriesStage) Process(f *stream.Frame, emit func(*stream.Tracks)) error {
	size := [2]int{f.Width, f.Height}
	if size != t.size {
		if f.Width%flow.Unit != 0 || f.Height%flow.Unit != 0 {
			return fmt.Errorf("a frame of %d×%d is not in multiples of %d: put a prepare stage first", f.Width, f.Height, flow.Unit)
		}
		t.tracker = track.New(f.Width, f.Height, track.Options{Length: t.Length, Budget: t.Budget})
	}
	if size != t.size || f.Break != stream.Continuous {
		t.flush(emit)
		t.tracker.Reset()
		t.size, t.start = size, f.Offset
	}
	if t.hop == nil {
		t.hop = stream.NewTracks()
		t.hop.Span = stream.Span{Stamp: f.Stamp, Start: t.start, Aspect: float32(f.Width) / float32(f.Height)}
	}
	t.hop.Offset, t.hop.Time = f.Offset, f.Time
	t.tracker.Step(f.Pix, f.Offset, &t.hop.Batch)
	// A frame that falls just short of the hop is nearer to it than the next will be.
	if f.Offset-t.start >= t.Hop-t.Hop/8 {
		t.flush(emit)
	}
	return nil
}

func (t *trajectoriesStage) flush(emit func(*stream.Tracks)) {
	if t.hop != nil {
		emit(t.hop)
		t.start = t.hop.Offset
		t.hop.Release()
		t.hop = nil
	}
}

func (t *trajectoriesStage) End(_ stream.Reason, emit func(*stream.Tracks)) error {
	t.flush(emit)
	return nil
}
