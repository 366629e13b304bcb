package track_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/track"
)

const width, height = synthetic.DefaultWidth, synthetic.DefaultHeight

var options = track.Options{Length: 800 * time.Millisecond, Budget: 400}

// follow tracks three seconds of a video at a frame rate.
func follow(rate int, frame func(seconds float64) []byte) *track.Batch {
	tracker, batch := track.New(width, height, options), new(track.Batch)
	for i := range 3 * rate {
		tracker.Step(frame(float64(i)/float64(rate)), time.Duration(i)*time.Second/time.Duration(rate), batch)
	}
	return batch
}

func texture(x, y float64) byte {
	return byte(128 + 45*math.Sin(x/5+2*math.Sin(y/13)) + 45*math.Sin(y/4+2*math.Sin(x/11)))
}

var pattern = func() (pix [2 * height][width]byte) {
	for i := range 2 * height * width {
		pix[i/width][i%width] = texture(float64(i%width), float64(i/width))
	}
	return pix
}()

// sliding draws a square that moves right by a quarter of the frame's height in a second.
func sliding(seconds float64) (pix []byte) {
	for y, row := range pattern[:height] {
		if y >= 80 && y < 160 {
			copy(row[20+int(math.Round(60*seconds)):][:80], pattern[height+y][:])
		}
		pix = append(pix, row[:]...)
	}
	return pix
}

func medianSpeed(b *track.Batch) float32 {
	var speeds []float32
	for _, t := range b.Trajectories {
		speeds = append(speeds, t.U)
	}
	slices.Sort(speeds)
	return speeds[len(speeds)/2]
}

func TestMirroredFramesGiveMirroredDescriptors(t *testing.T) {
	// Rounding differs between the two sides, and can tip a trajectory over a threshold or into the next cell.
	const tolerance, leastShare = 0.01, 0.97
	var plain, mirrored track.Batch
	a, b := track.New(width, height, options), track.New(width, height, options)
	for at, pix := range synthetic.Clip("fight", 3).Frames() {
		a.Step(pix, at, &plain)
		for row := range slices.Chunk(pix, width) {
			slices.Reverse(row)
		}
		b.Step(pix, at, &mirrored)
	}
	matched, want := 0, make([]float32, describe.Width)
	for i, p := range plain.Trajectories {
		j := slices.IndexFunc(mirrored.Trajectories, func(m track.Trajectory) bool { return simd.Abs(m.X+p.X)+simd.Abs(m.Y-p.Y) < 1e-4 })
		for _, kind := range describe.Kinds {
			kind.Reflect(kind.Of(want), kind.Of(plain.Row(i)))
		}
		if j >= 0 && p.FlowX*mirrored.Trajectories[j].FlowX < 0 &&
			slices.EqualFunc(want, mirrored.Row(j), func(x, y float32) bool { return simd.Abs(x-y) < tolerance }) {
			matched++
		}
	}
	if n := max(len(plain.Trajectories), len(mirrored.Trajectories)); n < 200 || float64(matched) < leastShare*float64(n) {
		t.Errorf("%d of %d trajectories match", matched, n)
	}
}

func TestSpeedDoesNotDependOnTheFrameRate(t *testing.T) {
	for _, rate := range []int{10, 15, 30} {
		b := follow(rate, sliding)
		if n, most := len(b.Trajectories), 3*options.Budget; n < 300 || n > most {
			t.Fatalf("%d fps: %d trajectories, want 300 to %d", rate, n, most)
		}
		if speed := medianSpeed(b); simd.Abs(speed-0.25) > 0.025 {
			t.Errorf("%d fps: %g heights a second, want 0.25", rate, speed)
		}
	}
}

func TestRepeatedFramesAreSkipped(t *testing.T) {
	plain := follow(10, sliding)
	repeated := follow(20, func(seconds float64) []byte { return sliding(math.Floor(seconds*10+1e-6) / 10) })
	if !slices.Equal(plain.Descriptors, repeated.Descriptors) {
		t.Errorf("%d trajectories without repeats, and %d different ones with", len(plain.Trajectories), len(repeated.Trajectories))
	}
}

