package sources

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// probeHeight keeps the frames in these tests small.
const probeHeight = 48

// rig runs a pipeline whose only stage records what the sources deliver.
type rig struct {
	*graph.Running
	t    *testing.T
	stop context.CancelFunc
	// analysis holds up the stage while it is locked.
	analysis sync.RWMutex

	mu       sync.Mutex
	frames   map[string][]stream.Frame
	ends     map[string][]stream.Reason
	statuses []stream.Status
	log      strings.Builder
}

// rigs holds each *rig, under the name that its stage is given.
var rigs sync.Map

type probeSettings struct {
	Rig string `yaml:"rig" doc:"The rig that records."`
}

type probe struct {
	*rig
	camera string
}

func init() {
	graph.Register(graph.Stage[probeSettings, stream.Frame, stream.Frame]{
		Type: "probe",
		Want: func(probeSettings) graph.Want { return graph.Want{Height: probeHeight, Rate: 15} },
		New: func(s probeSettings, env *graph.Env) (graph.Processor[stream.Frame, stream.Frame], error) {
			r, _ := rigs.Load(s.Rig)
			return probe{r.(*rig), env.Camera}, nil
		},
	})
}

func (p probe) Process(f *stream.Frame, _ func(*stream.Frame)) error {
	p.analysis.RLock()
	defer p.analysis.RUnlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frames[p.camera] = append(p.frames[p.camera], stream.Frame{Stamp: f.Stamp, Width: f.Width, Height: f.Height, Pix: slices.Clone(f.Pix)})
	return nil
}

func (p probe) End(reason stream.Reason, _ func(*stream.Frame)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ends[p.camera] = append(p.ends[p.camera], reason)
	return nil
}

// Write takes the log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

// startRig runs the pipeline that text, or else the inputs, give the sources of.
func startRig(t *testing.T, text string, inputs ...string) *rig {
	t.Helper()
	r := &rig{t: t, frames: map[string][]stream.Frame{}, ends: map[string][]stream.Reason{}}
	name := fmt.Sprintf("rig%p", r)
	rigs.Store(name, r)
	if !strings.Contains(text, "nats: {url") {
		text += "\nnats: {listen: '127.0.0.1:0'}"
	}
	text += "\nlisten: '127.0.0.1:0'\nstages: {probe: {rig: " + name + "}}\n"
	p, err := graph.Parse("pipeline.yaml", text, graph.Options{
		Inputs: inputs, Model: &graph.Model{ID: "test"}, Log: slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	if err != nil {
		t.Fatal(err)
	}
	graph.Tap(p, func(s *stream.Status) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.statuses = append(r.statuses, *s)
		return nil
	})
	var ctx context.Context
	ctx, r.stop = context.WithCancel(t.Context())
	if r.Running, err = p.Start(ctx); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.stop()
		if err := r.Wait(); err != nil && p.Live() {
			t.Errorf("stopping: %v", err)
		}
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for patience := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(patience) {
			t.Fatal("still waiting for", what)
		}
	}
}

// await returns once done, which is called under the rig's lock, is true.
func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	eventually(r.t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return done()
	})
}

// awaitFrames waits until the camera has delivered count more, and returns all its frames.
func (r *rig) awaitFrames(camera string, count int) []stream.Frame {
	r.t.Helper()
	count += len(r.recorded(camera))
	r.await(fmt.Sprint("frames from ", camera), func() bool { return len(r.frames[camera]) >= count })
	return r.recorded(camera)
}

// awaitFrame waits for a frame from the camera that matches.
func (r *rig) awaitFrame(camera, what string, match func(stream.Frame) bool) {
	r.t.Helper()
	r.await(what, func() bool { return slices.ContainsFunc(r.frames[camera], match) })
}

func (r *rig) recorded(camera string) []stream.Frame {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.frames[camera])
}

// awaitOffline waits for a status whose cause holds the text.
func (r *rig) awaitOffline(camera, cause string) {
	r.t.Helper()
	r.await(fmt.Sprintf("%s to be offline with %q", camera, cause), func() bool {
		return slices.ContainsFunc(r.statuses, func(s stream.Status) bool {
			return s.Camera == camera && s.State == stream.Offline && strings.Contains(s.Cause, cause)
		})
	})
}

func (r *rig) metrics() string {
	r.t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + r.HTTPAddr + "/metrics")
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

// dropped sums the frames that the metrics say were dropped for a cause.
func (r *rig) dropped(cause graph.DropCause) (sum int) {
	for line := range strings.Lines(r.metrics()) {
		if strings.Contains(line, "frames_dropped_total{") && strings.Contains(line, fmt.Sprintf("cause=%q", cause)) {
			count, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
			sum += count
		}
	}
	return sum
}

func checkOffsetsGrow(t *testing.T, frames []stream.Frame) {
	t.Helper()
	for i := 1; i < len(frames); i++ {
		if frames[i].Offset <= frames[i-1].Offset {
			t.Errorf("the offset goes from %v to %v", frames[i-1].Offset, frames[i].Offset)
		}
	}
}

// makeVideo writes seconds of a test pattern at 10 fps, with further arguments for ffmpeg.
func makeVideo(t *testing.T, name string, seconds float64, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	input := strings.Fields(fmt.Sprintf("-nostdin -v error -f lavfi -i testsrc2=s=128x96:r=10:d=%g -preset ultrafast", seconds))
	if out, err := exec.CommandContext(t.Context(), "ffmpeg", slices.Concat(input, args, []string{path})...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, out)
	}
	return path
}

// withGap leaves out the second and third seconds.
var withGap = []string{"-vf", "select='not(between(n,10,29))'", "-fps_mode", "vfr"}
