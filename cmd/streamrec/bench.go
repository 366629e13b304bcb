package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/bench"
	"github.com/streamrec/streamrec/internal/synthetic"
)

// benchClipLength is long enough for start-up to be a small part of a run.
const benchClipLength = time.Minute

func init() { commands = append(commands, newBenchCommand) }

type benchFlags struct {
	model          string
	runs           int
	baseline, json bool
}

func newBenchCommand() *cobra.Command {
	var b benchFlags
	cmd := &cobra.Command{
		Use:   "bench [VIDEO...]",
		Short: "Measure how many cameras this machine holds",
		Long: `Measure the CPU time of "streamrec run VIDEO", decoder included, and say how many
such cameras this machine holds. A minute from one of your own cameras at a busy
time gives the best answer. Without a VIDEO, a synthetic crowd is measured.

The baseline stands for the original C++ dense trajectories. It is 3 times the
cost of OpenCV's Farnebäck flow on every frame, at 320×240 on one thread.`,
		RunE: func(cmd *cobra.Command, videos []string) error {
			if b.runs < 1 {
				return usageError{errors.New("--runs must be at least 1")}
			}
			if len(videos) == 0 {
				dir, err := os.MkdirTemp("", "streamrec-bench-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(dir)
				videos = []string{filepath.Join(dir, "synthetic-crowd.mp4")}
				if err := synthetic.Crowd(1, benchClipLength).WriteVideo(cmd.Context(), videos[0]); err != nil {
					return err
				}
			}
			report, err := b.measure(cmd.Context(), videos)
			if err != nil {
				return err
			}
			return printReport(cmd.OutOrStdout(), report, b.json)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&b.model, "model", "", "the model `file` (default: the starter model)")
	flags.IntVar(&b.runs, "runs", 3, "take the median of this `number` of runs")
	flags.BoolVar(&b.baseline, "baseline", true, "time the baseline too, which takes most of the wait")
	flags.BoolVar(&b.json, "json", false, "print one JSON object")
	return cmd
}

func (b benchFlags) measure(ctx context.Context, videos []string) (*bench.Report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A mistake in the last input should not cost the wait for the others.
	jobs := make([]bench.Job, len(videos))
	for i, path := range videos {
		job := &jobs[i]
		job.Video, job.Runs, job.Baseline = path, b.runs, b.baseline
		job.Command = []string{self, "run", "--model", b.model, "--", path}
		if job.Length, err = bench.Measure(ctx, path); err != nil {
			return nil, err
		}
		// A site's own pipeline would send these events to its real sinks. Its model brings the settings that matter.
		options := graph.Options{Inputs: []string{path}, ModelPath: b.model, Log: slog.New(slog.DiscardHandler)}
		if job.Pipeline, err = streamrec.Load("", options); err != nil {
			return nil, err
		}
	}
	report := bench.NewReport()
	for _, job := range jobs {
		slog.Info("measuring", "video", job.Video)
		if err := report.Add(ctx, job); err != nil {
			return nil, err
		}
	}
	return report, nil
}
