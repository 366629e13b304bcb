package stages

import (
	"context"
	"fmt"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/convnet"
	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/dense"
	"github.com/streamrec/streamrec/internal/flow"
	"github.com/streamrec/streamrec/internal/track"
	"github.com/streamrec/streamrec/stream"
)

type trajectoriesSettings struct {
	Paths     bool          `yaml:"paths" doc:"Keep each trajectory's whole path, for drawing. It costs time, and changes no result."`
	Method    string        `yaml:"method" doc:"With dense, improved dense trajectories as published: Farnebäck's flow at up to 8 scales, through streamrec-cv." enum:"fast,dense" is:"feature"`
	Stabilise bool          `yaml:"stabilise" doc:"Take the camera's own motion out of the flow: an affine one for fast, a homography for dense." is:"feature"`
	Length    time.Duration `yaml:"length" doc:"How long a point is followed. With dense, it is 15 frames instead." min:"200ms" max:"5s" is:"feature"`
	Budget    int           `yaml:"budget" doc:"The most trajectories that start in a second. It bounds the cost of a busy scene." min:"10" max:"20000" is:"feature"`
	Hop       time.Duration `yaml:"hop" doc:"The time between batches of trajectories, and so between windows." min:"100ms" max:"5s" is:"feature"`
	Nets      netSet        `yaml:"nets" doc:"Networks, by name, whose feature maps are pooled along each trajectory as further descriptors. They need streamrec-cv." is:"feature"`
}

func init() {
	graph.Register(graph.Stage[trajectoriesSettings, stream.Frame, stream.Tracks]{
		Type:     "trajectories",
		Doc:      "Finds dense flow where the picture changes, follows moving points, and describes each with HOG, HOF, MBHx, MBHy and LMS.",
		Defaults: trajectoriesSettings{Method: "fast", Stabilise: true, Length: 800 * time.Millisecond, Budget: 400, Hop: 333 * time.Millisecond},
		New:      newTrajectories,
		Check:    func(s trajectoriesSettings) error { return s.Nets.check() },
	})
}

type trajectoriesStage struct {
	trajectoriesSettings
	size   [2]int
	fast   *track.Tracker
	dense  *dense.Tracker
	helper *cv.Helper      // for dense, and for nets
	pooler *convnet.Pooler // nil without nets
	hop    *stream.Tracks  // under way, or nil
	start  time.Duration   // of that hop
}

func newTrajectories(s trajectoriesSettings, env *graph.Env) (graph.Processor[stream.Frame, stream.Tracks], error) {
	t := &trajectoriesStage{trajectoriesSettings: s}
	nets, err := s.Nets.load(env.Model)
	if err == nil && (s.Method == "dense" || len(nets) > 0) {
		t.helper, err = cv.Start()
	}
	if err != nil || len(nets) == 0 {
		return t, err
	}
	// A trajectory may overrun its length by one step. Training sees both sides, for any flip method may follow.
	options := convnet.Options{Span: s.Length * 3 / 2, Frames: dense.Frames + 1, Mirrored: env.Model == nil || env.Model.MirrorPass}
	if t.pooler, err = convnet.New(context.Background(), t.helper, nets, options); err != nil {
		t.helper.Close()
	}
	return t, err
}

func (t *trajectoriesStage) Process(f *stream.Frame, emit func(*stream.Tracks)) error {
	if [2]int{f.Width, f.Height} != t.size || f.Break != stream.Continuous {
		t.flush(emit)
		if err := t.restart(f); err != nil {
			return err
		}
	}
	if t.hop == nil {
		t.hop = stream.NewTracks()
		t.hop.Span = stream.Span{Stamp: f.Stamp, Start: t.start, Aspect: float32(f.Width) / float32(f.Height)}
	}
	t.hop.Offset, t.hop.Time = f.Offset, f.Time
	if err := t.step(context.Background(), f); err != nil {
		return err
	}
	// A frame that falls just short of the hop is nearer to it than the next will be.
	if f.Offset-t.start >= t.Hop-t.Hop/8 {
		t.flush(emit)
	}
	return nil
}

// step adds the trajectories that end at f to the hop.
func (t *trajectoriesStage) step(ctx context.Context, f *stream.Frame) (err error) {
	batch, before := &t.hop.Batch, len(t.hop.Trajectories)
	if t.pooler != nil {
		if batch.Kinds, err = t.pooler.Show(ctx, cv.Picture{Width: f.Width, Height: f.Height, Pix: f.Pix}, f.Offset); err != nil {
			return err
		}
	}
	if t.dense != nil {
		err = t.dense.Step(ctx, f.Pix, f.Offset, batch)
	} else {
		t.fast.Step(f.Pix, f.Offset, batch)
	}
	if err != nil || t.pooler == nil {
		return err
	}
	if t.fast != nil && t.fast.Promising() {
		if err := t.pooler.Foresee(ctx); err != nil {
			return err
		}
	}
	return t.pooler.Pool(ctx, batch, before)
}

// restart forgets the frames before f.
func (t *trajectoriesStage) restart(f *stream.Frame) error {
	size, options := [2]int{f.Width, f.Height}, track.Options{Length: t.Length, Budget: t.Budget, Raw: !t.Stabilise, Paths: t.Paths || t.pooler != nil}
	switch {
	case f.Width%flow.Unit != 0 || f.Height%flow.Unit != 0:
		return fmt.Errorf("a frame of %d×%d is not in multiples of %d: put a prepare stage first", f.Width, f.Height, flow.Unit)
	case size == t.size && t.fast != nil:
		t.fast.Reset()
	case size == t.size:
		t.dense.Reset()
	case t.Method != "dense":
		t.fast = track.New(f.Width, f.Height, options)
	default:
		t.dense = dense.New(t.helper, f.Width, f.Height, options)
	}
	if t.pooler != nil {
		t.pooler.Reset()
	}
	t.size, t.start = size, f.Offset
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
	if t.helper != nil {
		t.helper.Close()
	}
	return nil
}
