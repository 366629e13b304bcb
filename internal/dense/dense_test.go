package dense

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/cv/cvtest"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/track"
)

const width, height, rate = 128, 96, 30

// film shows a textured square that crosses a textured wall, each at so many pixels a frame.
type film struct {
	square, wall float64
	mirrored     bool
}

func (f film) frame(n int) []byte {
	texture := func(x, y float64) float64 {
		return 128 + 40*math.Sin(x/2.3+math.Sin(y/5)) + 40*math.Sin(y/2.9+2*math.Sin(x/7))
	}
	pix := make([]byte, width*height)
	for i := range pix {
		x, y := float64(i%width), float64(i/width)
		if f.mirrored {
			x = width - 1 - x
		}
		if inside := x - 24 - f.square*float64(n); inside >= 0 && inside < 32 && y >= 32 && y < 64 {
			pix[i] = byte(texture(y+50, inside))
		} else {
			pix[i] = byte(texture(x-f.wall*float64(n), y))
		}
	}
	return pix
}

func (f film) follow(t *testing.T, helper *cv.Helper, o track.Options) *track.Batch {
	t.Helper()
	tracker, out := New(helper, width, height, o), new(track.Batch)
	for n := range Frames + 3 {
		if err := tracker.Step(t.Context(), f.frame(n), time.Duration(n)*time.Second/rate, out); err != nil {
			t.Fatal(err)
		}
		if n < Frames && len(out.Trajectories) > 0 {
			t.Fatalf("a trajectory ended at frame %d", n)
		}
	}
	return out
}

// upper returns the upper decile of a velocity, in pixels a frame. The wall beside the square gets some of its flow.
func upper(b *track.Batch, of func(track.Trajectory) float32) float64 {
	var values []float64
	for _, t := range b.Trajectories {
		values = append(values, float64(of(t))*height/rate)
	}
	return stat.Quantile(0.9, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

func meanRow(b *track.Batch) []float32 {
	mean := make([]float32, describe.Width)
	for i := range b.Trajectories {
		simd.AddScaled(mean, b.Row(i), 1/float32(len(b.Trajectories)))
	}
	return mean
}

func TestTracker(t *testing.T) {
	cvtest.Install(t)
	helper, err := cv.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer helper.Close()
	all := track.Options{Budget: 20000, Paths: true}
	plain := film{square: 2}.follow(t, helper, all)
	if len(plain.Trajectories) < 30 || len(plain.Paths[0]) != Frames {
		t.Fatalf("%d trajectories, with the paths %v", len(plain.Trajectories), plain.Paths)
	}

	t.Run("velocities are against the background", func(t *testing.T) {
		for want, b := range map[float64]*track.Batch{2: plain, 3.5: film{square: 2, wall: -1.5}.follow(t, helper, all)} {
			u, slope := upper(b, func(t track.Trajectory) float32 { return t.U }), upper(b, func(t track.Trajectory) float32 { return t.SlopeX })
			if math.Abs(u-want) > 0.4 || math.Abs(slope-want) > 0.4 {
				t.Errorf("velocity %.2f and slope %.2f, want %g", u, slope, want)
			}
		}
	})
	t.Run("a pan is no motion unless raw", func(t *testing.T) {
		pan := film{square: 1.5, wall: 1.5}
		steady, raw := len(pan.follow(t, helper, all).Trajectories), len(pan.follow(t, helper, track.Options{Budget: 20000, Raw: true}).Trajectories)
		if raw < 300 || steady*20 > raw {
			t.Errorf("%d trajectories when stabilised, and %d when not", steady, raw)
		}
	})
	t.Run("mirrored frames give reflected descriptors", func(t *testing.T) {
		// OpenCV's flow is not quite symmetric, so only the means agree.
		mean, mirrored := meanRow(plain), meanRow(film{square: 2, mirrored: true}.follow(t, helper, all))
		for _, kind := range describe.Kinds {
			gap := make([]float32, kind.Size)
			kind.Reflect(gap, kind.Of(mean))
			simd.AddScaled(gap, kind.Of(mirrored), -1)
			if share := math.Sqrt(float64(simd.Dot(gap, gap) / simd.Dot(kind.Of(mean), kind.Of(mean)))); share > 0.05 {
				t.Errorf("%s is off by %.0f%%", kind.Name, 100*share)
			}
		}
	})
	t.Run("the budget samples", func(t *testing.T) {
		few := film{square: 2}.follow(t, helper, track.Options{Budget: 10 * rate})
		if n := len(few.Trajectories); n == 0 || n > 40 || n >= len(plain.Trajectories) {
			t.Errorf("%d of %d trajectories in 3 frames, at 10 a frame", n, len(plain.Trajectories))
		}
	})
}
