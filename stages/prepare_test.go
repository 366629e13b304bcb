package stages

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// preparer feeds a prepare stage at 30 frames a second.
type preparer struct {
	graph.Processor[stream.Frame, stream.Frame]
	t      *testing.T
	frames int
	states []stream.State
}

func newPreparer(t *testing.T, s prepareSettings) *preparer {
	p := &preparer{t: t}
	p.Processor, _ = newPrepare(s, &graph.Env{Report: func(s stream.State) { p.states = slices.Compact(append(p.states, s)) }})
	return p
}

// next returns what the stage makes of in, or nil.
func (p *preparer) next(in *stream.Frame) (out *stream.Frame) {
	in.Offset = time.Duration(p.frames) * time.Second / 30
	p.frames++
	if err := p.Process(in, func(f *stream.Frame) { f.Retain(); out = f }); err != nil {
		p.t.Fatal(err)
	}
	return out
}

// ramp is a picture that gets brighter by slope grey levels from left to right.
func ramp(width, height, slope int) *stream.Frame {
	f := stream.NewFrame(width, height)
	for i := range f.Pix {
		f.Pix[i] = byte(125 + slope*(i%width)/width - slope/2)
	}
	return f
}

func TestPreparePassesOnFramesThatFitAtItsRate(t *testing.T) {
	p := newPreparer(t, defaultPrepare)
	for i := range 6 {
		in := ramp(320, 240, 200)
		if out := p.next(in); i%2 == 0 && out != in || i%2 == 1 && out != nil {
			t.Errorf("frame %d at %p came out as %p", i, in, out)
		}
	}
}

func TestPrepareScalesAndMarksBreaks(t *testing.T) {
	p := newPreparer(t, defaultPrepare)
	gap := ramp(320, 240, 200)
	gap.Break = stream.Gap
	for i, c := range []struct {
		in    *stream.Frame
		width int
		brk   stream.Break
	}{
		{ramp(1280, 720, 200), 432, stream.Continuous},
		{ramp(320, 240, 200), 320, stream.Resized},
		{gap, 320, stream.Gap},
		{ramp(320, 240, 200), 0, ""},
		{ramp(320, 240, -200), 320, stream.Cut},
	} {
		before := c.in.Break
		out := p.next(c.in)
		if (out == nil) != (c.width == 0) || out != nil && (out.Width != c.width || out.Height != 240 || out.Break != c.brk) {
			t.Fatalf("frame %d is not %d wide with break %q", i, c.width, c.brk)
		}
		if c.in.Break != before {
			t.Errorf("frame %d was changed", i)
		}
	}
}

func TestPreparePaintsMasksOnACopy(t *testing.T) {
	s := defaultPrepare
	s.Masks = []stream.Polygon{{{0, 0}, {0.5, 0}, {0.5, 1}, {0, 1}}}
	in, untouched := ramp(320, 240, 200), ramp(320, 240, 200)
	out := newPreparer(t, s).next(in)
	if left := out.Pix[:160]; slices.Min(left) != slices.Max(left) || !bytes.Equal(out.Pix[160:320], in.Pix[160:320]) {
		t.Errorf("the first row is %v", out.Pix[:320])
	}
	if !bytes.Equal(in.Pix, untouched.Pix) {
		t.Error("the input was changed")
	}
	s.Masks = append(s.Masks, stream.Polygon{{0, 0}, {100, 0}, {100, 50}})
	if err := s.check(); err == nil || !strings.Contains(err.Error(), "mask 2") {
		t.Errorf("a mask in pixels gives %v", err)
	}
}

func TestPrepareReportsFrozenAndCoveredCameras(t *testing.T) {
	p := newPreparer(t, defaultPrepare)
	show := func(f *stream.Frame, seconds int) {
		for range 30 * seconds {
			p.next(f)
		}
	}
	show(ramp(320, 240, 200), 31)
	show(ramp(320, 240, 0), 40)
	show(ramp(320, 240, 200), 1)
	if want := []stream.State{stream.Online, stream.Frozen, stream.Online, stream.Covered, stream.Online}; !slices.Equal(p.states, want) {
		t.Errorf("states %v, want %v", p.states, want)
	}
}

func TestAStillSceneInH264IsNotFrozen(t *testing.T) {
	// The encoder smooths the sensor's faint noise away, and most frames repeat the one before.
	path := filepath.Join(t.TempDir(), "still.mp4")
	args := "-v error -f lavfi -i smptebars=s=160x120:r=10:d=40,noise=alls=3:allf=t -c:v libx264 -preset veryfast -crf 30 -g 100 "
	if out, err := exec.CommandContext(t.Context(), "ffmpeg", append(strings.Fields(args), path)...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, out)
	}
	r, err := video.Open(t.Context(), path, video.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	p := newPreparer(t, defaultPrepare)
	for f := new(stream.Frame); r.Read(f) == nil; {
		if err := p.Process(f, func(*stream.Frame) {}); err != nil {
			t.Fatal(err)
		}
	}
	if r.Frames() != 400 || !slices.Equal(p.states, []stream.State{stream.Online}) {
		t.Errorf("%d frames gave the states %v", r.Frames(), p.states)
	}
}

func TestPrepareRefusesAFrameWithTooFewPixels(t *testing.T) {
	if err := newPreparer(t, defaultPrepare).Process(&stream.Frame{Width: 320, Height: 240}, nil); err == nil {
		t.Error("no error")
	}
}

func BenchmarkPrepareFrameThatFits(b *testing.B) {
	p, _ := newPrepare(defaultPrepare, &graph.Env{Report: func(stream.State) {}})
	f := ramp(320, 240, 200)
	b.ReportAllocs()
	for b.Loop() {
		f.Offset += time.Second / 15
		_ = p.Process(f, func(*stream.Frame) {})
	}
}
