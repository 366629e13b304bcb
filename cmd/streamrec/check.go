package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
)

func init() { commands = append(commands, newCheckCommand) }

func newCheckCommand() *cobra.Command {
	var (
		path    string
		options graph.Options
	)
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Find the mistakes in a pipeline",
		Long: `Check a pipeline and its models, without opening any camera or port.
FILE defaults to ./pipeline.yaml, or else to the built-in pipeline.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := streamrec.Load(path, options)
			if err != nil {
				return err
			}
			report := []string{cmp.Or(path, graph.BaseName) + ": ok"}
			for _, kind := range []graph.Kind{graph.KindSource, graph.KindStage, graph.KindSink} {
				names := cmp.Or(printable(strings.Join(p.Names(kind), ", ")), "none")
				report = append(report, fmt.Sprintf("  %-8s %s", kind+"s:", names))
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(report, "\n"))
			return err
		},
	}
	takePipeline(cmd, &path)
	cmd.Flags().StringVar(&options.ModelPath, "model", "", "check against this model `file`")
	return cmd
}
