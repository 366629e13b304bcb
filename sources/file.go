package sources

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

type fileSettings struct {
	Path config.Path `yaml:"path" doc:"A video file in any format that ffmpeg reads." is:"required"`
	Loop bool        `yaml:"loop" doc:"Play the file at its own pace, over and over, as a live camera. Otherwise it is read once, as fast as possible."`
}

func init() {
	graph.Register(graph.Source[fileSettings]{
		Type: "file",
		Doc:  "Reads a video file.",
		Input: func(input string, s *fileSettings) bool {
			s.Path = config.Path(input)
			return !strings.Contains(input, "://") && !strings.HasPrefix(input, "/dev/v")
		},
		Live: func(s fileSettings) bool { return s.Loop },
		New: func(s fileSettings, feed *graph.Feed) (func(context.Context) error, error) {
			return func(ctx context.Context) error {
				lane, err := feed.Open(feed.Name)
				if err != nil {
					return err
				}
				if s.Loop {
					return loopFile(ctx, lane, string(s.Path))
				}
				began := time.Now()
				return readFile(ctx, lane, string(s.Path), true, func(f *stream.Frame) error {
					f.Time = began.Add(f.Offset)
					return lane.Push(f)
				})
			}, nil
		},
	})
}

// readFile lends each of a file's frames to push. With report set, it logs what was wrong with the file.
func readFile(ctx context.Context, lane *graph.Lane, path string, report bool, push func(*stream.Frame) error) error {
	r, err := video.Open(ctx, path, wanted(lane))
	if err != nil {
		return err
	}
	defer r.Close()
	if err := pump(r.Read, push); !errors.Is(err, io.EOF) {
		return err
	}
	switch faults := r.Faults(); {
	case !report:
	case r.Frames() == 1:
		lane.Log().Warn("the video is too short to show an action: it has one frame", "file", path)
	case faults != "":
		lane.Log().Warn("read past faults in the video", "file", path, "faults", faults)
	}
	return nil
}

// loopFile plays a file for ever. Only a file that never played is an error, and not a camera that is offline.
func loopFile(ctx context.Context, lane *graph.Lane, path string) error {
	var (
		offsets resumedOffsets
		played  bool
	)
	pass := func(ctx context.Context) error {
		var pacer video.Pacer
		offsets.restart()
		return readFile(ctx, lane, path, !played, func(f *stream.Frame) (err error) {
			if f.Time, err = pacer.Wait(ctx, f.Offset); err != nil {
				return err
			}
			played = true
			offsets.place(f)
			return lane.Push(f)
		})
	}
	if err := pass(ctx); !played {
		return err
	}
	return keepConnected(ctx, lane, func(ctx context.Context) error {
		// The ticker keeps a very short file from starting ffmpeg without pause.
		for least := time.Tick(time.Second); ; {
			if err := pass(ctx); err != nil {
				return err
			}
			select {
			case <-least:
			case <-ctx.Done():
			}
		}
	})
}
