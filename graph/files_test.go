package graph_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/stream"
)

// The mark stage checks every frame's pixels, so a frame recycled too soon fails the run.
func TestAnyTopologyDeliversEachFrameOncePerPath(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		frames := rapid.IntRange(1, 60).Draw(rt, "frames")
		text := fmt.Sprintf("sources: {s0: {type: clip, frames: %d}}\nstages:\n", frames)
		paths, stages := []int{1}, rapid.IntRange(1, 6).Draw(rt, "stages")
		for i := 1; i <= stages; i++ {
			var from []string
			paths = append(paths, 0)
			for _, j := range rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 1, min(i, 3), rapid.ID).Draw(rt, "from") {
				from, paths[i] = append(from, fmt.Sprint("s", j)), paths[i]+paths[j]
			}
			typ := "work"
			if i == stages {
				typ = "mark"
			}
			text += fmt.Sprintf("  s%d: {type: %s, from: [%s]}\n", i, typ, strings.Join(from, ", "))
		}
		r := newRig(t)
		if err := r.parse(text + "sinks: {keep: , other: {type: keep, as: other}}").Run(t.Context()); err != nil {
			rt.Fatal(err)
		}
		for _, sink := range []string{"keep", "other"} {
			if got := r.events[sink]; len(got) != 2 || got[1].Seq != frames*paths[stages] {
				rt.Fatalf("%s\n%s got %+v, want %d frames", text, sink, got, frames*paths[stages])
			}
		}
	})
}

func TestFailuresStayInTheirLanes(t *testing.T) {
	r := newRig(t)
	r.work = func(f *stream.Frame, _ *graph.Env) error {
		switch {
		case f.Offset < time.Second:
		case f.Camera == "panics":
			panic("boom")
		case f.Camera == "fails":
			return errors.New("no luck")
		}
		return nil
	}
	err := r.parse(`
sources:
  unreadable: {type: clip, frames: -1}
  panics: {type: clip, frames: 1000000}
  fails: {type: clip, frames: 11}
  good: {type: clip, frames: 50}
`).Run(t.Context())
	expectError(t, err, "unreadable is unreadable")
	expectError(t, err, `camera "panics": stage "work": panic: boom`)
	expectError(t, err, `camera "fails": stage "work": no luck`)
	expect(t, "lines", strings.Count(err.Error(), "\n")+1, 3)
	expect(t, "panics", r.story("keep", "panics"), "start end:failed")
	expect(t, "good", r.story("keep", "good"), "start end:stream_ended")
}

func TestFilesShareTheCoresAndOpenNoPort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, files, text := newRig(t), 3*runtime.GOMAXPROCS(0), "sources:\n"
		for i := range files {
			text += fmt.Sprintf("  f%d: {type: clip, frames: 1, pause: 1s}\n", i)
		}
		running, err := r.parse(text).Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "error", running.Wait(), nil)
		expect(t, "addresses", running.NATSURL+running.HTTPAddr, "")
		expect(t, "most open", r.mostOpen, runtime.GOMAXPROCS(0))
		expect(t, "events", len(r.events["keep"]), 2*files)
	})
}

func TestAFileWaitsForASlowSinkAndReportsItsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.write = func(sink string) error {
			if time.Sleep(time.Second); sink == "full" {
				return errors.New("disk full")
			}
			return nil
		}
		running, _ := r.start(`
sources: {a: {type: clip, frames: 5000}}
stages: {mark: {updates: true}}
sinks: {keep: , full: {type: keep, as: full}}`)
		expectError(t, running.Wait(), `sink "full": disk full`)
		expect(t, "events", len(r.events["keep"]), 5001)
	})
}

func TestStoppingAFileEndsItsEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, stop := r.start("sources: {a: {type: clip, frames: 1000, pause: 100ms}}")
		time.Sleep(time.Second)
		expect(t, "error", stop(), nil)
		expect(t, "events", r.story("keep", "a"), "start end:stopped")
	})
}

func TestATapsErrorStopsTheRun(t *testing.T) {
	p := newRig(t).parse("sources: {a: {type: clip, frames: 1000000000}}")
	graph.Tap(p, func(*stream.Event) error { return errors.New("enough") })
	expect(t, "error", fmt.Sprint(p.Run(t.Context())), "enough")
}

func BenchmarkFrameThroughSixStages(b *testing.B) {
	current = &rig{}
	p, err := graph.Parse("p", fmt.Sprintf(`
sources: {a: {type: clip, frames: %d}}
stages: {work: , b: &w {type: work}, c: *w, d: *w, e: *w, f: *w}`, b.N), graph.Options{Model: new(graph.Model)})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	if err := p.Run(b.Context()); err != nil {
		b.Fatal(err)
	}
}
