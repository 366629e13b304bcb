package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
)

func init() { commands = append(commands, newListCommand) }

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [TYPE]",
		Short: "List the sources, stages and sinks, or the settings of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var text strings.Builder
			var known []string
			for _, c := range graph.Describe() {
				known = append(known, c.Type)
				edges := strings.TrimSpace(c.In + " → " + c.Out)
				if len(args) == 0 {
					fmt.Fprintf(&text, "%s\t%s\t%s\t%s\n", c.Kind, c.Type, edges, c.Doc)
				} else if c.Type == args[0] {
					fmt.Fprintf(&text, "%s %s (%s): %s\n", c.Kind, c.Type, edges, c.Doc)
					for _, s := range c.Settings {
						fmt.Fprintf(&text, "  %s\t%s\t%s\n", s.Key, s.Default, s.Doc)
					}
				}
			}
			if text.Len() == 0 {
				slices.Sort(known)
				return usageError{fmt.Errorf("there is no component %q%s", args[0], config.Suggest(args[0], slices.Compact(known)))}
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			if _, err := io.WriteString(table, text.String()); err != nil {
				return err
			}
			return table.Flush()
		},
	}
}
