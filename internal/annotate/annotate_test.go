package annotate_test

import (
	"errors"
	"image"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/annotate"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// alarmed raises a fight in the top right quarter for the video's second half second, whatever the model.
type alarmed struct{ started bool }

func (a *alarmed) Process(_ *stream.Scores, emit func(*stream.Event)) error {
	if !a.started {
		for _, e := range []stream.Event{{Type: stream.EventStart, Offset: 0.5}, {Type: stream.EventEnd, Offset: 1}} {
			e.Label, e.Box = "fight", stream.Box{0.5, 0.1, 0.4, 0.2}
			emit(&e)
		}
	}
	a.started = true
	return nil
}

func (*alarmed) End(stream.Reason, func(*stream.Event)) error { return nil }

func init() {
	graph.Register(graph.Stage[struct{}, stream.Scores, stream.Event]{
		Type: "alarmed",
		New: func(struct{}, *graph.Env) (graph.Processor[stream.Scores, stream.Event], error) {
			return new(alarmed), nil
		},
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTracksEventsAndMasksAreDrawnInTheirPlaceAndTime(t *testing.T) {
	dir := t.TempDir()
	input := filepath.Join(dir, "in.mp4")
	// The scene is grey, so all colour is ours.
	must(t, synthetic.Scene{Seed: 1, Duration: 1600 * time.Millisecond, Acts: []synthetic.Act{
		{Action: synthetic.Walk, Onset: 800 * time.Millisecond, X: 0.5, Y: 0.9},
	}}.WriteVideo(t.Context(), input))
	p, err := streamrec.Parse(`
stages: {prepare: {masks: [[[0, 0], [0.4, 0], [0.4, 0.3], [0, 0.3]]]}, trajectories: , flip: , parts: , fisher: , classify: , alarmed: }`,
		graph.Options{Inputs: []string{input}, Preset: annotate.Preset})
	must(t, err)
	out, err := os.Create(filepath.Join(dir, "out.mp4"))
	must(t, err)
	defer out.Close()
	a, err := annotate.New(t.Context(), p, input, out)
	must(t, err)
	defer a.Close()
	must(t, p.Run(t.Context()))
	must(t, a.Finish())

	r, err := video.OpenColour(t.Context(), out.Name(), video.Options{Height: annotate.Height, Rate: 5})
	must(t, err)
	defer r.Close()
	var last time.Duration
	for {
		picture, stamp, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		last = stamp.Offset
		edge := picture.RGBAAt(500, 48)
		if red := int(edge.R)-int(edge.G) > 80; red != (last > 500*time.Millisecond && last < time.Second) {
			t.Errorf("at %v the event's edge is %v", last, edge)
		}
		if n := count(picture, image.Rect(4, 4, 250, 140), func(r, _, _ int) bool { return r < 120 || r > 136 }); n > 0 {
			t.Errorf("at %v, %d pixels show through the mask", last, n)
		}
		coloured := func(r, g, b int) bool { return max(r, g, b)-min(r, g, b) > 40 }
		walker, elsewhere := count(picture, image.Rect(130, 160, 510, 480), coloured), count(picture, image.Rect(0, 160, 40, 480), coloured)
		if last > 500*time.Millisecond && last < time.Second && walker < 100 || elsewhere > 0 {
			t.Errorf("at %v the tracks cover %d pixels around the walker, and %d far from it", last, walker, elsewhere)
		}
	}
	if last != 1400*time.Millisecond {
		t.Errorf("the last picture is at %v", last)
	}
}

func count(picture *image.RGBA, area image.Rectangle, is func(r, g, b int) bool) (n int) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if c := picture.RGBAAt(x, y); is(int(c.R), int(c.G), int(c.B)) {
				n++
			}
		}
	}
	return n
}