func TestShakingAndFlickerGiveNoTrajectories(t *testing.T) {
	const wider = width + 32
	var room []byte
	for _, room = range (synthetic.Scene{Seed: 1, Width: wider, Height: height + 32, Duration: time.Second}).Frames() {
		break
	}
	b := follow(15, func(seconds float64) []byte {
		pix, corner := make([]byte, width*height), int(16+5*math.Sin(11*seconds))+wider*int(16+4*math.Sin(17*seconds))
		light := int(12 * math.Sin(9*seconds))
		for i := range pix {
			pix[i] = byte(min(max(int(room[corner+i/width*wider+i%width])+light, 0), 255))
		}
		return pix
	})
	if len(b.Trajectories) > 0 {
		t.Errorf("%d trajectories", len(b.Trajectories))
	}
}

func TestResetDropsTheTrajectoriesUnderWay(t *testing.T) {
	tracker, batch := track.New(width, height, options), new(track.Batch)
	for i := range 30 {
		if i%10 == 0 { // sooner than any trajectory ends
			tracker.Reset()
		}
		tracker.Step(sliding(float64(i)/15), time.Duration(i)*time.Second/15, batch)
	}
	if len(batch.Trajectories) > 0 {
		t.Errorf("%d trajectories cross a reset", len(batch.Trajectories))
	}
}

func TestAFrameAllocatesNothing(t *testing.T) {
	var frames [][]byte
	for _, pix := range synthetic.Clip("fight", 1).Frames() {
		frames = append(frames, pix)
	}
	tracker, batch, i := track.New(width, height, options), new(track.Batch), 0
	step := func() {
		batch.Reset()
		tracker.Step(frames[i%len(frames)], time.Duration(i)*time.Second/15, batch)
		i++
	}
	for range 2 * len(frames) {
		step()
	}
	if allocations := testing.AllocsPerRun(len(frames), step); allocations > 0 {
		t.Errorf("%g allocations a frame", allocations)
	}
}

// Stale flow, in the coarse levels too, would show as a difference.
func TestAnotherVideoLeavesNoTrace(t *testing.T) {
	var frames, others [][]byte
	for _, pix := range synthetic.Clip("fall", 1).Frames() {
		frames = append(frames, pix)
	}
	for _, pix := range synthetic.Crowd(2, time.Second).Frames() {
		others = append(others, pix)
	}
	run := func(between func(i int, at time.Duration)) *track.Batch {
		tracker, batch := track.New(width, height, options), new(track.Batch)
		for i, pix := range frames {
			at := time.Duration(i) * time.Second / 15
			tracker.Step(pix, at, batch)
			between(i, at)
		}
		return batch
	}
	alone, other := run(func(int, time.Duration) {}), track.New(width, height, options)
	shared := run(func(i int, at time.Duration) { other.Step(others[i%len(others)], at, new(track.Batch)) })
	if len(alone.Trajectories) == 0 || !slices.Equal(alone.Trajectories, shared.Trajectories) || !slices.Equal(alone.Descriptors, shared.Descriptors) {
		t.Errorf("%d trajectories alone and %d in turn with another video, or their values differ", len(alone.Trajectories), len(shared.Trajectories))
	}
}

func TestTheSmallestFrameWorks(t *testing.T) {
	tracker, batch := track.New(16, 32, options), new(track.Batch)
	for i := range 30 {
		tracker.Step(sliding(float64(i) / 15)[100*width:][:16*32], time.Duration(i)*time.Second/15, batch)
	}
	if slices.ContainsFunc(batch.Descriptors, func(x float32) bool { return math.IsNaN(float64(x)) }) {
		t.Error("a descriptor is not a number")
	}
}

// BenchmarkCamerasInTurn shows what it costs that many cameras' state does not fit the caches.
func BenchmarkCamerasInTurn(b *testing.B) {
	var frames [][]byte
	for _, pix := range synthetic.Crowd(1, 4*time.Second).Frames() {
		frames = append(frames, pix)
	}
	for _, cameras := range []int{1, 64} {
		b.Run(fmt.Sprint(cameras), func(b *testing.B) {
			trackers, batch := make([]*track.Tracker, cameras), new(track.Batch)
			for i := range trackers {
				trackers[i] = track.New(width, height, options)
			}
			for i := 0; b.Loop(); i++ {
				camera, step := i%cameras, i/cameras
				batch.Reset()
				trackers[camera].Step(frames[(step+camera)%len(frames)], time.Duration(step)*time.Second/15, batch)
			}
		})
	}
}
