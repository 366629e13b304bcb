package main

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/stages"
)

const dataHelp = `DATA is a folder with one subfolder of clips for each label, or a CSV with the
columns path and label, and optionally group, fold, start and end.`

// experimentFlags are those that train and eval share.
type experimentFlags struct {
	pipeline, preset, flip string
	// splits is eval's alone.
	splits      string
	descriptors []string
	parts       bool
	seed        uint64
}

func (f *experimentFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.pipeline, "config", "c", "", "take the stages' settings from this pipeline `file`")
	flags.StringVar(&f.preset, "preset", "fast", "the set of defaults: fast, or reference for improved dense trajectories as published")
	flags.StringVar(&f.flip, "flip", "flow", fmt.Sprint("how to make left and right alike, one of ", flip.Methods))
	flags.StringSliceVar(&f.descriptors, "descriptors", nil, "use only these descriptors, as in hof,mbhx,mbhy")
	flags.BoolVar(&f.parts, "parts", true, "weigh motion parts, and score groups of people separately")
	flags.Uint64Var(&f.seed, "seed", 1, "equal seeds give equal results")
}

func (f *experimentFlags) open(cmd *cobra.Command, data string) (*experiment.Experiment, error) {
	if _, ok := stages.Presets[f.preset]; !ok {
		return nil, usageError{fmt.Errorf("there is no preset %q: choose fast or reference", f.preset)}
	}
	read := dataset.Read
	if f.splits != "" {
		read = func(videos string) (*dataset.Set, error) { return dataset.ReadSplits(videos, f.splits) }
	}
	set, err := read(data)
	if err != nil {
		return nil, err
	}
	if len(set.Ignored) > 0 {
		slog.Warn("some files are not taken for clips", "count", len(set.Ignored), "first", set.Ignored[0])
	}
	return &experiment.Experiment{Set: set, Seed: f.seed, Progress: showProgress, Pipeline: f.loader(cmd, nil)}, nil
}

// loader gives the pipeline with the flags laid over it, and a variant's settings over those.
func (f *experimentFlags) loader(cmd *cobra.Command, variant map[string]string) experiment.Loader {
	settings := map[string]string{}
	for flag, value := range map[string]string{"flip": f.flip, "parts": strconv.FormatBool(f.parts), "descriptors": strings.Join(f.descriptors, "+")} {
		if cmd.Flags().Changed(flag) {
			override(settings, flag, value)
		}
	}
	maps.Copy(settings, variant)
	return func(m *graph.Model) (*graph.Pipeline, error) {
		return streamrec.Load(f.pipeline, graph.Options{Model: m, NoModel: m == nil, Set: settings, Preset: stages.Presets[f.preset]})
	}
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
