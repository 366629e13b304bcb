package monitor

import (
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/parts"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func TestACameraHoldsNothingUnlessItIsWatched(t *testing.T) {
	c := &camera{monitor: new(Monitor)}
	c.Begin(false, nil)
	frame, scores := stream.NewFrame(32, 32), &stream.Scores{Labels: []string{"fight"}}
	see := func() { c.See(frame); c.See(scores) }
	holds := func() bool { return c.frame != nil || len(c.reel.shots) > 0 || len(c.overlay.Samples) > 0 }
	if allocations := testing.AllocsPerRun(10, see); allocations > 0 || holds() {
		t.Errorf("unwatched, it allocates %v times or holds something", allocations)
	}
	c.look(true)
	see()
	if view, p := c.look(true); p.Gray == nil || len(view.Samples) != 1 {
		t.Errorf("watched, it shows %+v", view)
	}
	if c.tick(time.Now().Add(2 * lease)); c.active.Load() || holds() {
		t.Error("it holds on after the lease")
	}
}

func TestAReelStartsAtAKeyFrameAndIsBounded(t *testing.T) {
	for _, c := range []struct{ keyEvery, size, oldest int }{
		{keyEvery: 4, size: 1, oldest: 88},
		{keyEvery: 40, size: 1, oldest: 40},
		{keyEvery: 4, size: reelBytes / 6, oldest: 96},
	} {
		var r reel
		data := make([]byte, c.size)
		for second := 1; second <= 100; second++ {
			r.add(shot{Packet: video.Packet{Data: data, Key: second%c.keyEvery == 0}, position: time.Duration(second) * time.Second})
		}
		if first := r.shots[0]; !first.Key || first.position != time.Duration(c.oldest)*time.Second || r.bytes != len(r.shots)*c.size {
			t.Errorf("%+v: it starts at %v, and counts %d bytes", c, first.position, r.bytes)
		}
	}
}

func TestStrokesAreFractionsOfTheFrameWithTheirPartsWeight(t *testing.T) {
	var o overlay
	tracks, found := &stream.Tracks{Span: stream.Span{Aspect: 2}}, new(stream.Parts)
	tracks.Trajectories = []stream.Trajectory{{X: 0.5, U: 1}, {Y: -0.25, V: 0.5}}
	found.Parts = []parts.Part{{Members: []int32{1}, Weight: 3}, {Members: []int32{0}, Weight: 0.5}}
	o.add(tracks)
	o.add(found)
	if want := []Stroke{{0.5, 0.05, 0.5, 0.45, 3}, {0.55, 0.5, 0.95, 0.5, 0.5}}; !slices.Equal(o.Strokes, want) {
		t.Errorf("got %v, want %v", o.Strokes, want)
	}
}
