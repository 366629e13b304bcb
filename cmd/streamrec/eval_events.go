package main

import (
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/experiment"
)

// measureEvents is eval --events.
func (f *evalFlags) measureEvents(cmd *cobra.Command, e *experiment.Experiment) error {
	p, err := streamrec.Load(f.pipeline, graph.Options{ModelPath: f.model})
	if err != nil {
		return err
	}
	if f.camera != "" {
		if err := p.CheckCamera(f.camera); err != nil {
			return usageError{err}
		}
	}
	report, err := e.TestEvents(cmd.Context(), p, f.camera)
	if err != nil {
		return err
	}
	return printReport(cmd.OutOrStdout(), report, f.json)
}
