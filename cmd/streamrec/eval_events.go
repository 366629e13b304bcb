package main

import (
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/experiment"
)

// evalEvents is eval --events.
func evalEvents(cmd *cobra.Command, e *experiment.Experiment, pipeline, modelPath, camera string, asJSON bool) error {
	p, err := streamrec.Load(pipeline, graph.Options{ModelPath: modelPath})
	if err != nil {
		return err
	}
	if camera != "" {
		if err := p.CheckCamera(camera); err != nil {
			return usageError{err}
		}
	}
	report, err := e.TestEvents(cmd.Context(), p, camera)
	if err != nil {
		return err
	}
	return printReport(cmd.OutOrStdout(), report, asJSON)
}
