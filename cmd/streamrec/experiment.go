package main

import (
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/stages"
)

const dataHelp = `DATA is a folder with one subfolder of clips for each label, or a CSV with the
columns path and label, and optionally group, fold, start and end.`

// experimentFlags are those that train and eval share.
type experimentFlags struct {
	pipeline, preset, flip string
	parts                  bool
	seed                   uint64
}

func (f *experimentFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.pipeline, "config", "c", "", "take the stages' settings from this pipeline `file`")
	flags.StringVar(&f.preset, "preset", "fast", "the set of defaults: fast, or reference for improved dense trajectories as published")
	flags.StringVar(&f.flip, "flip", "flow", "how to make left and right alike: flow or none")
	flags.BoolVar(&f.parts, "parts", true, "weigh motion parts, and score groups of people separately")
	flags.Uint64Var(&f.seed, "seed", 1, "equal seeds give equal results")
}

func (f *experimentFlags) open(cmd *cobra.Command, data string) (*experiment.Experiment, error) {
	preset, ok := stages.Presets[f.preset]
	if !ok {
		return nil, usageError{fmt.Errorf("there is no preset %q: choose fast or reference", f.preset)}
	}
	overrides := map[string]string{}
	if cmd.Flags().Changed("flip") {
		overrides["flip.method"] = strconv.Quote(f.flip)
	}
	if cmd.Flags().Changed("parts") {
		overrides["parts.weighted"], overrides["fisher.groups"] = strconv.FormatBool(f.parts), strconv.FormatBool(f.parts)
	}
	set, err := dataset.Read(data)
	if err != nil {
		return nil, err
	}
	if len(set.Ignored) > 0 {
		slog.Warn("some files are not taken for clips", "count", len(set.Ignored), "first", set.Ignored[0])
	}
	return &experiment.Experiment{
		Set: set, Seed: f.seed, Progress: showProgress,
		Pipeline: func(m *graph.Model) (*graph.Pipeline, error) {
			return streamrec.Load(f.pipeline, graph.Options{Model: m, NoModel: m == nil, Set: overrides, Preset: preset})
		},
	}, nil
}

// showProgress draws a bar on a terminal, and elsewhere writes a line for each phase.
func showProgress(phase string, steps int) (step func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		slog.Info(phase, "steps", steps)
		return func() {}
	}
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(phase), progressbar.OptionShowCount(),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) } // A bar that cannot be drawn is no reason to stop.
}
