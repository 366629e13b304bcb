package main

import (
	"encoding/json"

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
	)
	cmd := &cobra.Command{
		Use:   "eval DATA",
		Short: "Measure accuracy, by cross-validation or of a model",
		Long:  "Measure accuracy, by cross-validation or of a model.\n\n" + dataHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := flags.open(cmd, args[0])
			if err != nil {
				return err
			}
			e.Mirror = mirror
			var report *experiment.Report
			var m *model.Model
			if modelPath == "" {
				report, err = e.CrossValidate(cmd.Context(), folds)
			} else if m, err = model.Load(modelPath); err == nil {
				report, err = e.Test(cmd.Context(), m)
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			return report.Print(cmd.OutOrStdout())
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&modelPath, "model", "", "test this model `file` on every clip, and train none")
	cmd.Flags().IntVar(&folds, "folds", dataset.DefaultFolds, "the number of folds, for data that brings none")
	cmd.Flags().BoolVar(&mirror, "mirror", false, "mirror the test clips, but not the training clips")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, with each clip's prediction")
	return cmd
}
