package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
)

func init() { commands = append(commands, newGraphCommand) }

func newGraphCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "graph [FILE]",
		Short: "Print a pipeline as a Mermaid flowchart",
		Long: `Print a pipeline's sources, stages and sinks as a Mermaid flowchart.
FILE defaults to ./pipeline.yaml, or else to the built-in pipeline.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := streamrec.Load(path, graph.Options{NoModel: true})
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), p.Mermaid())
			return err
		},
	}
	takePipeline(cmd, &path)
	return cmd
}
