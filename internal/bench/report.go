package bench

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"text/tabwriter"

	"github.com/streamrec/streamrec/graph"
)

// usableShare of the cores counts towards the number of cameras. The rest is for the network and for busier moments.
const usableShare = 0.7

// Job is one video to measure.
type Job struct {
	Video  string
	Length Length
	// Command analyses the video in a process of its own, and Pipeline does the same in this one.
	Command  []string
	Pipeline *graph.Pipeline
	// Runs is how often Command is run.
	Runs     int
	Baseline bool
}

// Report is what "streamrec bench" prints. Its JSON form is public: see docs/sizing.md.
type Report struct {
	Cores  int      `json:"cores"`
	Videos []Result `json:"videos"`
}

// Result holds one video's costs, in seconds.
type Result struct {
	Video    string  `json:"video"`
	Frames   int     `json:"frames"`
	Duration float64 `json:"duration"`
	CPU      float64 `json:"cpu"`
	Decoding float64 `json:"decoding"`
	// Stages are in elapsed time, from a further run.
	Stages  []Stage `json:"stages"`
	Cameras int     `json:"cameras"`
	// Baseline and Ratio are nil where NoBaseline gives the reason.
	Baseline   *float64 `json:"baseline"`
	Ratio      *float64 `json:"ratio"`
	NoBaseline string   `json:"no_baseline,omitempty"`
}

// Stage is the time in one stage.
type Stage struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// NewReport returns a report without videos.
func NewReport() *Report {
	// Unlike NumCPU, GOMAXPROCS heeds a container's limit.
	return &Report{Cores: runtime.GOMAXPROCS(0)}
}

// Add measures a job. A baseline that cannot be timed is left out, with the reason.
func (r *Report) Add(ctx context.Context, job Job) error {
	cpu, err := run(ctx, job.Runs, job.Command)
	if err != nil {
		return err
	}
	decoding, err := decode(ctx, job.Video, job.Pipeline)
	if err != nil {
		return err
	}
	result := Result{
		Video: job.Video, Frames: job.Length.Frames, Duration: job.Length.Duration.Seconds(),
		CPU: cpu.Seconds(), Decoding: decoding.Seconds(),
	}
	result.Cameras = int(usableShare * float64(r.Cores) * result.Duration / result.CPU)
	if result.Stages, err = timeStages(ctx, job.Pipeline); err != nil {
		return err
	}
	if !job.Baseline {
		result.NoBaseline = "it was not asked for"
	} else if flow, err := farneback(ctx, job.Video, job.Length); err != nil {
		result.NoBaseline = err.Error()
	} else {
		result.Baseline = new(baselineFactor * flow.Seconds())
		result.Ratio = new(*result.Baseline / result.CPU)
	}
	r.Videos = append(r.Videos, result)
	return ctx.Err()
}

// Print writes the report for people.
func (r *Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, v := range r.Videos {
		row := func(name string, seconds float64) {
			fmt.Fprintf(table, "  %s\t%7.3f\t%8.3f\n", name, seconds, 1000*seconds/float64(v.Frames))
		}
		fmt.Fprintf(table, "%s: %d frames, %.1f s\n  \tseconds\tms/frame\n", filepath.Base(v.Video), v.Frames, v.Duration)
		row("streamrec run, CPU in all", v.CPU)
		row("  decoding alone", v.Decoding)
		for _, stage := range v.Stages {
			row("  "+stage.Name+" (elapsed)", stage.Seconds)
		}
		if v.Ratio == nil {
			fmt.Fprintf(table, "  No baseline: %s.\n", v.NoBaseline)
		} else {
			row(fmt.Sprintf("baseline, %d × Farnebäck", baselineFactor), *v.Baseline)
			fmt.Fprintf(table, "  streamrec is %.1f× as fast as the baseline.\n", *v.Ratio)
		}
		fmt.Fprintf(table, "  This machine holds about %d such cameras, on %.0f%% of %d cores.\n\n", v.Cameras, 100*usableShare, r.Cores)
	}
	return table.Flush()
}
