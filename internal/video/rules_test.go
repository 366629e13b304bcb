package video_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func TestLimiterIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.Float64Range(video.MinRate, 60).Draw(t, "rate")
		first, second := video.NewLimiter(rate), video.NewLimiter(rate)
		var offset time.Duration
		for _, step := range rapid.SliceOf(rapid.IntRange(0, 200_000)).Draw(t, "steps") {
			offset += time.Duration(step) * time.Microsecond
			if brk := step%7 == 0; first.Keep(offset, brk) && !second.Keep(offset, brk) {
				t.Fatalf("the second limiter drops the frame at %v", offset)
			}
		}
	})
}

func TestOffsetsGrowWhateverTheClockDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			timeline video.Timeline
			last     time.Duration
		)
		for i, clock := range rapid.SliceOf(rapid.Int64()).Draw(t, "clocks") {
			offset, brk := timeline.Place(time.Duration(clock))
			if i == 0 && offset != 0 || i > 0 && offset <= last || offset-last > video.MaxStep && brk != stream.Gap {
				t.Fatalf("offset %v follows %v with break %q", offset, last, brk)
			}
			last = offset
		}
	})
}

func TestScalerIsSymmetricAndKeepsFlatAreas(t *testing.T) {
	var scaler video.Scaler
	rapid.Check(t, func(t *rapid.T) {
		src := stream.NewFrame(rapid.IntRange(1, 300).Draw(t, "width"), rapid.IntRange(1, 200).Draw(t, "height"))
		scale := func(f *stream.Frame) *stream.Frame {
			dst := stream.NewFrame(video.ScaledWidth(f.Width, f.Height, 48), 48)
			scaler.Scale(dst, f)
			return dst
		}
		level := rapid.Byte().Draw(t, "level")
		_, _ = rand.NewChaCha8([32]byte{level}).Read(src.Pix)
		if d := difference(scale(mirrored(src)), mirrored(scale(src))); d != 0 {
			t.Fatalf("mirroring before and after differ by %v", d)
		}
		src.Pix = bytes.Repeat([]byte{level}, len(src.Pix))
		if pix := scale(src).Pix; slices.Min(pix) != level || slices.Max(pix) != level {
			t.Fatalf("level %d became %d to %d", level, slices.Min(pix), slices.Max(pix))
		}
	})
}

func TestScalerAveragesDetailAway(t *testing.T) {
	src, dst := stream.NewFrame(1001, 751), stream.NewFrame(320, 240)
	for i := range src.Pix {
		src.Pix[i] = byte(i % 2 * 255)
	}
	new(video.Scaler).Scale(dst, src)
	if low, high := slices.Min(dst.Pix), slices.Max(dst.Pix); low < 112 || high > 143 {
		t.Errorf("a chequerboard became levels %d to %d", low, high)
	}
}

func BenchmarkScaler1080p(b *testing.B) {
	src, dst := stream.NewFrame(1920, 1080), stream.NewFrame(432, 240)
	var scaler video.Scaler
	for b.Loop() {
		scaler.Scale(dst, src)
	}
}
