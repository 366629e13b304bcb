package main

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

// The cameras are small and slow, so that one machine holds them all.
const filmWidth, filmHeight, filmRate = 160, 120, 10

// film is a synthetic fight, which every camera plays over and over.
type film struct {
	clip   *testcam.Clip
	frames []stream.Frame
}

func shoot(ctx context.Context, dir string) (*film, error) {
	path, f := filepath.Join(dir, "fight.mp4"), new(film)
	err := synthetic.Story(1, synthetic.Fight).WriteVideo(ctx, path)
	if err != nil {
		return nil, err
	}
	if f.clip, err = testcam.Encode(ctx, testcam.Encoding{Path: path, Width: filmWidth, Height: filmHeight, Rate: filmRate}); err != nil {
		return nil, err
	}
	r, err := video.Open(ctx, path, video.Options{Height: filmHeight, Rate: filmRate})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for {
		var frame stream.Frame
		if err := r.Read(&frame); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, err
		}
		f.frames = append(f.frames, stream.Frame{Width: frame.Width, Height: frame.Height, Pix: slices.Clone(frame.Pix)})
	}
}

// publish is a camera that sends its frames on NATS, and drops those that it cannot.
func (f *film) publish(ctx context.Context, conn *nats.Conn, camera string) {
	publisher := framemsg.Publisher{Conn: conn, Camera: camera, Raw: true}
	for i := 0; ctx.Err() == nil; i++ {
		frame := &stream.Frame{Width: f.frames[0].Width, Height: f.frames[0].Height, Pix: f.frames[i%len(f.frames)].Pix}
		frame.Time = time.Now()
		_ = publisher.Publish(ctx, frame)
		sleep(ctx, time.Second/filmRate)
	}
}
