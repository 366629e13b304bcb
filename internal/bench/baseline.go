package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/streamrec/streamrec/internal/cv"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

const (
	// baselineFactor is the cost of the original C++ dense trajectories in units of its optical flow.
	baselineFactor = 3
	// maxTimedFrames bounds the wait on a long video. Farnebäck's cost does not depend on what a frame shows.
	maxTimedFrames = 3000

	baselineWidth, baselineHeight = 320, 240
)

// Length is the extent of a video at its own frame rate.
type Length struct {
	Frames   int
	Duration time.Duration
}

// Measure returns the length of a video, which must have at least two frames.
func Measure(ctx context.Context, path string) (Length, error) {
	var l Length
	err := eachFrame(ctx, path, video.Options{Height: video.MinHeight, Rate: video.MaxRate}, func(f *stream.Frame) error {
		l.Frames, l.Duration = l.Frames+1, f.Offset
		return nil
	})
	if err != nil {
		return l, err
	}
	if l.Frames < 2 {
		return l, fmt.Errorf("%s: too short to measure: it has one frame", path)
	}
	l.Duration += l.Duration / time.Duration(l.Frames-1) // The last frame lasts too.
	return l, nil
}

// farneback returns the cost of OpenCV's flow between all of a video's frames,
// at 320×240 on one thread. Those past maxTimedFrames count at the mean of the others.
func farneback(ctx context.Context, path string, l Length) (time.Duration, error) {
	helper, err := cv.Start()
	if err != nil {
		return 0, err
	}
	defer helper.Close()

	o := video.Options{Height: baselineHeight, Rate: video.MaxRate}
	if l.Frames > maxTimedFrames {
		o.End = l.Duration / time.Duration(l.Frames) * maxTimedFrames
	}
	var (
		scaler   video.Scaler
		previous cv.Picture
		cost     time.Duration
		pairs    int
	)
	err = eachFrame(ctx, path, o, func(f *stream.Frame) error {
		scaled := stream.Frame{Width: baselineWidth, Height: baselineHeight, Pix: make([]byte, baselineWidth*baselineHeight)}
		scaler.Scale(&scaled, f)
		from, to := previous, cv.Picture{Width: scaled.Width, Height: scaled.Height, Pix: scaled.Pix}
		if previous = to; from.Pix == nil {
			return nil
		}
		one, err := helper.TimeBaseline(ctx, from, to)
		cost, pairs = cost+one, pairs+1
		return err
	})
	return cost / time.Duration(max(pairs, 1)) * time.Duration(l.Frames-1), err
}
