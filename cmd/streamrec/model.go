package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/internal/cluster"
	"github.com/streamrec/streamrec/internal/model"
)

func init() { commands = append(commands, newModelCommand) }

func newModelCommand() *cobra.Command {
	var (
		server  remote
		timeout time.Duration
	)
	push := func(cmd *cobra.Command, id string, file []byte) error {
		conn, err := server.dial()
		if err != nil {
			return err
		}
		defer conn.Close()
		js, _ := jetstream.New(conn) // only options can fail
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		census, err := cluster.PushModel(ctx, js, id, file)
		if census == nil {
			return err
		}
		for _, w := range census.Workers {
			if w.Refusal != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "%s refuses it: %s\n", printable(w.Name), printable(w.Refusal))
			} else if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s uses model %s\n", printable(w.Name), printable(w.Model))
			}
		}
		if len(census.Workers) == 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "no worker is running; each follows this when it starts")
		}
		if err != nil {
			return fmt.Errorf("model %s: %w", id, err)
		}
		return nil
	}

	cmd := &cobra.Command{Use: "model", Short: "Change the model of a cluster", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(&cobra.Command{
		Use:   "push MODEL",
		Short: "Make every worker swap to a model",
		Long: `Put a model in NATS's object store, and wait until every worker has swapped to it.
Cameras that name a model of their own keep that. If a worker refuses the model,
all keep the one that they had.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := model.Load(args[0])
			if err != nil {
				return usageError{err}
			}
			file, err := os.ReadFile(args[0])
			if err != nil {
				return err
			}
			return push(cmd, m.ID, file)
		},
	}, &cobra.Command{
		Use:   "reset",
		Short: "Make every worker go back to its pipeline's model",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return push(cmd, "", nil) },
	})
	for _, sub := range cmd.Commands() {
		server.addFlags(sub)
		sub.Flags().DurationVar(&timeout, "timeout", time.Minute, "how long to wait for the workers")
	}
	return cmd
}
