package graph_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	frameTime = 100 * time.Millisecond
	keyEvery  = 20
)

// rig is what a test shares with the components below. Tests that use it do not run in parallel.
type rig struct {
	t *testing.T
	// feeds gets the Feed of each "manual" source.
	feeds chan *graph.Feed
	// work, if set, is called by the "work" stage, and write by the "keep" sink.
	work  func(*stream.Frame, *graph.Env) error
	write func(sink string) error

	mu       sync.Mutex
	log      bytes.Buffer
	events   map[string][]stream.Event
	statuses []stream.Status
	open     int
	mostOpen int
}

var current *rig

func newRig(t *testing.T) *rig {
	current = &rig{t: t, feeds: make(chan *graph.Feed, 8), events: map[string][]stream.Event{}}
	return current
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logged(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.log.String(), text)
}

// base gives the stages and sinks of a test's pipeline, unless it has its own.
const base = "stages: {work: , mark: }\nsinks: {keep: }"

func (r *rig) parse(text string) *graph.Pipeline {
	r.t.Helper()
	p, err := graph.Parse("p", text, graph.Options{Base: base, Model: &graph.Model{ID: "m"}, Log: slog.New(slog.NewTextHandler(r, nil))})
	if err != nil {
		r.t.Fatal(err)
	}
	graph.Tap(p, func(s *stream.Status) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.statuses = append(r.statuses, *s)
		return nil
	})
	return p
}

// start runs a pipeline in a synctest bubble. stop returns the run's error.
func (r *rig) start(text string) (running *graph.Running, stop func() error) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	running, err := r.parse(text).StartWithoutSockets(ctx)
	if err != nil {
		r.t.Fatal(err)
	}
	stop = func() error { cancel(); return running.Wait() }
	r.t.Cleanup(func() { _ = stop() })
	return running, stop
}

// story tells what a sink heard from a camera, as in "start end:stopped".
func (r *rig) story(sink, camera string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var words []string
	for _, e := range r.events[sink] {
		if e.Camera == camera {
			words = append(words, strings.TrimSuffix(fmt.Sprintf("%s:%s", e.Type, e.Reason), ":"))
		}
	}
	return strings.Join(words, " ")
}

// states tells the states that a camera went through.
func (r *rig) states(camera string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var words []string
	for _, s := range r.statuses {
		if s.Camera == camera {
			words = append(words, string(s.State))
		}
	}
	return strings.Join(slices.Compact(words), " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

// push sends frame i, whose pixels all hold i.
func push(lane *graph.Lane, i int, at time.Time) error {
	f := stream.NewFrame(4, 4)
	defer f.Release()
	f.Offset, f.Time = time.Duration(i)*frameTime, at
	for p := range f.Pix {
		f.Pix[p] = byte(i)
	}
	return lane.Push(f)
}

type clipSettings struct {
	Frames int           `yaml:"frames" is:"required"`
	Pause  time.Duration `yaml:"pause"`
}

func playClip(s clipSettings, feed *graph.Feed) error {
	r := current
	count := func(change int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.open += change
		r.mostOpen = max(r.mostOpen, r.open)
	}
	count(1)
	defer count(-1)
	if s.Frames < 0 {
		return errors.New(feed.Name + " is unreadable")
	}
	lane, err := feed.Open(feed.Name)
	for i := 0; i < s.Frames && err == nil; i++ {
		time.Sleep(s.Pause)
		err = push(lane, i, time.Time{})
	}
	return err
}

type cameraSettings struct {
	Note string `yaml:"note"`
	// Decode is how long each frame keeps the processor busy before it is pushed.
	Decode time.Duration `yaml:"decode"`
}

// processor is a simulated CPU core, made inside a test's bubble.
var processor chan struct{}

func compute(d time.Duration) {
	processor <- struct{}{}
	time.Sleep(d)
	<-processor
}

// playCamera acts as a decoder does. It stamps frames with the time they were
// due even when it falls behind, and after shedding it resumes at a key frame.
func playCamera(ctx context.Context, s cameraSettings, feed *graph.Feed) error {
	lane, err := feed.Open(feed.Name)
	skipping, phase := false, int(feed.Name[len(feed.Name)-1])*7
	for i, began := 0, time.Now(); err == nil; i++ {
		due := began.Add(time.Duration(i) * frameTime)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Until(due)):
		}
		if skipping = lane.Shedding() || skipping && (i+phase)%keyEvery != 0; skipping {
			lane.Drop(graph.DropOverload, 1)
			continue
		}
		if s.Decode > 0 {
			compute(s.Decode)
		}
		err = push(lane, i, due)
	}
	return err
}

