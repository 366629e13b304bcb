package main

import (
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/teach"
)

func init() { commands = append(commands, newRetrainCommand) }

func newRetrainCommand() *cobra.Command {
	return &cobra.Command{
		Use:    teach.Command + " FOLDER",
		Short:  "Do the work of the page's Retrain button",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return teach.Work(cmd.Context(), args[0], cmd.OutOrStdout())
		},
	}
}
