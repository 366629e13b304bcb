package bench_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/stream"
)

// BenchmarkStages takes a frame through the default stages up to the Fisher vectors. Scores, which sinks may keep, are not pooled.
func BenchmarkStages(b *testing.B) {
	scene := synthetic.Crowd(2, clipLength)
	var frames [][]byte
	for _, pix := range scene.Frames() {
		frames = append(frames, pix)
	}
	section := must(graph.NewSection[stream.Frame](must(streamrec.Load("", graph.Options{})), "crowd", func(*stream.Window) error { return nil }))
	defer section.Close()
	var f stream.Frame
	f.Width, f.Height = scene.Size()
	pushed := 0
	push := func() {
		f.Pix, f.Offset = frames[pushed%len(frames)], time.Duration(pushed)*frameStep
		if pushed++; section.Push(&f) != nil {
			b.Fatal(section.Close())
		}
	}
	for range 10 * len(frames) {
		push()
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		push()
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(b.N), "allocs/frame")
}