type workSettings struct {
	Height int    `yaml:"height" is:"feature"`
	Note   string `yaml:"note"`
	Label  string `yaml:"label"`
}

type workStage struct {
	*rig
	env *graph.Env
}

func (w workStage) Process(f *stream.Frame, emit func(*stream.Frame)) error {
	if w.work != nil {
		if err := w.work(f, w.env); err != nil {
			return err
		}
	}
	emit(f)
	return nil
}

func (workStage) End(stream.Reason, func(*stream.Frame)) error { return nil }

type markSettings struct {
	Updates bool `yaml:"updates"`
}

// markStage starts an event at its first frame, and ends it with its lane. Seq counts the frames.
type markStage struct {
	markSettings
	camera string
	frames int
}

func (m *markStage) Process(f *stream.Frame, emit func(*stream.Event)) error {
	if want := byte(f.Offset / frameTime); bytes.Count(f.Pix, []byte{want}) != len(f.Pix) {
		return fmt.Errorf("frame %d holds %v", want, f.Pix)
	}
	if m.frames == 0 {
		emit(&stream.Event{Type: stream.EventStart, Camera: m.camera, Label: "fight"})
	} else if m.Updates {
		emit(&stream.Event{Type: stream.EventUpdate, Camera: m.camera, Seq: m.frames})
	}
	m.frames++
	return nil
}

func (m *markStage) End(reason stream.Reason, emit func(*stream.Event)) error {
	if m.frames > 0 {
		emit(&stream.Event{Type: stream.EventEnd, Camera: m.camera, Label: "fight", Seq: m.frames, Reason: reason})
	}
	return nil
}

type keepSettings struct {
	As string `yaml:"as"`
}

type keepSink struct {
	*rig
	name string
}

func (k keepSink) Write(e *stream.Event) error {
	if k.write != nil {
		if err := k.write(k.name); err != nil {
			return err
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.events[k.name] = append(k.events[k.name], *e)
	return nil
}

func (keepSink) Close() error { return nil }

func init() {
	graph.Register(graph.Source[clipSettings]{
		Type:  "clip",
		Input: func(input string, s *clipSettings) bool { s.Frames = 1; return !strings.HasPrefix(input, "ftp:") },
		New: func(s clipSettings, feed *graph.Feed) (func(context.Context) error, error) {
			return func(context.Context) error { return playClip(s, feed) }, nil
		},
	})
	graph.Register(graph.Source[cameraSettings]{
		Type: "camera",
		Live: func(cameraSettings) bool { return true },
		New: func(s cameraSettings, feed *graph.Feed) (func(context.Context) error, error) {
			return func(ctx context.Context) error { return playCamera(ctx, s, feed) }, nil
		},
	})
	graph.Register(graph.Source[struct{}]{
		Type: "manual", Guests: true,
		Live: func(struct{}) bool { return true },
		New: func(_ struct{}, feed *graph.Feed) (func(context.Context) error, error) {
			current.feeds <- feed
			return func(ctx context.Context) error { <-ctx.Done(); return nil }, nil
		},
	})
	graph.Register(graph.Stage[workSettings, stream.Frame, stream.Frame]{
		Type:     "work",
		Defaults: workSettings{Height: 240},
		Want:     func(s workSettings) graph.Want { return graph.Want{Height: s.Height} },
		CheckModel: func(s workSettings, m *graph.Model) error {
			if s.Label != "" && !slices.Contains(m.Labels, s.Label) {
				return config.Invalid("label", "no label %q", s.Label)
			}
			return nil
		},
		New: func(_ workSettings, env *graph.Env) (graph.Processor[stream.Frame, stream.Frame], error) {
			return workStage{current, env}, nil
		},
	})
	graph.Register(graph.Stage[markSettings, stream.Frame, stream.Event]{
		Type: "mark",
		New: func(s markSettings, env *graph.Env) (graph.Processor[stream.Frame, stream.Event], error) {
			return &markStage{markSettings: s, camera: env.Camera}, nil
		},
	})
	graph.Register(graph.Sink[keepSettings, stream.Event]{
		Type:     "keep",
		Defaults: keepSettings{As: "keep"},
		New: func(s keepSettings, _ *graph.SinkEnv) (graph.Writer[stream.Event], error) {
			if s.As == "" {
				return nil, errors.New("cannot open")
			}
			return keepSink{current, s.As}, nil
		},
	})
}
