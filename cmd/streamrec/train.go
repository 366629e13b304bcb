package main

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/model"
)

// enoughClips is how many a label needs before its scores can be expected to reach the default threshold.
const enoughClips = 10

func init() { commands = append(commands, newTrainCommand) }

func newTrainCommand() *cobra.Command {
	var (
		flags  experimentFlags
		output string
	)
	cmd := &cobra.Command{
		Use:   "train DATA -o MODEL",
		Short: "Train a model from labelled clips",
		Long:  "Train a model from labelled clips.\n\n" + dataHelp + "\nThe label \"normal\" is the background, and raises no event.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" {
				return usageError{errors.New("say where the model goes, with -o MODEL")}
			}
			e, err := flags.open(cmd, args[0])
			if err != nil {
				return err
			}
			if err := model.CheckWritable(output); err != nil {
				return err
			}
			m, err := e.Train(cmd.Context())
			if err != nil {
				return err
			}
			if err := m.Save(output); err != nil {
				return err
			}
			warnOfFewClips(e.Set)
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: model %s, from %d clips of %s\n", output, m.ID, len(e.Set.Clips), strings.Join(m.Labels, ", "))
			return err
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the model `file` to write; one that exists is replaced only on success")
	return cmd
}

func warnOfFewClips(set *dataset.Set) {
	counts := map[string]int{}
	for _, c := range set.Clips {
		counts[c.Label]++
	}
	if few := slices.DeleteFunc(slices.Clone(set.Labels), func(label string) bool { return counts[label] >= enoughClips }); len(few) > 0 {
		slog.Warn(fmt.Sprintf("with fewer than %d clips of a label, scores may stay too low to raise an event: add clips, or lower events.threshold", enoughClips),
			"labels", strings.Join(few, ","))
	}
}
