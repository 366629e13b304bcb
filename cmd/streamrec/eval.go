package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/model"
)

func init() { commands = append(commands, newEval) }

func newEval() *cobra.Command {
	var (
		flags          experimentFlags
		modelPath      string
		folds          int
		mirror, asJSON bool
		events         bool
		camera         string
	)
	cmd := &cobra.Command{
		Use:   "eval DATA",
		Short: "Measure accuracy, by cross-validation or of a model",
		Long:  "Measure accuracy, by cross-validation or of a model.\n\n" + dataHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if camera != "" && !events {
				return usageError{errors.New("--camera goes with --events")}
			}
			e, err := flags.open(cmd, args[0])
			if err != nil {
				return err
			}
			e.Mirror = mirror
			if events {
				return evalEvents(cmd, e, flags.pipeline, modelPath, camera, asJSON)
			}
			var report *experiment.Report
			var m *model.Model
			if modelPath == "" {
				report, err = e.CrossValidate(cmd.Context(), folds)
			} else if m, err = model.Load(modelPath); err == nil {
				report, err = e.Test(cmd.Context(), m)
			}
			if err != nil {
				return err
			}
			return printReport(cmd.OutOrStdout(), report, asJSON)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&modelPath, "model", "", "test this model `file` on every clip, and train none")
	cmd.Flags().IntVar(&folds, "folds", dataset.DefaultFolds, "the number of folds, for data that brings none")
	cmd.Flags().BoolVar(&mirror, "mirror", false, "mirror the test clips, but not the training clips")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, with each clip's prediction")
	cmd.Flags().BoolVar(&events, "events", false, "play each video whole, and report event recall, false alarms an hour and delay")
	cmd.Flags().StringVar(&camera, "camera", "", "with --events, take the settings of the camera with this `name`")
	for _, training := range []string{"folds", "preset", "flip", "parts"} {
		cmd.MarkFlagsMutuallyExclusive("events", training)
	}
	return cmd
}
