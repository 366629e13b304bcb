// Command loadtest drives a real streamrec process with RTSP test cameras on
// loopback, prints what it measures, and fails if a target is missed.
// docs/sizing.md describes the tests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/testcam"
	"github.com/streamrec/streamrec/internal/video"
)

// trial is one test's settings and results.
type trial struct {
	report
	binary, model string
	// dir holds what the test writes, and is removed afterwards.
	dir      string
	duration time.Duration
	cameras  int
	size     string
	encoding testcam.Encoding
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root := &cobra.Command{Use: "loadtest", Short: "Test streamrec under load", SilenceUsage: true}
	root.AddCommand(newDelayCommand(), newSoakCommand(), newOverloadCommand(), newCapacityCommand())
	err := root.ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

// command gives a test the flags that all share, with t's fields as their defaults.
func (t *trial) command(name, short string, run func(context.Context) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) (err error) {
		t.out = cmd.OutOrStdout()
		if err := t.check(); err != nil {
			return err
		}
		if t.dir, err = os.MkdirTemp("", "streamrec-load-"); err != nil {
			return err
		}
		defer os.RemoveAll(t.dir)
		if err := run(cmd.Context()); err != nil {
			return err
		}
		return t.verdict()
	}}
	flags := cmd.Flags()
	flags.StringVar(&t.binary, "streamrec", filepath.Join("bin", "streamrec"), "the `program` to test")
	flags.StringVar(&t.model, "model", "", "a model `file` (default: one trained on synthetic clips; for capacity, the starter)")
	flags.DurationVar(&t.duration, "duration", time.Minute, "how long to measure")
	flags.StringVar(&t.size, "size", t.size, "the cameras' frame `size`")
	flags.StringVar((*string)(&t.encoding.Codec), "codec", string(video.H264), "h264, hevc or mjpeg")
	flags.IntVar(&t.encoding.Rate, "rate", t.encoding.Rate, "the cameras' frames a second")
	return cmd
}

func (t *trial) check() error {
	e := &t.encoding
	if _, err := fmt.Sscanf(t.size, "%dx%d", &e.Width, &e.Height); err != nil || min(e.Width, e.Height) < 16 {
		return fmt.Errorf("--size is %q, not a size like 320x240", t.size)
	}
	if e.Codec != video.H264 && e.Codec != video.H265 && e.Codec != video.MJPEG {
		return fmt.Errorf("--codec is %q, not h264, hevc or mjpeg", e.Codec)
	}
	if t.duration <= 0 || e.Rate <= 0 || t.cameras < 0 {
		return errors.New("the duration, the rate and the number of cameras must be positive")
	}
	return nil
}

// describe names the load, for a heading.
func (t *trial) describe() string {
	return fmt.Sprintf("%s %s at %d fps", t.size, t.encoding.Codec, t.encoding.Rate)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
