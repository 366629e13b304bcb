package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
)

func init() { commands = append(commands, newCalibrateCommand) }

type calibrateFlags struct {
	pipeline, model, actions, output string
	perDay                           float64
	json                             bool
}

func newCalibrateCommand() *cobra.Command {
	var f calibrateFlags
	cmd := &cobra.Command{
		Use:   "calibrate [CAMERA=]FOOTAGE...",
		Short: "Choose each camera's thresholds from ordinary footage",
		Long: `Choose thresholds at which each camera raises no more false alarms than you tolerate.

FOOTAGE is a video, or a folder of videos, from one camera, in which nothing happens
that should raise an event. Without CAMERA=, the file or folder is named after its camera.`,
		Example: "  streamrec calibrate footage/lobby yard=monday.mp4 --per-day 2 --actions clips -o calibrated.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE:    f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.pipeline, "config", "c", "", "the pipeline `file` (default: ./pipeline.yaml, or else the built-in one)")
	flags.StringVar(&f.model, "model", "", "the model `file` for every camera (default: the pipeline's, or the starter model)")
	flags.Float64Var(&f.perDay, "per-day", 1, "the `number` of false alarms a day that each camera may raise")
	flags.StringVar(&f.actions, "actions", "", "measure recall on this `DATA`: labelled clips that the model was not trained on")
	flags.StringVarP(&f.output, "output", "o", "", "write a copy of the pipeline with the thresholds to this new `file`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return cmd
}

func (f *calibrateFlags) run(cmd *cobra.Command, args []string) error {
	if !(f.perDay > 0) || math.IsInf(f.perDay, 0) {
		return usageError{errors.New("--per-day must be a number above 0: no footage can show that there will never be a false alarm")}
	}
	f.pipeline = cmp.Or(f.pipeline, findLocalPipeline())
	p, err := streamrec.Load(f.pipeline, graph.Options{ModelPath: f.model})
	if err != nil {
		return err
	}
	footage, err := readFootage(p, args)
	if err != nil {
		return err
	}
	var actions *dataset.Set
	if f.actions == "" {
		slog.Warn("without --actions, the recall that the thresholds cost is unknown")
	} else if actions, err = dataset.Read(f.actions); err != nil {
		return err
	}
	text, out, err := f.openOutput()
	if err != nil {
		return err
	}
	defer out.discard()

	e := experiment.Experiment{Set: footage, Progress: showProgress, Pipeline: func(m *graph.Model) (*graph.Pipeline, error) {
		return streamrec.Load("", graph.Options{Model: m})
	}}
	c, err := e.Calibrate(cmd.Context(), p, f.perDay, actions)
	if err != nil {
		return err
	}
	if err := printReport(cmd.OutOrStdout(), c, f.json); err != nil || f.json && f.output == "" {
		return err
	}
	if text, err = c.Apply(text); err != nil {
		return fmt.Errorf("%s: %w", f.pipeline, err)
	}
	if f.output != "" {
		if _, err := graph.Parse(f.output, text, graph.Options{Base: streamrec.DefaultPipeline, ModelPath: f.model}); err != nil {
			return err
		}
		return out.commit(text)
	}
	if text != "" {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "\n# Add this to the pipeline, or let -o write a copy with it.\n%s", text)
	}
	return err
}

// openOutput returns the text that the thresholds go into, and its file if there is to be one.
func (f *calibrateFlags) openOutput() (text string, out newFile, err error) {
	switch {
	case f.output == "":
		return "", out, nil
	case f.pipeline == "":
		out, err = createNew(f.output, 0o644)
		return streamrec.DefaultPipeline, out, err
	}
	from, _ := os.Stat(filepath.Dir(f.pipeline))
	if to, _ := os.Stat(filepath.Dir(f.output)); !os.SameFile(from, to) {
		return "", out, usageError{fmt.Errorf("%s must be in the folder of %s, where the pipeline's relative paths start", f.output, f.pipeline)}
	}
	info, err := os.Stat(f.pipeline)
	if err == nil {
		text, err = config.ReadFile(f.pipeline)
	}
	if err == nil {
		// The copy holds any password that the original does.
		out, err = createNew(f.output, info.Mode().Perm())
	}
	return text, out, err
}

func readFootage(p *graph.Pipeline, args []string) (*dataset.Set, error) {
	set := new(dataset.Set)
	var faults []error
	for _, arg := range args {
		camera, path, named := strings.Cut(arg, "=")
		switch info, err := os.Stat(arg); {
		case strings.Contains(arg, "://"):
			return nil, usageError{fmt.Errorf("%s: footage must be a recorded file or a folder", config.URL(arg))}
		case err == nil && info.IsDir():
			whole, _ := filepath.Abs(arg)
			camera, path = filepath.Base(whole), arg
		case err == nil || !named:
			camera, path = graph.CameraName(arg), arg
		}
		if err := p.CheckCamera(camera); err != nil {
			return nil, usageError{fmt.Errorf("%s: %w; write CAMERA=FOOTAGE to name it", path, err)}
		}
		faults = append(faults, set.AddFootage(camera, path))
	}
	return set, errors.Join(faults...)
}
