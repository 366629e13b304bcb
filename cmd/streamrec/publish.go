package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/framemsg"
	"github.com/streamrec/streamrec/internal/video"
	"github.com/streamrec/streamrec/stream"
)

func init() { commands = append(commands, newPublishCommand) }

func newPublishCommand() *cobra.Command {
	var (
		server    remote
		options   video.Options
		publisher framemsg.Publisher
	)
	cmd := &cobra.Command{
		Use:   "publish VIDEO",
		Short: "Send a video's frames to NATS",
		Long: `Send a video's frames to streamrec.frames.CAMERA, as grey JPEG images at the video's own pace.

With --raw --fast, "streamrec run" gives exactly the scores that it gives for the file.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := options.Check(); err != nil {
				return usageError{err}
			}
			path := args[0]
			publisher.Camera = cmp.Or(publisher.Camera, graph.CameraName(path))
			r, err := video.Open(cmd.Context(), path, options)
			if err != nil {
				return err
			}
			defer r.Close()
			if publisher.Conn, err = server.dial(); err != nil {
				return err
			}
			defer publisher.Conn.Close()
			return publishVideo(cmd.Context(), r, &publisher)
		},
	}
	flags := cmd.Flags()
	server.addFlags(cmd)
	flags.StringVar(&publisher.Camera, "camera", "", "the camera's `name` (default: the file's)")
	flags.BoolVar(&publisher.Raw, "raw", false, "send raw grey pixels, not JPEG")
	flags.BoolVar(&publisher.Confirm, "fast", false, "send as fast as the receiver takes the frames, and lose none")
	flags.IntVar(&options.Height, "height", video.DefaultHeight, "scale frames to this many `pixels` high")
	flags.Float64Var(&options.Rate, "rate", video.DefaultRate, "send at most this many `frames` a second")
	return cmd
}

func publishVideo(ctx context.Context, r *video.Reader, publisher *framemsg.Publisher) error {
	err := publishFrames(ctx, r, publisher)
	switch {
	case ctx.Err() != nil:
		// The receiver should still hear that the stream is over, if it can be told at once.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w; lower --height, leave out --raw, or raise the limit", err)
	case !errors.Is(err, io.EOF):
		return err
	}
	if err := publisher.End(ctx); err != nil {
		return err
	}
	if faults := r.Faults(); faults != "" {
		slog.Warn("read past faults in the video", "faults", faults)
	}
	slog.Info("published", "subject", stream.FramesSubject(publisher.Camera), "frames", r.Frames())
	return nil
}

func publishFrames(ctx context.Context, r *video.Reader, publisher *framemsg.Publisher) error {
	var (
		f     stream.Frame
		pacer video.Pacer
	)
	for began := time.Now(); ; {
		if err := r.Read(&f); err != nil {
			return err
		}
		if !publisher.Confirm {
			if _, err := pacer.Wait(ctx, f.Offset); err != nil {
				return err
			}
		}
		f.Time = began.Add(f.Offset)
		if err := publisher.Publish(ctx, &f); err != nil {
			return err
		}
	}
}
